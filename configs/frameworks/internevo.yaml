# Whole bf16 weights and gradients, with the fp32 state spread over shard_group ranks.
description: InternLM's InternEvo, with its hybrid ZeRO
measured: true

defaults:
  zero: 1
  attention: flash2
  fused_norm: true
  fused_loss: true
  master_weights: true
  sequence_parallel: false
  cp_comm: all_to_all
  overlap: {grad_reduce: true, param_gather: false}

behaviour:
  vocab_multiple: 128
  fused_activation: false
  rope_in_place: true
  elementwise_passes: 1.2
  loss: half_in_place
  accumulation: separate
  scatters_gradients: false
  widens_gradients: true
  bucket: 1 GiB
  hides_tp_gradients: true
  syncs_each_microbatch: true
  kernel_launch_us: 40
  collective_launch_us: 100
  step_host_us: 5000
  router_launches: 10
  expert_launches: 1
  dispatch_passes: 2
  logs_full_attention: true
  extra_saved_routed: 1
  fragmentation_large: 0.4
  fragmentation_usual: 0.2
  fragmentation_persistent: 0.02
  held_collectives: 0.1

variants:
  - when: {zero: 3}
    defaults: {overlap.param_gather: true}

refuses:
  - when: {schedule: interleaved, spare_microbatches: {above: 0}}
    reason: it interleaves only a multiple of pp microbatches
    remedy: change global_batch, or use schedule = 1f1b

needs_fork:
  - when: {schedule: {not: [1f1b, interleaved, zb-h1, zb-v]}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b, interleaved, zb-h1 or zb-v
  - when: {zero: 2}
    reason: it shards gradients only together with weights
    remedy: use zero = 1 or 3
  - when: {zero: 3, pp: {above: 1}}
    reason: its FSDP does not run under a pipeline
    remedy: use zero = 1
  - when: {zero: 3, reshard_after_forward: false}
    reason: it always frees gathered weights after forward
    remedy: use reshard_after_forward = true
  - when: {overlap.param_gather: true, zero: 0}
    reason: nothing is sharded, so no weights are gathered
    remedy: use overlap.param_gather = false
  - when: {kv_heads: {below: tp}}
    reason: each tensor-parallel rank needs whole key-value heads
    remedy: use a tp that divides kv_heads
  - when: {overlap.pp: true, schedule: 1f1b}
    reason: it hides pipeline transfers only in the interleaved schedule
    remedy: use overlap.pp = false
  - when: {cp_comm: {not: [all_to_all, ring]}, cp: {above: 1}}
    reason: it has no such form of context parallelism
    remedy: use cp_comm = all_to_all or ring
  - when: {moe_dispatcher: {not: all_to_all}, ep: {above: 1}}
    reason: it exchanges tokens by all-to-all
    remedy: use moe_dispatcher = all_to_all
  - when: {recompute: {not: [none, full]}}
    reason: it has no such mode of recomputation
    remedy: use recompute = none or full
  - when: {recompute_modules: {not: none}}
    reason: it does not recompute single modules
    remedy: use recompute
  - when: {overlap.tp: true}
    reason: it does not split matmuls to hide their collectives
    remedy: use overlap.tp = false
  - when: {overlap.ep: true}
    reason: it does not hide expert traffic
    remedy: use overlap.ep = false
  - when: {optimizer: {not: adam}}
    reason: it has no such optimizer
    remedy: use optimizer = adam
  - when: {precision: fp8}
    reason: it has no fp8 layers
    remedy: use bf16 or fp16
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
