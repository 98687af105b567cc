# modelscope/ms-swift 4.4, swift/megatron/arguments/megatron_args.py: Megatron's names, with other defaults.
name: Megatron-SWIFT
base: [swift-common, megatron-core, trl-methods]
variant: true
commands: megatron:sft megatron:pt megatron:rlhf *swift/cli/_megatron/*.py
keys: >
  model+dataset+global_batch_size model+dataset+micro_batch_size model+dataset+*_model_parallel_size model+dataset+recompute_granularity
trains_nothing:
  exports a model: megatron:export

short: {train.: ""}  # under Ray

launch:
  - {when: use_ray|colocate_groups|gpus, cluster.gpus: $gpus}

defaults:
  tuner_type: full
  micro_batch_size: 1
  global_batch_size: 16
  padding_free: true
  recompute_granularity: selective
  use_distributed_optimizer: true
  overlap_grad_reduce: false
  overlap_param_gather: false
  tensor_model_parallel_size: 1
  pipeline_model_parallel_size: 1
  context_parallel_size: 1
  expert_model_parallel_size: 1
  expert_tensor_parallel_size: 1
  moe_permute_fusion: false
  apply_rope_fusion: false
  cross_entropy_loss_fusion: true
  attention_backend: flash
  fp8_recipe: delayed

rules:
  - {training.framework: megatron, training.micro_batch: $micro_batch_size, training.steps: $train_iters}
  - {when: "no_save_optim !use_megatron_fsdp", training.save: weights}
  - {when: "torch_dtype=float16", training.precision: fp16}
  - {when: "torch_dtype=float32", training.precision: fp32}
  - {when: "rlhf_type=grpo|gkd", $use_vllm: $vllm_mode|rollout.gpus}
  - {when: "rlhf_type=grpo generation_batch_size>$global_batch_size", training.mini_batch: $global_batch_size}
  - {when: "rlhf_type=grpo steps_per_generation>1", training.mini_batch: $global_batch_size}
  - {when: rlhf_type=grpo, $use_vllm: true, training.global_batch: $generation_batch_size}
  - {when: rlhf_type=grpo, training.global_batch: $global_batch_size * $steps_per_generation}
  - {training.global_batch: $global_batch_size}
  - {when: "rollout.gpus !colocate_groups", $vllm_mode: server}
  - {when: "rlhf_type=grpo rollout.gpus !colocate_groups", rollout.gpus: $rollout.gpus}

renames:
  rollout.vllm_tensor_parallel_size: vllm_tensor_parallel_size
  rollout.vllm_gpu_memory_utilization: vllm_gpu_memory_utilization

details: teacher.* rollout.*

harmless: torch_dtype bf16 mcore_* linear_decoupled_in_proj vit_* use_ray colocate_groups loss_type padding_free
