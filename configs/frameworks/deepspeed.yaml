# Defaults follow deepspeed/runtime/zero/config.py in deepspeedai/DeepSpeed.
description: DeepSpeed ZeRO on a Hugging Face model
measured: true

defaults:
  zero: 0
  attention: flash2
  fused_loss: false
  master_weights: true
  autocast: false
  cp_comm: all_to_all
  overlap: {grad_reduce: false, param_gather: false}

behaviour:
  transformers_modules: true
  fused_projections: false
  fused_activation: false
  fused_dropout: false
  rope_passes: 5
  rope_in_place: false
  softmax_in_fp32: true
  # Reentrant checkpoints, as in Transformers 4, LLaMA-Factory and Axolotl. Those of release 5 need a little less.
  replays_whole_layer: true
  holds_replay_ends: true
  loss: log_softmax
  fused_loss: half_in_place
  holds_logits: true
  fp8_cast_passes: 2
  accumulation: separate
  scatters_gradients: true
  widens_gradients: true
  bucket: 1 GB
  reduction_buffer: 1 GB
  gathers_a_layer: 3
  kept_gathered: 2 GB  # stage3_max_live_parameters
  gathers_saved_state: false
  # Beside Adam's kernel the host widens, scales and narrows whole shards, one after another (zero/stage3.py).
  host_update_gbps: 36
  keeps_stage_output: true
  syncs_each_microbatch: true
  kernel_launch_us: 25
  collective_launch_us: 300
  step_host_us: 5000
  router_launches: 10
  expert_launches: 2
  dispatch_passes: 2
  extra_saved_routed: 1
  fragmentation_large: 0.3
  fragmentation_usual: 0.3
  fragmentation_persistent: 0.01
  held_collectives: 0.1
  fragmentation_expandable: 0.27

variants:
  # Transformers' models run plain PyTorch unless the package of a mixer's kernels is installed.
  - when: {mixer_kernels: true}
    defaults: {fused_mixers: false}
  - when: {rmsnorm: true, compile: false}
    defaults: {fused_norm: false}
  - when: {offload: optimizer}
    defaults: {zero: 2}
  - when: {offload: parameters}
    defaults: {zero: 3}
  - when: {zero: 3}
    defaults: {overlap.grad_reduce: true, overlap.param_gather: true}
  # Stage 3 updates sub_group_size weights at a time, whose gradients it joins and then widens (zero/stage3.py).
  - when: {zero: 3}
    behaviour: {most_widened: 6 GB}
  # A layer's experts are one module or one leaf, and so are gathered whole. Halving the two layers that are in flight leaves that.
  - when: {zero: 3, experts: true}
    behaviour: {gathers_a_layer: 2}
  - when: {zero: 3, experts_every: {above: 1}}
    behaviour: {gathers_a_layer: 1}
  # Outside the Trainer a model fills its cache of keys and values, unless it checkpoints.
  - when: {recompute: none}
    behaviour: {copies_keys_and_values: true}
  # Stages 1 and 2 make their gradients and their bucket in the backward, and all-reduce where a reduce-scatter would
  # send half as much (allreduce_and_scatter in zero/stage_1_and_2.py).
  - when: {zero: [1, 2]}
    behaviour: {lazy_gradients: true, shard_bandwidth: 0.5}
  # A batch that is longer than all before it finds no cached block for its logits, and the old blocks stay. Other
  # tensors use a little of them; the share that is left is that of a replayed allocator.
  - when: {varying_lengths: true, loss_chunks: 1}
    behaviour: {fragmentation_varying: 0.85}
  # With overlap_comm, stages 1 and 2 fill a second bucket while the first is reduced (zero/stage_1_and_2.py).
  - when: {zero: [1, 2], overlap.grad_reduce: true}
    behaviour: {reduction_buffer: 2 GB}
  # Scripts call clone_tensors_for_torch_save on every rank.
  - when: {zero: {below: 3}, save: [weights, full]}
    behaviour: {clones_saved_weights: true}
  - when: {compile: true}
    behaviour: {fused_activation: true, fused_dropout: true, rope_passes: 1, launch_factor: 0.5}

refuses:
  - when: {zero: [2, 3], pp: {above: 1}}
    reason: the pipeline engine takes only ZeRO stages 0 and 1
    remedy: use zero = 1, or pp = 1
  - when: {offload: parameters, zero: {below: 3}}
    reason: only ZeRO stage 3 offloads weights
    remedy: use zero = 3
  - when: {offload: optimizer, zero: 0}
    reason: only ZeRO offloads optimizer state
    remedy: use zero = 1, 2 or 3
  # Quantized weights bypass zero.Init (get_init_context in Transformers' modeling_utils.py).
  - when: {zero: 3, lora.base_dtype: nf4, startup: sharded}
    reason: ZeRO 3 cannot shard a quantized model while it loads
    remedy: use zero = 2, or startup = gpu
  # _do_optimizer_sanity_check in deepspeed/runtime/engine.py.
  - when: {zero: 0, precision: fp16, grad_dtype: {not: fp16}}
    reason: without ZeRO it keeps fp16 gradients in fp16
    remedy: leave grad_dtype out, or use zero = 1
  - when: {zero: 0, precision: [fp32, tf32], grad_dtype: {not: fp32}}
    reason: without ZeRO it keeps fp32 gradients in fp32
    remedy: leave grad_dtype out, or use zero = 1
  - when: {zero: 0, precision: bf16, grad_dtype: fp16}
    reason: without ZeRO it keeps the gradients of bf16 weights in bf16 or fp32
    remedy: leave grad_dtype out, or use zero = 1

needs_fork:
  - when: {precision: fp4}
    reason: it has no fp4 layers of its own
    remedy: use precision = bf16
  - when: {tp: {above: 1}, added_axes: {not: tp}}
    reason: ZeRO alone splits no matmul
    remedy: use tp = 1, or megatron-deepspeed
  - when: {pp: {above: 1}}
    reason: the model must be rewritten for the pipeline engine
    remedy: use pp = 1, or megatron-deepspeed
  - when: {ep: {above: 1}, added_axes: {not: ep}}
    reason: the model must be rewritten with DeepSpeed's expert layers
    remedy: use ep = 1
  - when: {schedule: {not: 1f1b}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b
  - when: {cp: {above: 1}, added_axes: {not: cp}}
    reason: the model's attention and the data loader must be wrapped for Ulysses
    remedy: use cp = 1
  - when: {cp_comm: {not: all_to_all}, cp: {above: 1}, added_axes: {not: cp}}
    reason: it has no such form of context parallelism
    remedy: use cp_comm = all_to_all
  - when: {overlap.param_gather: true, zero: {below: 3}}
    reason: it hides the gathering of weights only with zero = 3
    remedy: use overlap.param_gather = false
  - when: {overlap.grad_reduce: true, zero: 0}
    reason: without ZeRO it reduces after backward
    remedy: use overlap.grad_reduce = false
  - when: {replicas: {above: 1}, zero: [1, 2]}
    reason: only stage 3 shards inside smaller groups
    remedy: use zero = 3, or leave shard_group out
  - when: {zero: 3, reshard_after_forward: false}
    reason: it always frees gathered weights after forward
    remedy: use reshard_after_forward = true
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
  - when: {precision: fp8}
    reason: it has no fp8 layers
    remedy: use bf16 or fp16
  - when: {precision: [bf16, fp16], master_weights: false, zero: {above: 0}}
    reason: ZeRO keeps an fp32 copy of what it trains
    remedy: leave master_weights out
  - when: {zero: 3, optimizer: muon}
    reason: its Muon needs whole weights
    remedy: use zero = 1 or 2

needs_release:
  - when: {zero: 0, precision: bf16, grad_dtype: fp32}
    reason: release 0.18 runs it, but 0.19.5 refuses fp32 gradients without ZeRO
    remedy: use zero = 1

warns:
  - when: {zero: 3, seq_len: {below: 1024}}
    reason: the estimate was up to 45% too fast for measured runs on such short sequences, which wait for the host
    remedy: calibrate on a run of your own
