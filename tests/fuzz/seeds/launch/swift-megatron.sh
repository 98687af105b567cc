NPROC_PER_NODE=4 megatron rlhf --rlhf_type grpo --model qwen3-0.6b --teacher_model qwen3-4b --max_length 256 \
  --tensor_model_parallel_size 2 --vllm_mode colocate --optimizer_cpu_offload true --optimizer_offload_fraction 0.5
