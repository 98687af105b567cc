USE_MCA=1 NPROC_PER_NODE=4 llamafactory-cli train --model_name_or_path qwen3-0.6b --stage sft --finetuning_type full \
  --tensor_model_parallel_size 2 --pipeline_model_parallel_size 2 --cutoff_len 512 --bf16 true
