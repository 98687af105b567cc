# Follows the report on DeepSeek-V3 (arXiv:2412.19437); the trainer itself is not public.
description: DeepSeek's own trainer, with Megatron's costs where its report is silent
base: generic

defaults:
  optimizer_state_dtype: bf16

behaviour:
  fp8_activation_input: true

variants:
  - when: {precision: fp8}
    defaults: {fp8_recipe: blockwise}
