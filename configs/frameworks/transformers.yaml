# The Trainer runs the model under autocast; Accelerate hands it to the engine that shards it.
description: Hugging Face Trainer, with DDP, FSDP or DeepSpeed as its engine
aliases: [hf, huggingface, trainer, trl]
base: fsdp
inherits_rules: false

defaults:
  engine: ddp
  zero: 0
  attention: sdpa
  # TRL's GRPOConfig, once use_vllm is on.
  rollout: {engine: vllm, memory_share: 0.3, sleep: false, generations: 8, max_seqs: 4096}
  optimizer_kernel: fused

behaviour:
  repeats_kv: false
  fused_loss: half_in_place
  transformers_modules: true
  wide_lookup_moments: true  # create_optimizer in trainer.py
  widens_chunked_head: true  # _chunk in TRL's trainer/sft_trainer.py
  # Reentrant checkpoints, as in Transformers 4, LLaMA-Factory and Axolotl. Those of release 5 need a little less.
  replays_whole_layer: true
  holds_replay_ends: true
  syncs_each_microbatch: true
  kernel_launch_us: 25
  expert_launches: 2
  log_probs: selective
  saves_in_turn: true  # _save_checkpoint in trainer.py
  fp32_companions: true
  logits_of_prompts: false
  prefill_tokens: 4096
  fragmentation_expandable: 0.27

variants:
  # The engine follows from what the job asks of it.
  - when: {offload: optimizer}
    defaults: {engine: deepspeed}
  - when: {offload: parameters}
    defaults: {engine: fsdp}
  - when: {zero: [1, 2]}
    defaults: {engine: deepspeed}
  - when: {zero: 3}
    defaults: {engine: fsdp}
  - when: {zero: 3, offload: optimizer}
    defaults: {engine: deepspeed}
  # Its fp8 and mxfp4 kernels have no backward (is_trainable in quantizers/), so such a checkpoint is dequantized.
  - when: {lora.base_dtype: [fp8, mxfp4]}
    defaults: {lora.base_dtype: bf16}
  - when: {offload: parameters, lora.base_dtype: nf4}
    defaults: {engine: fsdp}

  # Only the flash kernels keep joined samples apart without a mask, and TRL asks for one of them.
  - when: {packing: [packed, padding_free]}
    defaults: {attention: flash2}
  # A model without _supports_sdpa runs eager attention: gpt-oss, then BLOOM and MPT, then GPT-J.
  - when: {attention_sinks: true}
    defaults: {attention: unfused}
  - when: {alibi: true}
    defaults: {attention: unfused}
  - when: {parallel_block: true, mlp_bias: true, qkv_bias: false}
    defaults: {attention: unfused}

  # Release 4 loops over the experts in Python, and release 5 calls grouped_mm. That is one kernel in bf16 on Hopper and
  # Blackwell, and elsewhere a loop in C++ (_grouped_mm_cuda in PyTorch's aten/src/ATen/native/cuda/).
  - when: {experts: true}
    defaults: {fused.grouped_mlp: true}
  # Autocast passes over grouped_mm. So for fp32 weights only the loop is mixed precision, and its copies need more memory.
  - when: {experts: true, engine: {not: deepspeed}, zero: {below: 3}, autocast: true, master_weights: true, lora.rank: {below: 1}}
    defaults: {fused.grouped_mlp: false}
  - when: {experts: true, engine: {not: deepspeed}, autocast: true, lora.rank: {above: 0}, lora.base_dtype: fp32}
    defaults: {fused.grouped_mlp: false}
  - when: {fused.grouped_mlp: true}
    behaviour: {expert_launches: 0.4}
  - when: {fused.grouped_mlp: true, generation: [90, 100, 103], amd: false, precision: bf16}
    behaviour: {expert_launches: 0}

  # The checkpoints of release 5 are not reentrant (gradient_checkpointing_enable in modeling_utils.py). That needs a little
  # less memory, but much more on an 8-bit base.
  - when: {recompute: full, lora.base_dtype: int8}
    defaults: {reentrant: false}

  # GPT-2 has one matrix, c_attn, for queries, keys and values, and PEFT adapts it whole (peft/utils/constants.py).
  - when: {lora.rank: {above: 0}, learned_positions: true}
    defaults: {lora.targets: [q, k, v]}
  - when: {engine: ddp}
    defaults: {overlap.grad_reduce: true, overlap.param_gather: false}

  # The Trainer's state_dict_type is FULL_STATE_DICT, and accelerate sets offload_to_cpu for a sharded one.
  - when: {engine: fsdp}
    defaults: {zero: 3, fsdp_version: 2, save: full}
    behaviour: {stages_saved_shards: true}
  - when: {engine: fsdp, zero: 3}
    defaults: {overlap.param_gather: true}
  - when: {engine: fsdp, zero: 3, precision: [bf16, fp8]}
    defaults: {grad_reduce_dtype: bf16}
  - when: {engine: fsdp, zero: 3, precision: fp16}
    defaults: {grad_reduce_dtype: fp16}

  - when: {engine: deepspeed}
    defaults: {zero: 2, autocast: false, cp_comm: all_to_all, overlap.grad_reduce: false, overlap.param_gather: false}
  - when: {engine: deepspeed, offload: parameters}
    defaults: {zero: 3}
  - when: {engine: deepspeed, precision: [bf16, fp8]}
    defaults: {grad_dtype: bf16}
  - when: {engine: deepspeed, precision: fp16}
    defaults: {grad_dtype: fp16}
  - when: {engine: deepspeed}
    behaviour:
      fp32_weights: false
      lazy_gradients: false
      widens_gradients: true
      bucket: 1 GB
      copies_into_buckets: false
      reduction_buffer: 1 GB
      root_unit: false
      packs_gradients: false
      gathers_a_layer: 3
      collective_launch_us: 1300
      kept_gathered: 2 GB
      host_update_gbps: 36
      gathers_saved_state: false
      # Below stage 3 every rank calls clone_tensors_for_torch_save (get_state_dict in accelerate's accelerator.py).
      clones_saved_weights: true
  - when: {engine: deepspeed, zero: 3}
    defaults: {overlap.grad_reduce: true, overlap.param_gather: true}
    behaviour: {clones_saved_weights: false, most_widened: 6 GB}
  # A layer's experts are one module or one leaf, and so are gathered whole. Halving the two layers that are in flight leaves that.
  - when: {engine: deepspeed, zero: 3, experts: true}
    behaviour: {gathers_a_layer: 2}
  - when: {engine: deepspeed, zero: 3, experts_every: {above: 1}}
    behaviour: {gathers_a_layer: 1}
  - when: {engine: deepspeed, zero: [1, 2]}
    behaviour: {lazy_gradients: true, shard_bandwidth: 0.5}
  - when: {engine: deepspeed, zero: [1, 2], overlap.grad_reduce: true}
    behaviour: {reduction_buffer: 2 GB}
  # FSDP 1 hooks the inputs of a frozen unit (_register_post_backward_reshard_only_hook in fsdp/_runtime_utils.py). Those
  # of a reentrant replay are leaves, which then live with their gradients until the backward is over.
  - when: {engine: fsdp, fsdp_version: 1, lora.rank: {above: 0}}
    behaviour: {leaks_replay_inputs: true}
  # A checkpoint that is not reentrant passes each saved tensor through three hooks in Python. The factor is that of the
  # steps in bench/gpu/ that wait for the host.
  - when: {non_reentrant: true, compile: false}
    behaviour: {launch_factor: 1.4}
  # The Trainer compiles the whole model, with its loss.
  - when: {compile: true, method: lm, loss_chunks: 1}
    behaviour: {loss: compiled}
  # PEFT's upcast without autocast is a loop of one's own, which holds the model's outputs through the backward.
  - when: {lora.upcast: true, autocast: false}
    behaviour: {keeps_logits: true}
  # A batch that is longer than all before it finds no cached block for its logits, and the old blocks stay. Other
  # tensors use a little of them; the share that is left is that of a replayed allocator.
  - when: {varying_lengths: true, loss_chunks: 1}
    behaviour: {fragmentation_varying: 0.85}
  # The Trainer runs all but the last microbatch under no_sync.
  - when: {engine: fsdp, grad_accum: {above: 1}}
    behaviour: {defers_reduction: true}
  # DPOTrainer in TRL 0.29 to 1.5. Other releases need less, as transformers-5 has it.
  - when: {method: dpo}
    behaviour: {copies_shifted_logits: true}
  # Of the trainers that build on this one, only LLaMA-Factory's widen the logits themselves.
  - when: {loss_dtype: fp32}
    behaviour: {log_probs: log_softmax}
  # TRL's PPOTrainer and GKDTrainer generate with the model that they train.
  - when: {method: [ppo, distill]}
    defaults: {rollout: {engine: transformers, generations: 1, max_seqs: 64}}
  - when: {method: ppo}
    behaviour: {keeps_rollout_logits: true, joint_critic: true}
  # They prepare their frozen models in evaluation mode, which FSDP does not wrap.
  - when: {method: [ppo, distill], engine: fsdp}
    behaviour: {whole_companions: true}
  # To merge adapters, generation/vllm_generation.py gathers every weight at once.
  - when: {engine: deepspeed, lora.rank: {above: 0}}
    defaults: {rollout: {layered_sync: false}}

refuses:
  - when: {sparse_attention: true, fused_mixers: true}
    reason: it has no kernel for sparse attention, and runs dense attention under a mask
    remedy: use fused_mixers = false, or framework = megatron
  - when: {engine: ddp, zero: {above: 0}}
    reason: DDP shards nothing
    remedy: use engine = deepspeed or fsdp
  - when: {engine: ddp, offload: [optimizer, parameters]}
    reason: DDP offloads nothing
    remedy: use engine = deepspeed or fsdp
  - when: {engine: deepspeed, offload: parameters, zero: {below: 3}}
    reason: only ZeRO stage 3 offloads weights
    remedy: use zero = 3
  - when: {engine: deepspeed, offload: optimizer, zero: 0}
    reason: only ZeRO offloads optimizer state
    remedy: use zero = 1, 2 or 3
  # Quantized weights bypass zero.Init (get_init_context in Transformers' modeling_utils.py).
  - when: {engine: deepspeed, zero: 3, lora.base_dtype: nf4, startup: sharded}
    reason: ZeRO 3 cannot shard a quantized model while it loads
    remedy: use engine = fsdp, or startup = gpu
  # map_pytorch_optim_to_deepspeed in accelerate/utils/deepspeed.py.
  - when: {engine: deepspeed, offload: optimizer, optimizer: {not: [adam, lion]}}
    reason: accelerate puts DeepSpeed's Adam in the place of any other offloaded optimizer
    remedy: use optimizer = adam
  # _do_optimizer_sanity_check in deepspeed/runtime/engine.py.
  - when: {engine: deepspeed, zero: 0, precision: fp16, grad_dtype: {not: fp16}}
    reason: without ZeRO it keeps fp16 gradients in fp16
    remedy: leave grad_dtype out, or use zero = 1
  - when: {engine: deepspeed, zero: 0, precision: [fp32, tf32], grad_dtype: {not: fp32}}
    reason: without ZeRO it keeps fp32 gradients in fp32
    remedy: leave grad_dtype out, or use zero = 1
  - when: {engine: deepspeed, zero: 0, precision: bf16, grad_dtype: fp16}
    reason: without ZeRO it keeps the gradients of bf16 weights in bf16 or fp32
    remedy: leave grad_dtype out, or use zero = 1

needs_release:
  - when: {engine: deepspeed, zero: 3, lora.base_dtype: nf4}
    reason: TRL 0.24 gives a quantized model a device map, which ZeRO 3 rejects
    remedy: use engine = fsdp
  # modeling_gpt_oss.py, modeling_bloom.py and modeling_mpt.py in Transformers.
  - when: {attention_sinks: true, attention: {not: [unfused, flash3]}}
    reason: of its fused kernels only vllm-flash-attn3 takes attention sinks
    remedy: use attention = flash3 or unfused
  - when: {alibi: true, attention: {not: unfused}}
    reason: its flash kernels take no ALiBi
    remedy: use attention = unfused
  - when: {attention_sinks: true, experts: true, lora.targets: [gate, up, down]}
    reason: the experts of gpt-oss are no modules, so PEFT adapts none of them
    remedy: use lora.targets = [q, k, v, o]

needs_fork:
  - when: {precision: fp4}
    reason: it has no fp4 layers of its own
    remedy: use precision = bf16
  - when: {tp: {above: 1}, added_axes: {not: tp}}
    reason: the Trainer splits only the batch unless the model is prepared for more
    remedy: use tp = 1, or torchtitan
  - when: {pp: {above: 1}, device_map: false}
    reason: the Trainer splits only the batch unless the model is prepared for more
    remedy: use pp = 1, or torchtitan
  - when: {cp: {above: 1}, added_axes: {not: cp}}
    reason: the Trainer splits only the batch unless the model is prepared for more
    remedy: use cp = 1, or torchtitan
  - when: {ep: {above: 1}, added_axes: {not: ep}}
    reason: the Trainer splits only the batch unless the model is prepared for more
    remedy: use ep = 1, or torchtitan
  - when: {schedule: {not: 1f1b}}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b
  - when: {engine: fsdp, zero: [1, 2]}
    reason: FSDP shards weights together with gradients and optimizer state
    remedy: use zero = 3, with reshard_after_forward = false to gather less
  - when: {engine: [ddp, fsdp], overlap.grad_reduce: false}
    reason: it always reduces gradients during backward
    remedy: use overlap.grad_reduce = true
  - when: {overlap.param_gather: false, zero: 3}
    reason: it always prefetches the next unit
    remedy: use overlap.param_gather = true
  - when: {overlap.param_gather: true, zero: {below: 3}}
    reason: it hides the gathering of weights only with zero = 3
    remedy: use overlap.param_gather = false
  - when: {engine: deepspeed, overlap.grad_reduce: true, zero: 0}
    reason: without ZeRO it reduces after backward
    remedy: use overlap.grad_reduce = false
  - when: {engine: deepspeed, replicas: {above: 1}}
    reason: only MiCS shards inside smaller groups, and Transformers does not build the model for it
    remedy: use engine = fsdp, or leave shard_group out
  - when: {engine: fsdp, replicas: {above: 1}, shard_group: {not: gpus_per_node}, added_axes: {not: dp}}
    reason: hybrid_shard shards inside each node
    remedy: use the GPUs of a node as shard_group, or leave it out
  - when: {method: {not: lm}, loss_chunks: {above: 1}, fused_loss: false}
    reason: TRL computes only the loss of SFT in chunks
    remedy: use fused_loss = true
  - when: {micro_batch_tokens: {above: 0}}
    reason: the Trainer's batches have a fixed number of rows
    remedy: use micro_batch
  - when: {engine: fsdp, offload: {is: optimizer, not: parameters}}
    reason: FSDP offloads the optimizer only with the weights
    remedy: use offload = [optimizer, parameters], or engine = deepspeed
  - when: {engine: fsdp, offload: {is: parameters, not: optimizer}}
    reason: FSDP offloads the optimizer with the weights
    remedy: use offload = [optimizer, parameters]
  - when: {engine: deepspeed, precision: [bf16, fp16], master_weights: false, zero: {above: 0}}
    reason: ZeRO keeps an fp32 copy of what it trains
    remedy: leave master_weights out
  - when: {engine: deepspeed, zero: 3, reshard_after_forward: false}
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

warns:
  - when: {joins_rows: true, attention: [sdpa, unfused], micro_batch: {above: 1}}
    reason: this kernel computes the whole square of scores over all rows of a microbatch
    remedy: use attention = flash2
  - when: {method: [dpo, orpo, kto, reward], packing: [packed, padding_free], varying_lengths: true}
    reason: TRL itself pads the rows of this method, and is then slower than this
    remedy: use packing = none, unless your tool joins them, as ms-swift does
  - when: {engine: deepspeed, zero: 3, seq_len: {below: 1024}}
    reason: the estimate was up to 45% too fast for measured runs on such short sequences, which wait for the host
    remedy: calibrate on a run of your own
  - when: {engine: fsdp, grad_accum: {above: 1}}
    reason: it keeps whole gradients on every GPU while it accumulates
    remedy: use grad_accum = 1 or engine = deepspeed to shard them
  - when: {engine: deepspeed, zero: 0, precision: bf16, grad_dtype: fp32}
    reason: release 0.18 runs it, but 0.19.5 refuses fp32 gradients without ZeRO
    remedy: use zero = 1 there
