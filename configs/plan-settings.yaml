# The settings that `plan` chooses beside a layout. None of them changes what is learned.
#
#   values      are tried in this order. A framework's launch rules may still refuse one
#   frameworks  that have the setting; a profile of your own, or of one release, counts as its base
#   when        a condition on the job, as in a framework's profile
#   needs       packages beyond the framework's own
#   use         start:   the search starts with the first value, as it costs neither time nor memory as a rule
#               timed:   the search starts with the value under which the model's passes are fastest, which is
#                        found once for each value of the keys under `by`. A layout that only just misses is tried
#                        with the other values and the default, in every combination
#               memory:  each value is tried where a layout does not fit with the one before
#               resort:  slow, and with few measured runs: tried where nothing fits, or much is recomputed
#               rollout: the inference engine is timed under each combination, before any layout is
#               finish:  tried on the best layouts only
#
# The best layouts are then tried with each value of each setting, and with the framework's default.

# Megatron's own fusion is --cross-entropy-fusion-impl native, and Transformer Engine's is te.
- key: fused_loss
  values: [true, native]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  use: start
# TRL's chunked loss does not run under any of Liger's kernels.
- key: fused_loss
  values: [true]
  frameworks: [transformers, deepspeed, fsdp]
  when: {loss_chunks: 1, method: lm, liger_patch: true}
  needs: [liger-kernel]
  use: start
# The losses of the other methods read the last hidden state, and so need no patch of the model.
- key: fused_loss
  values: [true]
  frameworks: [transformers, deepspeed, fsdp]
  when: {loss_chunks: 1, method: {not: lm}}
  needs: [liger-kernel]
  use: start
- key: fused_norm
  values: [true]
  frameworks: [transformers, deepspeed, fsdp]
  when: {rmsnorm: true, compile: false, loss_chunks: 1, liger_patch: true}
  needs: [liger-kernel]
  use: start
- key: fused.rope
  values: [true]
  frameworks: [deepspeed, fsdp]
  when: {rmsnorm: true, compile: false, learned_positions: false, alibi: false, latent_attention: false}
  needs: [liger-kernel]
  use: start
- key: fused.activation
  values: [true]
  frameworks: [deepspeed, fsdp]
  when: {rmsnorm: true, compile: false, experts: false}
  needs: [liger-kernel]
  use: start
# Under sdpa, padding and windows take a square mask.
- key: attention
  values: [flash2]
  frameworks: [transformers]
  when: {varying_lengths: true, generation: {above: 79}, attention_sinks: false, alibi: false, parallel_block: false}
  needs: [flash-attn]
  use: start
- key: attention
  values: [flash2]
  frameworks: [transformers]
  when: {varying_lengths: false, sliding_window: {above: 0}, generation: {above: 79}, attention_sinks: false}
  needs: [flash-attn]
  use: start
# verl's use_fused_kernels.
- key: fused_loss
  values: [true]
  frameworks: [verl]
  use: start
- key: fused_mixers
  values: [true]
  frameworks: [transformers, deepspeed, fsdp, torchtune]
  when: {mixer_kernels: true}
  use: start
# torchtitan's fused norm and loss come from its compiler.
- key: compile
  values: [true]
  frameworks: [torchtitan]
  use: start
# Elsewhere the compiler is the other way to fused kernels. No measured run has it beside Liger's.
- key: compile
  values: [true]
  frameworks: [transformers, deepspeed, fsdp]
  when: {fused_loss: false, fused_norm: false}
  use: finish
- key: compile
  values: [true]
  frameworks: [transformers, deepspeed, fsdp]
  when: {fused_loss: false, rmsnorm: false}
  use: finish
- key: compile
  values: [true]
  frameworks: [torchtune, automodel, llm-foundry, fms-fsdp]
  use: finish
- key: expandable_segments
  values: [true]
  frameworks: [megatron, megatron-bridge, generic, deepseek, transformers, deepspeed, fsdp, torchtitan, torchtune,
               nanotron, llm-foundry, fms-fsdp, internevo, automodel]
  # vLLM's sleep mode refuses them (vllm/device_allocator/cumem.py).
  when: {method: {not: [grpo, ppo]}}
  use: start

- key: fused.router
  values: [true]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true}
  use: start
- key: fused.permute
  values: [true]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true}
  use: finish
# pytorch/ops/fused/grouped_mlp.py in Transformer Engine.
- key: fused.grouped_mlp
  values: [true]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true, generation: [100, 103], precision: fp8, fp8_recipe: mx}
  needs: [nvidia-cudnn-frontend]
  use: start
- key: fused.grouped_mlp
  values: [true]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true, generation: [100, 103], precision: fp4}
  needs: [nvidia-cudnn-frontend]
  use: start

# HybridEP is a branch of DeepEP. Both need NVLink within a node, and only HybridEP runs on an NVL72 rack
# (training/flex_dispatcher_backend.py in NVIDIA-NeMo/Megatron-Bridge).
- key: moe_dispatcher
  values: [hybridep]
  frameworks: [megatron, megatron-bridge, generic]
  when: {ep: {above: 1}, generation: [100, 103], amd: false}
  needs: [deepep]
  use: start
- key: moe_dispatcher
  values: [deepep]
  frameworks: [megatron, megatron-bridge, generic]
  when: {ep: {above: 1}, generation: [100, 103], amd: false, domain_gpus: {below: 9}}
  needs: [deepep]
  use: finish
- key: moe_dispatcher
  values: [deepep]
  frameworks: [deepseek, torchtitan, automodel]
  when: {ep: {above: 1}, generation: [100, 103], amd: false}
  needs: [deepep]
  use: timed
  by: [ep, etp]
- key: moe_dispatcher
  values: [deepep]
  frameworks: [megatron, megatron-bridge, generic, deepseek, torchtitan, automodel]
  when: {ep: {above: 1}, generation: 90, amd: false, domain_gpus: {above: 3}}
  needs: [deepep]
  use: timed
  by: [ep, etp]
- key: moe_dispatcher
  values: [hybridep]
  frameworks: [megatron, megatron-bridge, generic]
  when: {ep: {above: 1}, generation: 90, amd: false, domain_gpus: {above: 3}}
  needs: [deepep]
  use: timed
  by: [ep, etp]
- key: moe_dispatcher
  values: [all_gather]
  frameworks: [megatron, megatron-bridge, generic]
  when: {ep: {above: 1}}
  use: finish
- key: cp_comm
  values: [ring, all_gather, all_to_all]
  frameworks: [megatron, megatron-bridge, generic, deepseek, torchtitan, torchtune, internevo, automodel]
  when: {cp: {above: 1}, sparse_attention: false}
  use: timed
  by: [tp, cp]
# A graph spans the experts only where the host need not read the counts of their tokens.
- key: cuda_graphs
  values: [step, layer]
  frameworks: [megatron, megatron-bridge, generic]
  when: {experts: false, method: lm, amd: false}
  use: timed
  by: [tp, cp]
# No recipe of Megatron-Bridge captures the whole step of a hybrid, so nothing shows that it works.
- key: cuda_graphs
  values: [step]
  frameworks: [megatron, megatron-bridge, generic]
  when: {experts: true, one_part_layers: false, method: lm, moe_dispatcher: hybridep, fused.grouped_mlp: true}
  use: timed
  by: [tp, cp]
- key: cuda_graphs
  values: [[attention, router]]
  frameworks: [megatron, megatron-bridge, generic]
  when: {experts: true, method: lm, amd: false}
  use: timed
  by: [tp, cp]
- key: cuda_graphs
  values: [router]
  frameworks: [megatron, megatron-bridge, generic]
  when: {experts: true, method: lm, amd: false}
  use: finish

# --recompute-modules, the cheapest first.
- key: recompute_modules
  values: [[norm], [mlp, norm]]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: false}
  use: memory
# Megatron's fused experts cannot recompute SwiGLU, so there the rungs with moe_act give way to the same without it.
- key: recompute_modules
  values: [[norm]]
  frameworks: [megatron, megatron-bridge]
  when: {experts: true, latent_attention: false, fused.grouped_mlp: true, swiglu: true}
  use: memory
- key: recompute_modules
  values: [[moe_act], [moe_act, norm], [mlp, moe, norm]]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true, latent_attention: false}
  use: memory
- key: recompute_modules
  values: [[mla_up]]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true, latent_attention: true}
  use: memory
- key: recompute_modules
  values: [[norm, mla_up], [mlp, norm, mla_up]]
  frameworks: [megatron, megatron-bridge]
  when: {experts: true, latent_attention: true, fused.grouped_mlp: true, swiglu: true}
  use: memory
- key: recompute_modules
  values: [[moe_act, norm, mla_up], [mlp, moe_act, norm, mla_up], [mlp, moe, norm, mla_up]]
  frameworks: [megatron, megatron-bridge, generic, deepseek]
  when: {experts: true, latent_attention: true}
  use: memory
# TRL's loss_type chunked_nll, and torchtune's num_output_chunks.
- key: loss_chunks
  values: [8, 64]
  frameworks: [transformers]
  when: {fused_loss: false, fused_norm: false, method: lm}
  use: memory
- key: loss_chunks
  values: [8, 64]
  frameworks: [transformers]
  when: {fused_loss: false, rmsnorm: false, method: lm}
  use: memory
- key: loss_chunks
  values: [8, 64]
  frameworks: [torchtune]
  use: memory

# Axolotl's tiled_mlp. The Trainer has no flag for it, so it is left to advice, unless it should be faster.
- key: mlp_chunks
  values: [8]
  frameworks: [transformers, deepspeed]
  when: {experts: false, mode: train}
  use: finish
# verl's model.tiled_mlp.
- key: mlp_chunks
  values: [8]
  frameworks: [verl]
  when: {experts: false, mode: train}
  use: resort
- key: offload
  values: [[activations], [optimizer], [optimizer, parameters], [optimizer, activations],
           [optimizer, parameters, activations]]
  frameworks: [megatron, megatron-bridge, generic, transformers, deepspeed, fsdp, torchtitan, torchtune]
  when: {mode: train}
  use: resort
# verl's enable_activation_offload, and offload_policy under FSDP 2.
- key: offload
  values: [[activations], [optimizer, parameters], [optimizer, parameters, activations]]
  frameworks: [verl]
  when: {mode: train}
  use: resort
- key: offload_idle
  values: [[optimizer], [optimizer, parameters]]
  frameworks: [verl, verl-megatron]
  when: {method: [grpo, ppo]}
  use: resort

# The passes that only score samples save nothing for a backward, so they have room for larger microbatches.
- key: logprob_micro_batch
  values: [8]
  frameworks: [verl, verl-megatron, nemo-rl, nemo-rl-megatron]
  when: {method: [grpo, ppo], micro_batch_tokens: {below: 1}, seq_len: {below: 2049}}
  use: start
- key: logprob_micro_batch
  values: [1]
  frameworks: [verl, verl-megatron, nemo-rl, nemo-rl-megatron]
  when: {method: [grpo, ppo], micro_batch_tokens: {below: 1}, seq_len: {below: 2049}}
  use: resort
- key: logprob_micro_batch
  values: [4, 16, 40]
  frameworks: [verl, verl-megatron, nemo-rl, nemo-rl-megatron]
  when: {method: [grpo, ppo], micro_batch_tokens: {below: 1}}
  use: finish

- key: rollout.tp
  values: [1, 2, 4, 8, 16]
  frameworks: [transformers, verl, verl-megatron, nemo-rl, nemo-rl-megatron]
  when: {method: [grpo, ppo], rollout.engine: [vllm, sglang]}
  use: rollout
- key: rollout.memory_share
  values: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
  frameworks: [transformers, verl, verl-megatron, nemo-rl, nemo-rl-megatron]
  when: {method: [grpo, ppo], rollout.engine: [vllm, sglang]}
  use: rollout
