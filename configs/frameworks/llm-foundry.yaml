# MPT on Composer's FSDP, with a fused cross-entropy and a LayerNorm that runs in 16 bits.
description: MosaicML's LLM Foundry on Composer, with FSDP
base: fsdp

defaults:
  optimizer_kernel: fused
  fused_norm: true
  fused_loss: true

behaviour:
  fused_projections: true
  repeats_kv: false
  elementwise_passes: 1.2
  loss: half
  fragmentation_usual: 0.08
  optimizer_passes: 3
  fp8_keeps_casts: true
  syncs_each_microbatch: true

needs_fork:
  - when: {zero: 1}
    reason: Composer has no sharded optimizer outside FSDP
    remedy: use zero = 0 or 3
