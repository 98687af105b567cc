# bf16 weights beside one flat fp32 gradient buffer. Only zero 0 goes through DDP, which hides the reduction.
description: Hugging Face's nanotron, as in the Ultra-Scale Playbook
measured: true

defaults:
  zero: 0
  attention: flash2
  fused_norm: true
  fused_loss: false
  master_weights: true
  grad_dtype: fp32
  cp_comm: ring
  overlap: {grad_reduce: false, param_gather: false}

behaviour:
  fused_activation: false
  rope_in_place: false
  copies_values: true
  attention_copies: 3
  elementwise_passes: 1.2
  loss: fp32_copy
  fused_loss: fp32_copy
  holds_logits: true
  accumulation: after_backward
  scatters_gradients: false
  publish_scratch_bytes: 4
  publish_copy_us: 6
  bucket: 200 MiB
  gather_buffers: 2
  hides_tp_gradients: true
  keeps_stage_output: true
  kernel_launch_us: 100
  collective_launch_us: 100
  step_host_us: 5000
  router_launches: 10
  expert_launches: 1
  dispatch_passes: 2
  logs_full_attention: true
  extra_saved_routed: 1
  fragmentation_large: 0.15
  fragmentation_usual: 0.18
  fragmentation_persistent: 0.03
  held_collectives: 0.7
  idle_communicators: 14

variants:
  - when: {zero: 0}
    defaults: {overlap.grad_reduce: true}
  - when: {tp: {above: 1}}
    defaults: {sequence_parallel: true}
  - when: {zero: 0}
    behaviour: {copies_into_buckets: true}
  - when: {zero: 1}
    behaviour: {bucket: 0 B}

refuses:
  - when: {kv_heads: {below: tp}}
    reason: each tensor-parallel rank needs whole key-value heads
    remedy: use a tp that divides kv_heads

needs_fork:
  - when: {schedule: {not: [1f1b, gpipe]}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b or gpipe
  - when: {zero: [2, 3]}
    reason: it shards only optimizer state
    remedy: use zero = 0 or 1
  - when: {replicas: {above: 1}}
    reason: it shards over all data-parallel ranks
    remedy: leave shard_group out
  - when: {overlap.grad_reduce: true, zero: 1}
    reason: with zero = 1 it reduces after the last backward pass
    remedy: use overlap.grad_reduce = false
  - when: {overlap.param_gather: true}
    reason: it gathers weights after the step
    remedy: use overlap.param_gather = false
  - when: {cp_comm: {not: ring}, cp: {above: 1}}
    reason: it has no such form of context parallelism
    remedy: use cp_comm = ring
  - when: {ep: {above: 1}}
    reason: it has no expert parallelism
    remedy: use ep = 1
  - when: {recompute: {not: [none, full]}}
    reason: it has no such mode of recomputation
    remedy: use recompute = none or full
  - when: {recompute_layers: {above: 0}}
    reason: it recomputes every layer or none
    remedy: leave recompute_layers out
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
  - when: {optimizer: {not: [adam, sgd]}}
    reason: it has no such optimizer
    remedy: use optimizer = adam or sgd
  - when: {precision: [fp8, fp4]}
    reason: it has no fp8 or fp4 layers
    remedy: use bf16 or fp16
  - when: {cuda_graphs: {not: none}}
    reason: it captures no CUDA graphs
    remedy: leave cuda_graphs out
  - when: {offload: {not: none}}
    reason: it offloads nothing
    remedy: leave offload out
  - when: {compile: true}
    reason: it does not run under torch.compile
    remedy: use compile = false
  - when: {lora.rank: {above: 0}}
    reason: it trains no adapters
    remedy: use transformers, torchtune or megatron
  - when: {loss_chunks: {above: 1}}
    reason: it computes the loss in one piece
    remedy: use loss_chunks = 1
