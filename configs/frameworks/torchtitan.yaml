# Defaults and rules follow torchtitan/config/job_config.py and torchtitan/distributed/ in pytorch/torchtitan.
description: PyTorch's pretraining stack, with FSDP2 under tensor, context, expert and pipeline parallelism
base: fsdp
inherits_rules: false

defaults:
  grad_reduce_dtype: fp32

behaviour:
  update_scratch_bytes: 0
  optimizer_passes: 1
  unpacks_weights: true
  fp8_gathers: true
  stranded_large: 0.15
  stranded_usual: 0.05
  time_error: 0.08

variants:
  - when: {tp: {above: 1}}
    defaults: {sequence_parallel: true}
  - when: {overlap.tp: true, tp: {above: 1}}
    defaults: {compile: true, fused_norm: true}
  - when: {compile: true}
    defaults: {fused_loss: true}
  # Under a pipeline, weights stay gathered between microbatches.
  - when: {pp: {above: 1}}
    defaults: {reshard_after_forward: false}
  # PyTorch's schedules with one chunk a rank wait for each transfer; the others run them ahead.
  - when: {virtual_stages: {above: 1}}
    defaults: {overlap.pp: true}
  - when: {schedule: dualpipe-v, ep: {above: 1}}
    defaults: {overlap.ep: true}
  - when: {pp: {above: 1}}
    behaviour: {defers_reduction: true}

refuses:
  - when: {kv_heads: {below: tp}}
    reason: each tensor-parallel rank needs whole key-value heads
    remedy: use a tp that divides kv_heads
  - when: {overlap.tp: true, tp: {above: 1}, compile: false}
    reason: asynchronous tensor parallelism is a pass of the compiler
    remedy: use compile = true
  - when: {experts: true, etp: {not: [1, tp]}}
    reason: experts are split over all of tp or not at all
    remedy: use etp = 1, or leave it out
  - when: {schedule: interleaved, short_rounds: {above: 0}}
    reason: PyTorch needs grad_accum to divide into grad_accum / pp equal rounds
    remedy: use a multiple of pp microbatches

needs_fork:
  - when: {schedule: [zb-h1, zb-2p, dualpipe]}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b, gpipe, interleaved, zb-v or dualpipe-v
  - when: {zero: [1, 2]}
    reason: FSDP shards weights together with gradients and optimizer state
    remedy: use zero = 3, with reshard_after_forward = false to gather less
  - when: {zero: 0, tp: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 0, pp: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 0, cp: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 0, ep: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 3, shard_group: {below: cp}}
    reason: context-parallel ranks always join the sharding group
    remedy: use a shard_group of cp or more
  - when: {sequence_parallel: false, tp: {above: 1}}
    reason: its tensor parallelism always splits the sequence
    remedy: use sequence_parallel = true
  - when: {schedule: [1f1b, gpipe], grad_accum: {below: pp}}
    reason: PyTorch's schedules need a microbatch for each stage
    remedy: raise global_batch, or lower micro_batch
  - when: {cp_comm: {not: [all_gather, ring]}, cp: {above: 1}}
    reason: it has no such form of context parallelism
    remedy: use cp_comm = all_gather or ring
  - when: {moe_dispatcher: all_gather, ep: {above: 1}}
    reason: it exchanges tokens by all-to-all
    remedy: use moe_dispatcher = all_to_all or deepep
  - when: {overlap.pp: true, virtual_stages: 1}
    reason: with one chunk a rank its pipeline transfers block
    remedy: use virtual_stages above 1, or overlap.pp = false
  - when: {overlap.ep: true, schedule: {not: dualpipe-v}}
    reason: it hides expert traffic only in DualPipeV
    remedy: use overlap.ep = false
  - when: {overlap.param_gather: true, zero: {below: 3}}
    reason: it hides the gathering of weights only with zero = 3
    remedy: use overlap.param_gather = false
  - when: {overlap.grad_reduce: false}
    reason: it always reduces gradients during backward
    remedy: use overlap.grad_reduce = true
  - when: {overlap.param_gather: false, zero: 3}
    reason: it always prefetches the next unit
    remedy: use overlap.param_gather = true
  - when: {recompute: selective}
    reason: what it calls selective keeps every other matmul
    remedy: use recompute = op
  - when: {recompute: op, recompute_layers: {above: 0}}
    reason: recomputation by op covers every layer
    remedy: leave recompute_layers out
  - when: {recompute_modules: {not: none}}
    reason: it does not recompute single modules
    remedy: use recompute
  - when: {precision: {not: [bf16, fp8, fp32, tf32]}}
    reason: it scales no loss
    remedy: use precision = bf16, fp8, fp32 or tf32
  - when: {optimizer: {not: adam}}
    reason: it has no such optimizer
    remedy: use optimizer = adam
  - when: {offload: activations}
    reason: it keeps activations on the GPU
    remedy: use recompute = op or full
  - when: {lora.rank: {above: 0}}
    reason: it trains no adapters
    remedy: use transformers, torchtune or megatron
  - when: {moe_dispatcher: deepep, ep: {above: 1}, etp: {above: 1}}
    reason: its DeepEP does not split experts over tp
    remedy: use etp = 1
