# The recipes train in plain bf16, with no master copy, and compute the loss in chunks.
description: PyTorch's fine-tuning recipes, in plain bf16 on FSDP2
base: fsdp
inherits_rules: false

defaults:
  save: full  # gather_cpu_state_dict and get_full_optimizer_state_dict in training/_distributed.py
  optimizer_kernel: fused
  master_weights: false
  fused_loss: true

behaviour:
  fused_loss: half_in_place  # a chunk of the 16-bit logits at a time
  shards_scales: true  # _INNER_TENSOR_NAMES_FOR_SHARDING of torchao's NF4Tensor
  root_unit: false
  unpacks_weights: true
  syncs_each_microbatch: true

variants:
  # Uncompiled, every chunk of the loss keeps its log-softmax in fp32 (modules/loss/cross_entropy_loss.py).
  - when: {compile: false}
    behaviour: {fused_loss: fp32_fused}
  - when: {precision: [bf16, fp8]}
    defaults: {grad_dtype: bf16, optimizer_state_dtype: bf16}
  - when: {dp: 1, cp: 1, offload: {not: parameters}}
    defaults: {zero: 0, overlap.param_gather: false}
  - when: {tp: {above: 1}}
    defaults: {sequence_parallel: true}
  # torchao's NF4Tensor always quantizes its scales.
  - when: {lora.rank: {above: 0}}
    defaults: {lora.targets: [q, v, o, gate, up, down], lora.double_quant: true}

refuses:
  - when: {kv_heads: {below: tp}}
    reason: each tensor-parallel rank needs whole key-value heads
    remedy: use a tp that divides kv_heads
  - when: {precision: fp16}
    reason: its recipes scale no loss
    remedy: use bf16 or fp32

needs_fork:
  - when: {precision: fp4}
    reason: it has no fp4 layers of its own
    remedy: use precision = bf16
  - when: {pp: {above: 1}}
    reason: it has no pipeline parallelism
    remedy: use pp = 1
  - when: {ep: {above: 1}}
    reason: it has no expert parallelism
    remedy: use ep = 1
  - when: {schedule: {not: 1f1b}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b
  - when: {cp_comm: {not: [all_gather, ring]}, cp: {above: 1}}
    reason: it has no such form of context parallelism
    remedy: use cp_comm = all_gather or ring
  - when: {zero: [1, 2]}
    reason: FSDP shards weights together with gradients and optimizer state
    remedy: use zero = 3, with reshard_after_forward = false to gather less
  - when: {zero: 0, dp: {above: 1}}
    reason: its distributed recipes always use FSDP
    remedy: use zero = 3
  - when: {tp: {above: 1}, lora.rank: {above: 0}}
    reason: only its full fine-tuning has tensor parallelism
    remedy: use tp = 1
  - when: {sequence_parallel: false, tp: {above: 1}}
    reason: its tensor parallelism splits the sequence
    remedy: use sequence_parallel = true
  - when: {master_weights: true, precision: [bf16, fp8]}
    reason: it has no mixed precision
    remedy: use master_weights = false, or precision = fp32
  - when: {overlap.param_gather: true, zero: {below: 3}}
    reason: it hides the gathering of weights only with zero = 3
    remedy: use overlap.param_gather = false
  - when: {overlap.grad_reduce: false}
    reason: it always reduces gradients during backward
    remedy: use overlap.grad_reduce = true
  - when: {overlap.param_gather: false, zero: 3}
    reason: it always prefetches the next unit
    remedy: use overlap.param_gather = true
  - when: {recompute: {not: [none, full]}}
    reason: it has no such mode of recomputation
    remedy: use recompute = none or full
  - when: {recompute_modules: {not: none}}
    reason: it does not recompute single modules
    remedy: use recompute
  - when: {overlap.tp: true}
    reason: it does not split matmuls to hide their collectives
    remedy: use overlap.tp = false
  - when: {overlap.pp: true}
    reason: its pipeline transfers block
    remedy: use overlap.pp = false
  - when: {overlap.ep: true}
    reason: it does not hide expert traffic
    remedy: use overlap.ep = false
