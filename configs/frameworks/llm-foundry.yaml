# MPT on Composer's FSDP, with a fused cross-entropy and a LayerNorm that runs in 16 bits.
description: MosaicML's LLM Foundry on Composer, with FSDP
base: fsdp

defaults:
  fused_norm: true
  fused_loss: true

needs_fork:
  - when: {zero: 1}
    reason: Composer has no sharded optimizer outside FSDP
    remedy: use zero = 0 or 3
