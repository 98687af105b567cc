torchrun --nproc_per_node=2 -m verl.trainer.fsdp_sft_trainer model.partial_pretrain=qwen3-0.6b data.max_length=512 \
  model.lora_rank=8 ulysses_sequence_parallel_size=2 use_remove_padding=true
