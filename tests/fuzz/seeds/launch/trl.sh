accelerate launch --num_processes 2 --multi_gpu examples/scripts/online_dpo.py --model_name_or_path qwen3-0.6b \
  --reward_model_path qwen3-0.6b --use_vllm --max_new_tokens 32 --per_device_train_batch_size 2
