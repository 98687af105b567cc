torchrun --nproc_per_node 8 train.py --model_name_or_path meta-llama/Llama-2-13b-hf --bf16 \
  --model_max_length 2048 --per_device_train_batch_size 4 --gradient_accumulation_steps 4
