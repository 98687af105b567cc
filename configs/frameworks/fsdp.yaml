# Mixed precision keeps fp32 shards of weights and gradients, and gathers and reduces in 16 bits.
description: Plain PyTorch with FSDP, or with DDP at zero 0
measured: true

defaults:
  zero: 3
  attention: flash2
  fused_loss: false
  master_weights: true
  optimizer_kernel: foreach
  grad_dtype: fp32
  cp_comm: all_gather
  overlap: {grad_reduce: true, param_gather: false}

behaviour:
  fused_projections: false
  fused_activation: false
  fused_dropout: false
  rope_passes: 5
  rope_in_place: false
  repeats_kv: true
  softmax_in_fp32: true
  keeps_gathered_input: true
  replays_whole_layer: false
  loss: log_softmax
  fused_loss: half
  holds_logits: true
  fp8_cast_passes: 2
  fp8_keeps_casts: false
  fp32_weights: true
  lazy_gradients: true
  accumulation: separate
  root_unit: true
  packs_gradients: true
  keeps_stage_output: true
  pipelined_share: 0.8
  kernel_launch_us: 20
  collective_launch_us: 200
  step_host_us: 5000
  router_launches: 10
  expert_launches: 1
  dispatch_passes: 2
  logs_full_attention: true
  extra_saved_routed: 1
  fragmentation_large: 0.3
  fragmentation_usual: 0.15
  fragmentation_persistent: 0.01
  held_collectives: 0.1

variants:
  # Transformers' models run plain PyTorch unless the package of a mixer's kernels is installed.
  - when: {mixer_kernels: true}
    defaults: {fused_mixers: false}
  - when: {rmsnorm: true, compile: false}
    defaults: {fused_norm: false}
  - when: {zero: [2, 3]}
    defaults: {overlap.param_gather: true}
  - when: {zero: [2, 3], precision: [bf16, fp8]}
    defaults: {grad_reduce_dtype: bf16}
  - when: {zero: [2, 3], precision: fp16}
    defaults: {grad_reduce_dtype: fp16}
  # PyTorch keeps gradients and moments in the type of the weights.
  - when: {master_weights: false, precision: [bf16, fp8]}
    defaults: {grad_dtype: bf16, optimizer_state_dtype: bf16}
  - when: {master_weights: false, precision: fp16}
    defaults: {grad_dtype: fp16, optimizer_state_dtype: fp16}
  - when: {zero: 0}
    behaviour: {bucket: 25 MiB, copies_into_buckets: true}
  # A step that only stacks up its activations leaves few holes, and logits that all have one size reuse one another's
  # blocks. tests/sim/allocator_test.cpp replays such steps.
  - when: {zero: 0, recompute: none}
    behaviour: {fragmentation_usual: 0.04}
  - when: {zero: 0, loss_dtype: [bf16, fp16]}
    behaviour: {fragmentation_large: 0.03}
  - when: {zero: 0, precision: [fp32, tf32]}
    behaviour: {fragmentation_large: 0.03}
  - when: {compile: true}
    behaviour: {fused_activation: true, fused_dropout: true, rope_passes: 1, launch_factor: 0.5}

needs_fork:
  - when: {precision: fp4}
    reason: it has no fp4 layers of its own
    remedy: use precision = bf16
  - when: {tp: {above: 1}, added_axes: {not: tp}}
    reason: FSDP alone splits only the batch
    remedy: use tp = 1, or torchtitan
  - when: {pp: {above: 1}}
    reason: FSDP alone splits only the batch
    remedy: use pp = 1, or torchtitan
  - when: {cp: {above: 1}, added_axes: {not: cp}}
    reason: FSDP alone splits only the batch
    remedy: use cp = 1, or torchtitan
  - when: {ep: {above: 1}, added_axes: {not: ep}}
    reason: FSDP alone splits only the batch
    remedy: use ep = 1, or torchtitan
  - when: {schedule: {not: 1f1b}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b
  - when: {zero: 2}
    reason: FSDP shards weights together with gradients
    remedy: use zero = 3 with reshard_after_forward = false
  - when: {replicas: {above: 1}, zero: 1}
    reason: ZeroRedundancyOptimizer shards over all ranks
    remedy: use zero = 3, or leave shard_group out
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
