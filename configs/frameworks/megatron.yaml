# Defaults and rules follow megatron/training/arguments.py and TransformerConfig in NVIDIA/Megatron-LM.
description: Megatron-LM, which is Megatron-Core with Transformer Engine
aliases: [megatron-lm, megatron-core, mcore]
measured: true

defaults:
  zero: 0
  sequence_parallel: false
  attention: flash2
  fused_norm: true
  fused_loss: false
  fused: {accumulation: true}
  master_weights: true
  optimizer_state_dtype: fp32
  cp_comm: ring
  overlap: {grad_reduce: false, param_gather: false, tp: false, pp: false, ep: false}

behaviour:
  # preload_tensors in dist_checkpointing/strategies/filesystem_async.py, and get_unscaled_state of FusedAdam.
  stages_saved_shards: true
  widens_saved_state: true
  vocab_multiple: 128
  rope_in_place: false
  copies_values: true
  elementwise_passes: 1.2  # Transformer Engine's copies between layouts have no ops of their own
  loss: fp32_in_place
  fused_loss: half_in_place
  fp8_cast_passes: 1.4
  fp8_weight_cache: 2
  fp8_norms_cast: true
  accumulation: fused
  placeholder_gradients: true
  borrows_towers: true  # models/qwen_vl/modeling_qwen25_vl.py and its siblings in Megatron-Bridge
  mamba_norm_in_kernel: false
  widens_gradients: true
  workspace: 32 MiB
  # The user buffers of initialize_ub in Transformer Engine's pytorch/module/base.py.
  overlap_gather_buffers: 8
  overlap_scatter_buffers: 4
  interleaves_pairs: true
  hides_tp_gradients: true
  pipelined_share: 0.8
  syncs_each_microbatch: true
  kernel_launch_us: 50
  collective_launch_us: 50
  step_host_us: 5000
  microbatch_host_us: 500
  # Beside those of the step: the world's, the one that averages the loss, and those for the gradient norm and for amax
  # or the router's statistics (core/parallel_state.py).
  idle_communicators: 4
  router_launches: 20
  expert_launches: 0.3
  dispatch_passes: 2
  expert_matmul_speed: 0.9
  expert_fp8_speed: 0.9
  weighs_activations: true
  extra_saved_routed: 0.3
  fragmentation_large: 0.5
  fragmentation_usual: 0.1
  fragmentation_persistent: 0.02
  held_collectives: 0.05

variants:
  # Gradients travel in the type of their buffer, which is fp32 under bf16 unless the job narrows it.
  - when: {precision: [bf16, fp8, fp4]}
    defaults: {grad_dtype: fp32}
  - when: {precision: [bf16, fp8, fp4], grad_reduce_dtype: bf16}
    defaults: {grad_dtype: bf16}
  # Transformer Engine's choice of attention backend.
  - when: {generation: {above: 89}, amd: false}
    defaults: {attention: cudnn}
  - when: {generation: {below: 80}}
    defaults: {attention: fused_softmax}
  - when: {precision: [fp32, tf32]}
    defaults: {attention: unfused}
  # From 2.17 on, which core_v0.19 pins, it pads latent attention's values for FlashAttention-2 (_pad_qkv_head_dim).
  - when: {latent_attention: true, attention: flash2, amd: false}
    behaviour: {pads_values: true}
  - when: {sparse_attention: true}
    defaults: {fused.rope: false}
  - when: {attention_sinks: true, attention: flash2, amd: false}
    defaults: {attention: cudnn}
  # Its ring takes neither a sliding window nor attention sinks.
  - when: {sliding_window: {above: 0}, cp: {above: 1}}
    defaults: {cp_comm: all_to_all}
  - when: {sliding_window: {above: 0}, cp: {above: 1}, kv_heads: {no_multiple_of: tp * cp}}
    defaults: {cp_comm: all_gather}
  - when: {attention_sinks: true, cp: {above: 1}}
    defaults: {cp_comm: all_to_all}
  - when: {schedule: interleaved}
    defaults: {overlap.pp: true}
  # What other settings cannot do without.
  - when: {experts: true, tp: {above: 1}}
    defaults: {sequence_parallel: true}
  - when: {overlap.tp: true, tp: {above: 1}}
    defaults: {sequence_parallel: true}
  - when: {overlap.param_gather: true}
    defaults: {zero: 1, overlap.grad_reduce: true}
  - when: {offload: optimizer}
    defaults: {zero: 1}
  - when: {optimizer_state_dtype: {not: fp32}, optimizer: adam}
    defaults: {zero: 1}
  # Megatron's own FSDP.
  - when: {zero: [2, 3]}
    defaults: {overlap.grad_reduce: true, overlap.param_gather: true}
  - when: {lora.rank: {above: 0}}
    defaults: {lora.targets: all}
  # Without gradient_accumulation_fusion a weight gradient is a tensor of its own until a hook adds it to main_grad.
  - when: {fused.accumulation: false}
    behaviour: {accumulation: separate, placeholder_gradients: false}
  - when: {generation: {below: 90}}
    behaviour: {workspace: 4 MiB}
  # Blackwell needs no transposed copy.
  - when: {generation: {above: 99}, precision: fp8, fp8_recipe: tensorwise}
    behaviour: {fp8_weight_cache: 1, fp8_cast_passes: 1}
  - when: {precision: fp8, fp8_recipe: blockwise}
    behaviour: {fp8_norms_cast: false}
  # NVFP4 reads a tensor for its maximum, and again to write it by rows and, after a Hadamard transform, by columns.
  - when: {precision: fp4}
    behaviour: {fp8_cast_passes: 2.4, fp8_norms_cast: false}
  # cuDNN's backward of sparse attention, for Blackwell, against TileLang's for Hopper. An estimate.
  - when: {generation: {above: 99}, amd: false}
    behaviour: {sparse_attention_speed: 3}
  # HybridEP permutes inside its dispatch and its combine (transformer/moe/fused_a2a.py), which paired passes run on the
  # communication stream (models/common/model_chunk_schedule_plan.py). What is left is the tenth that is not paired, and
  # the 32 of about 140 multiprocessors that the rest takes.
  - when: {moe_dispatcher: hybridep, overlap.ep: true}
    behaviour: {fused_dispatch_passes: 0.3}
  # The free blocks of a graph's private pool are never returned to the driver.
  - when: {cuda_graphs: {not: none}}
    behaviour: {pinned_cache: 1}
  # A captured step checks nothing for NaN, so the host prepares the next one while this one runs.
  - when: {cuda_graphs: step}
    behaviour: {step_host_us: 1000}

refuses:
  - when: {experts: true, tp: {above: 1}, sequence_parallel: false, mode: train}
    reason: training experts under tensor parallelism needs the sequence split too
    remedy: use sequence_parallel = true
  - when: {overlap.tp: true, tp: {above: 1}, sequence_parallel: false}
    reason: it hides the gathers and reduce-scatters of sequence parallelism
    remedy: use sequence_parallel = true
  - when: {overlap.param_gather: true, zero: 0}
    reason: only a sharded optimizer gathers weights
    remedy: use zero = 1, or overlap.param_gather = false
  - when: {overlap.param_gather: true, overlap.grad_reduce: false, zero: 1}
    reason: it hides the gather only together with the reduction
    remedy: use overlap.grad_reduce = true
  - when: {schedule: interleaved, grad_accum: {below: pp}}
    reason: it interleaves at least pp microbatches
    remedy: raise global_batch, or use schedule = 1f1b
  - when: {fp8_weights: true, precision: fp8, zero: 0}
    reason: only a sharded optimizer casts master weights straight to fp8
    remedy: use zero = 1, or fp8_weights = false
  # megatron/training/arguments.py and megatron/core/optimizer/optimizer_config.py
  - when: {cp: {above: 1}, seq_len: {no_multiple_of: 2 * cp}}
    reason: it cuts a sequence into two pieces for each context-parallel rank
    remedy: use a seq_len that divides by 2 * cp
  - when: {mtp_layers: {above: 0}, learned_positions: true}
    reason: multi-token prediction takes rotary positions or none
    remedy: use model.position = rope
  - when: {offload: optimizer, zero: 0}
    reason: only the distributed optimizer keeps its state on the host
    remedy: use zero = 1
  - when: {offload: optimizer, optimizer: {not: adam}}
    reason: it offloads only Adam
    remedy: use optimizer = adam, or leave offload out
  - when: {offload: optimizer, precision: fp8, fp8_weights: true, fp8_recipe: {not: tensorwise}}
    reason: an offloaded optimizer writes fp8 weights only under delayed scaling
    remedy: use fp8_weights = false
  - when: {offload: optimizer, precision: fp8, fp8_weights: true, recompute_modules: [moe_act, norm]}
    reason: an offloaded optimizer writes fp8 weights only under delayed scaling, which cannot recompute these modules
    remedy: use fp8_weights = false
  - when: {optimizer: muon, zero: [2, 3]}
    reason: its Muon needs whole weights
    remedy: use zero = 0 or 1
  # megatron/core/parallel_state.py, transformer/transformer_config.py and transformer/moe/token_dispatcher.py
  - when: {experts: true, expert_dp: {no_multiple_of: replicas}}
    reason: every instance of the distributed optimizer needs all experts
    remedy: raise shard_group, or lower ep
  - when: {experts: true, moe_dispatcher: [deepep, hybridep], ep: 1, etp: 1}
    reason: DeepEP and HybridEP need ranks to send tokens to
    remedy: raise ep, or use moe_dispatcher = all_to_all
  - when: {overlap.ep: true, mtp_layers: {above: 1}}
    reason: it hides expert traffic with at most one prediction layer
    remedy: use overlap.ep = false
  - when: {overlap.ep: true, precision: [fp32, tf32]}
    reason: it hides expert traffic only in 16 or 8 bits
    remedy: use overlap.ep = false
  - when: {experts: true, recompute_modules: moe_act, generation: {below: 80}}
    reason: moe_act needs grouped matmuls, which this GPU lacks
    remedy: use recompute_modules = moe
  # Transformer Engine: pytorch/attention/dot_product_attention/context_parallel.py and pytorch/quantization.py
  - when: {sliding_window: {above: 0}, cp: {above: 1}, cp_comm: ring}
    reason: Transformer Engine's ring takes no sliding window
    remedy: use cp_comm = all_to_all or all_gather
  - when: {attention_sinks: true, cp: {above: 1}, cp_comm: {not: all_to_all}}
    reason: Transformer Engine splits attention with sinks only by heads
    remedy: use cp_comm = all_to_all
  - when: {cp: {above: 1}, cp_comm: all_to_all, kv_heads: {no_multiple_of: tp * cp}}
    reason: all_to_all deals a rank's key-value heads out whole
    remedy: make tp * cp divide kv_heads, or use another cp_comm
  - when: {precision: fp8, fp8_recipe: blockwise, generation: {below: 90}}
    reason: Transformer Engine scales by blocks only from Hopper on
    remedy: use fp8_recipe = tensorwise

# What core_v0.19 stops at. The rules of Transformer Engine are those of the commit that core_v0.16 pins.
needs_release:
  - when: {schedule: interleaved, pp: 2, overlap.pp: false}
    reason: interleaving two ranks with blocking transfers would mix up their messages
    remedy: use overlap.pp = true
  - when: {cp: {above: 1}, attention: [fused_softmax, unfused]}
    reason: context parallelism needs a flash or cuDNN kernel
    remedy: use attention = flash2 or cudnn
  - when: {overlap.ep: true, ep: {above: 1}, pp: {above: 1}, schedule: 1f1b}
    reason: under a pipeline it hides expert traffic only when interleaved
    remedy: use virtual_stages above 1
  - when: {overlap.ep: true, ep: {above: 1}, recompute: full}
    reason: it cannot pair passes that recompute whole layers
    remedy: use recompute_modules, or overlap.ep = false
  - when: {overlap.ep: true, ep: {above: 1}, moe_dispatcher: all_gather}
    reason: it hides only an all-to-all
    remedy: use moe_dispatcher = all_to_all or deepep
  - when: {experts: true, moe_dispatcher: deepep, moe_capacity_factor: {above: 0}}
    reason: it pads no experts under DeepEP
    remedy: use moe_dispatcher = all_to_all, or leave moe_capacity_factor out
  - when: {recompute_modules: mla_up, latent_attention: false}
    reason: only latent attention has up projections
    remedy: leave mla_up out
  # combined_1f1b.py asks the model for build_schedule_plan, which only GPTModel has.
  - when: {overlap.ep: true, one_part_layers: true}
    reason: its hybrid model cannot pair passes
    remedy: use overlap.ep = false
  - when: {overlap.ep: true, ep: 1, experts: true}
    reason: there is no expert traffic to hide
    remedy: use overlap.ep = false
  - when: {experts: true, mlp_bias: true, etp: {above: 1}}
    reason: release 0.19 does not split experts that have biases
    remedy: use etp = 1
  - when: {latent_attention: true, sparse_attention: false, cp: {above: 1}, cp_comm: {not: ring}}
    reason: the Transformer Engine of release 0.16 splits latent attention only in a ring
    remedy: use cp_comm = ring
  - when: {latent_attention: true, generation: {below: 90}, amd: false, attention: [flash1, cudnn]}
    reason: before Hopper only FlashAttention-2 trains heads that are wider than 128
    remedy: use attention = flash2
  - when: {attention_sinks: true, attention: [flash1, flash2, flash3], amd: false}
    reason: the Transformer Engine of release 0.16 has no flash kernel for attention sinks
    remedy: use attention = cudnn
  - when: {precision: fp8, fp8_recipe: mx, generation: {above: 119}}
    reason: the Transformer Engine of release 0.16 has no MXFP8 for this GPU
    remedy: use fp8_recipe = tensorwise or blockwise
  - when: {optimizer: muon, precision: fp16}
    reason: the Muon of release 0.19 scales no loss
    remedy: use precision = bf16
  - when: {optimizer: muon, precision: fp8, fp8_weights: true}
    reason: the Muon of release 0.19 writes no fp8 weights
    remedy: use fp8_weights = false
  - when: {optimizer: muon, replicas: {above: 1}}
    reason: the Muon of release 0.19 shards over all data-parallel ranks
    remedy: leave shard_group out
  - when: {optimizer_state_dtype: {not: fp32}, optimizer: {not: adam}}
    reason: release 0.19 narrows only the state of Adam
    remedy: use optimizer_state_dtype = fp32
  - when: {optimizer_state_dtype: {not: fp32}, zero: 0}
    reason: in release 0.19 only the distributed optimizer narrows its state
    remedy: use zero = 1
  - when: {fused_loss: true}
    reason: from release 0.19 on Megatron-LM refuses Transformer Engine's fused loss as unstable
    remedy: use fused_loss = native
    except: megatron-bridge
  - when: {fp8_modules: attention, precision: [fp8, fp4]}
    reason: Megatron-LM has no flag for fp8_dot_product_attention
    remedy: leave attention out of fp8_modules, or run it with Megatron-Bridge
    except: megatron-bridge
  - when: {fp8_modules: head, precision: fp4}
    reason: the head runs in low precision only as MXFP8
    remedy: leave head out of fp8_modules
  - when: {fp8_modules: head, precision: fp8, fp8_recipe: {not: mx}}
    reason: the head runs in low precision only as MXFP8
    remedy: use fp8_recipe = mx, or leave head out of fp8_modules
  - when: {sparse_attention: true, fused.rope: true}
    reason: sparse attention takes no fused rotation
    remedy: leave fused.rope out
  - when: {fused.grouped_mlp: true, experts: true, etp: {above: 1}}
    reason: it fuses only whole experts
    remedy: use etp = 1
  # _is_fused_impl_supported in transformer/moe/experts.py, and pytorch/ops/basic/swiglu.py in Transformer Engine.
  - when: {fused.grouped_mlp: true, experts: true, swiglu: false, squared_relu: false}
    reason: it fuses only experts with SwiGLU or squared ReLU
    remedy: leave fused.grouped_mlp out
  - when: {fused.grouped_mlp: true, experts: true, swiglu: true, recompute_modules: moe_act}
    reason: the fused experts cannot recompute SwiGLU
    remedy: leave moe_act out of recompute_modules
  - when: {offload: activations, pp: {above: 1}}
    reason: it offloads the activations of whole layers only without a pipeline
    remedy: use pp = 1
  - when: {offload: activations, recompute: {not: none}}
    reason: it does not both offload and recompute activations
    remedy: use recompute = none
  - when: {offload: activations, recompute_modules: {not: none}}
    reason: it does not both offload and recompute activations
    remedy: leave recompute_modules out
  - when: {offload: activations, cuda_graphs: [layer, attention, mlp, router]}
    reason: a layer's graph cannot offload
    remedy: use cuda_graphs = step, or none
  - when: {cuda_graphs: router, recompute_modules: moe, experts: true}
    reason: a captured router cannot be recomputed with its experts
    remedy: use recompute_modules = moe_act
  - when: {cuda_graphs: [step, layer, attention], dropout: true, recompute: selective}
    reason: a graph cannot repeat the masks of dropout
    remedy: use recompute = none
  - when: {cuda_graphs: [step, layer, attention, mlp], dropout: true, recompute_modules: [attention, mlp, moe]}
    reason: a graph cannot repeat the masks of dropout
    remedy: leave recompute_modules out
  - when: {cuda_graphs: [layer, mlp], overlap.ep: true}
    reason: paired passes take no graph of a whole MLP
    remedy: use cuda_graphs = [attention, router]
  - when: {cuda_graphs: layer, experts: true, moe_capacity_factor: 0}
    reason: the host must read the counts of the experts' tokens, which no graph can hold
    remedy: use cuda_graphs = [attention, router]
  - when: {cuda_graphs: step, experts: true, moe_capacity_factor: 0, moe_dispatcher: {not: hybridep}}
    reason: only HybridEP keeps the counts of the experts' tokens on the GPU
    remedy: use moe_dispatcher = hybridep, or cuda_graphs = [attention, router]
  - when: {cuda_graphs: step, experts: true, moe_capacity_factor: 0, offload: activations}
    reason: the paged stash of a captured step does not offload whole layers
    remedy: leave cuda_graphs out

needs_fork:
  - when: {cuda_graphs: [layer, attention, mlp, router], recompute: full}
    reason: it recomputes whole layers only inside a graph of the whole step
    remedy: use cuda_graphs = step or none, or recompute_modules
  - when: {cuda_graphs: step, experts: true, fused.grouped_mlp: false, moe_capacity_factor: 0}
    reason: the host must read each expert's count of tokens, which no graph can capture
    remedy: use cuda_graphs = [attention, router], or fused.grouped_mlp = true with moe_dispatcher = hybridep
  - when: {schedule: {not: [1f1b, interleaved]}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b or interleaved
  - when: {overlap.pp: true, schedule: 1f1b}
    reason: it hides pipeline transfers only in the interleaved schedule
    remedy: use virtual_stages above 1, or overlap.pp = false
  - when: {zero: [2, 3], pp: {above: 1}}
    reason: its FSDP does not run under a pipeline
    remedy: use zero = 1
  - when: {zero: [2, 3], overlap.grad_reduce: false}
    reason: its FSDP always reduces gradients during backward
    remedy: use overlap.grad_reduce = true
  - when: {overlap.param_gather: false, zero: 3}
    reason: it always prefetches the next unit
    remedy: use overlap.param_gather = true
  - when: {zero: 3, reshard_after_forward: false}
    reason: its FSDP always frees gathered weights after forward
    remedy: use zero = 2
  - when: {overlap.ep: true, experts: false}
    reason: there is no expert traffic to hide
    remedy: use overlap.ep = false
  - when: {recompute: {not: [none, selective, full]}}
    reason: it has no such mode of recomputation
    remedy: use recompute = none, selective or full
  - when: {recompute: selective, recompute_layers: {above: 0}}
    reason: selective recomputation covers every layer
    remedy: leave recompute_layers out
  - when: {recompute: full, recompute_modules: {not: none}}
    reason: it recomputes whole layers or single modules, not both
    remedy: leave recompute_modules out, or use recompute = none
  - when: {optimizer: {not: [adam, sgd, muon]}}
    reason: it has no such optimizer
    remedy: use optimizer = adam, sgd or muon
  - when: {offload: parameters}
    reason: it offloads only optimizer state and activations
    remedy: use zero = 3
  - when: {fp8_recipe: rowwise, precision: fp8}
    reason: Transformer Engine has no row-wise scaling
    remedy: use fp8_recipe = tensorwise, blockwise or mx
  - when: {compile: true}
    reason: it does not run under torch.compile
    remedy: use compile = false
  - when: {loss_chunks: {above: 1}}
    reason: it computes the loss in one piece
    remedy: use loss_chunks = 1
  - when: {schedule: interleaved, short_rounds: {above: 1}}
    reason: only its last group of microbatches may be smaller than the others
    remedy: use a multiple of pp microbatches
  - when: {overlap.ep: true, recompute_modules: moe}
    reason: it cannot pair passes that recompute a whole expert block, and refuses to from release 0.19 on
    remedy: use recompute_modules = moe_act, or overlap.ep = false
  - when: {overlap.tp: true, tp: {above: domain_gpus}}
    reason: Transformer Engine's overlap buffers are shared over NVLink or PCIe, not over the network
    remedy: use overlap.tp = false

warns:
  - when: {latent_attention: true, generation: {below: 90}, amd: false, attention: flash2}
    reason: this takes Transformer Engine 2.17, as in release 0.19; before that attention is unfused and needs far more memory
    remedy: use attention = unfused for an earlier release
