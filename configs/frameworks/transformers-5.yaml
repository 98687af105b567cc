# The releases that the export transformers writes for. It follows training_args.py in Transformers 5.17, trainer/ in
# huggingface/trl 1.9, and runtime/engine.py in DeepSpeed 0.19.5.
description: Transformers 5 under the scripts of TRL 1.9, with the limits of those releases
base: transformers

variants:
  - when: {experts: true}
    defaults: {fused.grouped_mlp: true}
  - when: {method: dpo}
    behaviour: {copies_shifted_logits: false}
  - when: {engine: fsdp, replicas: {above: 1}}
    defaults: {fsdp_version: 1}
  - when: {engine: fsdp, zero: 0}
    defaults: {fsdp_version: 1}

needs_release:
  - when: {mlp_chunks: {above: 1}}
    reason: TRL has no flag for an MLP in slices
    remedy: use mlp_chunks = 1, or Axolotl's tiled_mlp
  - when: {method: {not: lm}, packing: [packed, padding_free], varying_lengths: true}
    reason: TRL joins samples only for SFT
    remedy: use packing = none
  - when: {packing: packed, joins_rows: false, attention: [sdpa, unfused], micro_batch: {above: 1}}
    reason: TRL joins the packed rows of a microbatch, and this kernel would compute the whole square of their scores
    remedy: use attention = flash2 or flash3, or joins_rows = true
  - when: {engine: fsdp, fsdp_version: 2, replicas: {above: 1}}
    reason: the Trainer's flags shard within a node only under FSDP1
    remedy: use fsdp_version = 1
  - when: {engine: deepspeed, zero: 0, precision: bf16, grad_dtype: fp32}
    reason: DeepSpeed 0.19 refuses fp32 gradients without ZeRO
    remedy: use zero = 1
  - when: {loss_chunks: {above: 1}, method: {not: lm}}
    reason: TRL computes only the loss of SFT in chunks
    remedy: use loss_chunks = 1
  - when: {loss_chunks: {above: 1}, fused_loss: {not: false}}
    reason: TRL's chunked loss does not run under Liger
    remedy: use loss_chunks = 1
  - when: {loss_chunks: {above: 1}, fused_norm: true, rmsnorm: true, compile: false}
    reason: TRL's chunked loss does not run under Liger
    remedy: use fused_norm = false, or fused_loss = true in its place
  - when: {loss_chunks: {above: 1}, loss_chunk_tokens: {below: 256}}
    reason: TRL's chunks have 256 tokens
    remedy: lower loss_chunks
  - when: {method: [dpo, kto, grpo], fused_loss: false, fused_norm: true, rmsnorm: true, compile: false}
    reason: under this method Liger's switch also fuses the loss
    remedy: use fused_loss = true, or fused_norm = false
  - when: {method: [dpo, kto], fused_loss: {not: false}, reference: false}
    reason: Liger's loss takes no precomputed reference
    remedy: use fused_loss = false
  - when: {method: [dpo, kto, grpo], fused_loss: {not: false}, lora.targets: head}
    reason: Liger's loss would pass over the head's adapter
    remedy: leave head out of lora.targets
  - when: {method: lm, fused_loss: {not: false}, liger_patch: false}
    reason: Liger has no patch for this model, and would leave its loss as it is
    remedy: use fused_loss = false, with loss_chunks
  - when: {method: orpo, fused_loss: {not: false}}
    reason: TRL's ORPO has no fused loss
    remedy: use fused_loss = false
  - when: {method: kto, micro_batch: 1}
    reason: TRL's KTO takes its baseline from the other samples of a microbatch
    remedy: use micro_batch = 2 or more
  - when: {method: [orpo, grpo], offload: activations}
    reason: TRL keeps the activations of this method on the GPU
    remedy: leave activations out of offload
  - when: {method: grpo, rollout.generations: 1}
    reason: TRL's GRPO compares the completions of a prompt
    remedy: use rollout.generations = 2 or more
