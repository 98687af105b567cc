# Megatron-LM of 2021 and 2022: its own fused kernels, a stored score matrix and blocking transfers.
description: Megatron-LM before 2023, without Transformer Engine
base: megatron
inherits_rules: false

defaults:
  attention: fused_softmax
  overlap: {grad_reduce: false, param_gather: false, pp: false}

behaviour:
  stages_saved_shards: false  # torch.save copies one tensor at a time
  widens_saved_state: false
  rope_passes: 5
  attention_copies: 1
  elementwise_passes: 1
  keeps_score_buffer: true
  longest_fused_softmax: 4096
  fused_loss: fp32_in_place
  placeholder_gradients: false
  workspace: 0 B
  gather_buffers: 1
  scatters_sends: true
  kernel_launch_us: 60
  logs_full_attention: true
  copies_keys_and_values: true  # by repeat_interleave in megatron/model/transformer.py, until commit dd74ea0b

variants:
  - when: {precision: [fp32, tf32]}
    defaults: {attention: unfused}

refuses:
  - when: {schedule: interleaved, spare_microbatches: {above: 0}}
    reason: it interleaves only a multiple of pp microbatches
    remedy: change global_batch, or use schedule = 1f1b

needs_fork:
  - when: {schedule: {not: [1f1b, interleaved]}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b or interleaved
  - when: {schedule: interleaved, pp: 2}
    reason: it interleaves only more than two ranks
    remedy: raise pp, or use schedule = 1f1b
  - when: {uneven_stages: true}
    reason: it gives every stage the same number of layers
    remedy: use a pp that divides the layers
  - when: {zero: [2, 3]}
    reason: it shards only optimizer state
    remedy: use zero = 0 or 1
  - when: {replicas: {above: 1}}
    reason: it shards over all data-parallel ranks
    remedy: leave shard_group out
  - when: {overlap.grad_reduce: true, pp: {above: 1}}
    reason: only PyTorch's DDP hides the reduction, and it takes no pipeline
    remedy: use overlap.grad_reduce = false
  - when: {overlap.grad_reduce: true, zero: 1}
    reason: only PyTorch's DDP hides the reduction, and it shards nothing
    remedy: use overlap.grad_reduce = false
  - when: {overlap.param_gather: true}
    reason: it gathers weights after the step
    remedy: use overlap.param_gather = false
  - when: {attention: {not: [fused_softmax, unfused]}}
    reason: it has no flash kernel
    remedy: use attention = fused_softmax or unfused
  - when: {kv_heads: {below: tp}}
    reason: it has no grouped queries
    remedy: use a tp that divides kv_heads
  - when: {ep: {above: 1}}
    reason: it has no expert parallelism
    remedy: use ep = 1
  - when: {optimizer: {not: [adam, sgd]}}
    reason: it has no such optimizer
    remedy: use optimizer = adam or sgd
  - when: {offload: {not: none}}
    reason: it offloads nothing
    remedy: leave offload out
  - when: {cp: {above: 1}}
    reason: it has no context parallelism
    remedy: use cp = 1
  - when: {recompute: {not: [none, selective, full]}}
    reason: it has no such mode of recomputation
    remedy: use recompute = none, selective or full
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
