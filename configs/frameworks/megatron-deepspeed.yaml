# The layers of Megatron-LM of 2021 on DeepSpeed's pipeline engine, as BigScience ran them.
description: Megatron's layers on DeepSpeed's pipeline engine and ZeRO
base: megatron-legacy
inherits_rules: false

defaults:
  fused: {accumulation: false}

behaviour:
  accumulation: separate
  keeps_score_buffer: false
  hides_tp_gradients: false
  scatters_gradients: false
  bucket: 1 GB
  keeps_stage_output: true
  gathers_a_layer: 3

variants:
  # The bf16 optimizer shards its fp32 state whatever the configuration says.
  - when: {precision: bf16}
    defaults: {zero: 1}
  # Stages 2 and 3 are DeepSpeed's own engine, where gradients keep the model's type.
  - when: {zero: [2, 3], precision: bf16}
    defaults: {grad_dtype: bf16}
  # ZeRO-3 as of 2021 waits for each collective, and copies each rank's piece of each weight apart, in a Python loop
  # (`_allgather_params` and `_reduce_scatter_gradient` in runtime/zero/partition_parameters.py).
  - when: {zero: 3}
    defaults: {overlap.grad_reduce: false, overlap.param_gather: false}
    behaviour: {publish_copy_us: 10}
  # The bf16 optimizer keeps the 16-bit gradients beside its fp32 sums. Those sums are flat tensors, which
  # allreduce_bucket (runtime/engine.py) flattens again into a bucket. That this copies them all is inferred from
  # where BigScience's runs began to fail.
  - when: {precision: bf16, zero: 1}
    behaviour: {copies_into_buckets: true, flattens_gradients: true}

refuses:
  - when: {zero: [2, 3], pp: {above: 1}}
    reason: the pipeline engine takes only ZeRO stages 0 and 1
    remedy: use zero = 1, or pp = 1
  - when: {offload: parameters, zero: {below: 3}}
    reason: only ZeRO stage 3 offloads weights
    remedy: use zero = 3

needs_fork:
  - when: {schedule: {not: 1f1b}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b
  - when: {overlap.grad_reduce: true, pp: {above: 1}}
    reason: the pipeline engine reduces after the last backward pass
    remedy: use overlap.grad_reduce = false
  - when: {overlap.grad_reduce: true, zero: {below: 2}}
    reason: it hides the reduction only with zero = 2 or 3
    remedy: use overlap.grad_reduce = false
  - when: {overlap.param_gather: true, zero: {below: 3}}
    reason: it hides the gathering of weights only with zero = 3
    remedy: use overlap.param_gather = false
  - when: {zero: 3, reshard_after_forward: false}
    reason: it always frees gathered weights after forward
    remedy: use reshard_after_forward = true
  - when: {replicas: {above: 1}}
    reason: it shards over all data-parallel ranks
    remedy: leave shard_group out
  - when: {sequence_parallel: true, tp: {above: 1}}
    reason: it has no sequence parallelism
    remedy: use sequence_parallel = false
  - when: {kv_heads: {below: tp}}
    reason: each tensor-parallel rank needs whole key-value heads
    remedy: use a tp that divides kv_heads
  - when: {ep: {above: 1}, pp: {above: 1}}
    reason: its experts do not run under the pipeline engine
    remedy: use pp = 1
  - when: {moe_dispatcher: {not: all_to_all}, ep: {above: 1}}
    reason: it exchanges tokens by all-to-all
    remedy: use moe_dispatcher = all_to_all
  - when: {recompute_layers: {above: 0}}
    reason: it recomputes every layer or none
    remedy: leave recompute_layers out
  - when: {cp: {above: 1}}
    reason: it has no context parallelism
    remedy: use cp = 1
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
  - when: {precision: fp8}
    reason: it has no fp8 layers
    remedy: use bf16 or fp16
  - when: {compile: true}
    reason: it does not run under torch.compile
    remedy: use compile = false
  - when: {lora.rank: {above: 0}}
    reason: it trains no adapters
    remedy: use transformers, torchtune or megatron
  - when: {loss_chunks: {above: 1}}
    reason: it computes the loss in one piece
    remedy: use loss_chunks = 1
