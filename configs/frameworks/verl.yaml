# Defaults from trainer/config/ in verl 0.8, and what it keeps where from workers/fsdp_workers.py.
description: verl, on FSDP or, with engine megatron, on Megatron-Core
base: transformers
inherits_rules: false
engines: {megatron: verl-megatron}

defaults:
  method: grpo
  attention: flash2
  engine: fsdp
  zero: 3
  master_weights: true
  grad_reduce_dtype: fp32
  recompute: full
  packing: max_length
  cp_comm: all_to_all
  fused_loss: false
  loss_chunks: 1
  save: sharded  # utils/checkpoint/fsdp_checkpoint_manager.py
  rollout: {engine: vllm, tp: 2, memory_share: 0.5, sleep: true, max_seqs: 256, generations: 1}

behaviour:
  loss: half_in_place  # logprobs_from_logits in utils/torch_functional.py
  holds_logits: false
  replays_whole_layer: false  # its checkpoints are not reentrant
  holds_replay_ends: false
  widens_chunked_head: false
  log_probs: loss
  fp32_companions: false
  logits_of_prompts: true
  prefill_tokens: 8192
  balances_lengths: true
  budget_per_gpu: true
  streams_reference: true
  measures_entropy: true

variants:
  - when: {lora.rank: {above: 0}}
    defaults: {lora.targets: all, lora.base_dtype: fp32}
  - when: {engine: fsdp}
    behaviour: {defers_reduction: false, keeps_rollout_logits: false, joint_critic: false, whole_companions: false}

refuses:
  - when: {engine: [ddp, deepspeed]}
    reason: it has no such engine
    remedy: use engine = fsdp or megatron
  - when: {method: [dpo, orpo, kto, reward, distill]}
    reason: it has no trainer for that method
    remedy: use framework = transformers

needs_fork:
  - when: {offload: {is: optimizer, not: parameters}}
    reason: FSDP runs the optimizer on the host only with the weights; optimizer_offload parks it between phases
    remedy: use offload_idle = [optimizer], or offload = [optimizer, parameters]
  - when: {offload: {is: parameters, not: optimizer}}
    reason: FSDP offloads the optimizer with the weights; param_offload parks them between phases
    remedy: use offload_idle = [parameters], or offload = [optimizer, parameters]
  - when: {lora.base_dtype: [nf4, int4, int8]}
    reason: it loads no quantized base
    remedy: use lora.base_dtype = bf16
  - when: {precision: [fp8, fp4]}
    reason: its FSDP engine trains in 16 bits
    remedy: use engine = megatron
  - when: {tp: {above: 1}}
    reason: FSDP splits only the batch and the sequence
    remedy: use engine = megatron, or rollout.tp for the engine's degree
  - when: {pp: {above: 1}}
    reason: FSDP splits only the batch and the sequence
    remedy: use engine = megatron
  - when: {ep: {above: 1}}
    reason: FSDP splits only the batch and the sequence
    remedy: use engine = megatron
  - when: {zero: {not: 3}}
    reason: it always shards weights
    remedy: use zero = 3
  - when: {cp: {above: 1}, cp_comm: {not: all_to_all}}
    reason: its sequence parallelism is Ulysses
    remedy: use cp_comm = all_to_all
  - when: {recompute: {not: [none, full]}}
    reason: it has no such mode of recomputation
    remedy: use recompute = none or full
  - when: {recompute_layers: {above: 0}}
    reason: it recomputes every layer or none
    remedy: leave recompute_layers out
  - when: {recompute_modules: {not: none}}
    reason: it does not recompute single modules
    remedy: use recompute
