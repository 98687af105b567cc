description: Megatron-Bridge and NeMo, whose recipes run Megatron-Core
aliases: [nemo, bridge]
base: megatron

behaviour:
  builds_mtp_layers: true

variants:
  # Their fp8 recipes set fp8_param_gather (training/mixed_precision.py in NVIDIA-NeMo/Megatron-Bridge).
  - when: {precision: fp8, zero: {above: 0}}
    defaults: {fp8_weights: true}

warns:
  # training/flex_dispatcher_backend.py
  - when: {experts: true, moe_dispatcher: deepep, generation: [100, 103], domain_gpus: {above: 8}}
    reason: on an NVL72 rack it refuses DeepEP, or falls back to an all-to-all
    remedy: use moe_dispatcher = hybridep
