accelerate launch --num_processes 2 --multi_gpu src/open_r1/grpo.py --model_name_or_path qwen3-0.6b --use_vllm true \
  --reward_funcs accuracy format --max_prompt_length 128 --max_completion_length 128
