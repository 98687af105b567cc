torchrun --nproc_per_node=4 train.py --model_name_or_path meta-llama/Meta-Llama-3-8B --bf16 True \
  --per_device_train_batch_size 2 --gradient_accumulation_steps 4 --max_seq_length 2048 \
  --gradient_checkpointing --fsdp "full_shard auto_wrap" --optim adamw_torch
