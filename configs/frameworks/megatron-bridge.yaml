description: Megatron-Bridge and NeMo, whose recipes run Megatron-Core
aliases: [nemo, bridge]
base: megatron

behaviour:
  builds_mtp_layers: true

variants:
  # Their fp8 recipes set fp8_param_gather (training/mixed_precision.py in NVIDIA-NeMo/Megatron-Bridge).
  - when: {precision: fp8, zero: {above: 0}}
    defaults: {fp8_weights: true}
