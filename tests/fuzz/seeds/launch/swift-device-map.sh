CUDA_VISIBLE_DEVICES=0,1 MAX_NEGATIVE_SAMPLES=2 swift sft --model qwen3-8b --task_type generative_reranker \
  --loss_type pointwise_reranker --use_dora true --max_length 256
