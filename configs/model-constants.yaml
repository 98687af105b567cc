# What an export must pass on and a step's cost does not depend on; docs/export.md explains the names. The first entry that fits counts.

# What a family's code fixes, by model_type, after src/megatron/bridge/models/ in NVIDIA-NeMo/Megatron-Bridge 0.6.
families:
  - for: [deepseek_v3, deepseek_v32, kimi_k2, glm4_moe, glm4_moe_lite, glm4v_moe*, glm_moe_dsa, minimax_m2, nemotron_h]
    constants: {router_score: sigmoid, router_expert_bias: true, router_balancing: seq_aux_loss}
  - {for: [deepseek_v2], constants: {router_score: softmax, router_normalizes: false, router_balancing: seq_aux_loss}}
  - {for: [mixtral, qwen2_moe, qwen3_moe, qwen3_vl_moe*, olmoe], constants: {router_score: softmax}}
  - {for: [qwen3_next, qwen3_5_moe*], constants: {router_score: softmax, norm_from_zero: true}}
  - {for: [qwen3_5*, gemma, gemma2, gemma3*, nemotron], constants: {norm_from_zero: true}}
  - {for: [gpt_oss], constants: {router_score: softmax, router_balancing: none, activation_limit: 7, activation_offset: 1}}

presets:
  # From litgpt/config.py in Lightning-AI/litgpt.
  - for: [llama-2-*, tinyllama-1.1b, mistral-7b, phi-3-mini, phi-3-mini-4k, qwen2.5-math-72b]
    constants: {norm_epsilon: 1e-5, rope_base: 10000}
  - {for: [llama-3-*, phi-4-reasoning], constants: {norm_epsilon: 1e-5, rope_base: 500000}}
  - for: [llama-3.1-*, llama-3.3-*, deepseek-r1-distill-llama-*]
    constants: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 8}
  - {for: [llama-3.2-*], constants: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 32}}
  - {for: [phi-4], constants: {norm_epsilon: 1e-5, rope_base: 250000}}
  - {for: [smollm2-135m, smollm2-360m], constants: {norm_epsilon: 1e-5, rope_base: 100000}}
  - {for: [smollm2-1.7b], constants: {norm_epsilon: 1e-5, rope_base: 130000}}
  - {for: [qwen2.5-math-*], constants: {norm_epsilon: 1e-6, rope_base: 10000}}
  - for: [mistral-*, qwen2.5-14b, qwen2.5-32b, qwen2.5-72b, qwen2.5-coder-14b, qwen2.5-coder-32b, qwq-32b]
    constants: {norm_epsilon: 1e-5, rope_base: 1000000}
  - for: [qwen2.5-*, qwen3-0.6b, qwen3-1.7b, qwen3-4b, qwen3-8b, qwen3-14b, qwen3-32b]
    constants: {norm_epsilon: 1e-6, rope_base: 1000000}

  # From each model's config.json, with its family's constants.
  - {for: [gpt-2*], constants: {norm_epsilon: 1e-5}}
  - {for: [mixtral-8x7b], constants: {norm_epsilon: 1e-5, rope_base: 1000000, router_score: softmax, router_loss_weight: 0.02}}
  - {for: [mixtral-8x22b], constants: {norm_epsilon: 1e-5, rope_base: 1000000, router_score: softmax, router_loss_weight: 0.001}}
  - for: [qwen3-30b-a3b, qwen3-235b-a22b]
    constants: {norm_epsilon: 1e-6, rope_base: 1000000, router_score: softmax, router_loss_weight: 0.001}
  - for: [qwen3-next-80b-a3b, qwen3.5-35b-a3b, qwen3.5-122b-a10b, qwen3.5-397b-a17b, qwen3.6-35b-a3b]
    constants: {norm_epsilon: 1e-6, norm_from_zero: true, rope_base: 10000000, rope_share: 0.25, router_score: softmax,
                router_loss_weight: 0.001}
  - for: [qwen3.5-27b, qwen3.6-27b]
    constants: {norm_epsilon: 1e-6, norm_from_zero: true, rope_base: 10000000, rope_share: 0.25}
  - {for: [qwen3-vl-30b-a3b, qwen3-vl-235b-a22b], constants: {norm_epsilon: 1e-6, rope_base: 5000000, router_score: softmax}}
  - {for: [qwen3-vl-2b, qwen3-vl-4b, qwen3-vl-32b], constants: {norm_epsilon: 1e-6, rope_base: 5000000}}
  - for: [qwen1.5-moe-a2.7b]
    constants: {norm_epsilon: 1e-6, rope_base: 1000000, router_score: softmax, router_normalizes: false, router_loss_weight: 0.001}
  - {for: [codellama-*], constants: {norm_epsilon: 1e-5, rope_base: 1000000}}
  - for: [moonlight-16b-a3b]
    constants: {norm_epsilon: 1e-5, rope_base: 50000, router_score: sigmoid, router_scale: 2.446, router_expert_bias: true}
  - for: [glm-5.2]
    constants: {norm_epsilon: 1e-5, rope_base: 8000000, router_score: sigmoid, router_scale: 2.5, router_expert_bias: true}
  - for: [gpt-oss-*]
    constants: {norm_epsilon: 1e-5, activation_limit: 7, activation_offset: 1, rope_base: 150000, rope_scaling: yarn,
                rope_factor: 32, rope_original_length: 4096, rope_truncates: false, router_score: softmax, router_balancing: none}
  - for: [deepseek-v2-lite]
    constants: {norm_epsilon: 1e-6, rope_base: 10000, rope_scaling: yarn, rope_factor: 40, rope_mscale: 0.707,
                rope_mscale_all_dim: 0.707, router_score: softmax, router_normalizes: false, router_balancing: seq_aux_loss,
                router_loss_weight: 0.001}
  - for: [glm-5, glm-5.1]
    constants: {norm_epsilon: 1e-5, rope_base: 1000000, router_score: sigmoid, router_scale: 2.5, router_expert_bias: true}
  - for: [nemotron-3-nano-30b-a3b, nemotron-3.5-lightning-30b-a3b]
    constants: {norm_epsilon: 1e-5, router_score: sigmoid, router_scale: 2.5, router_expert_bias: true}
  - for: [nemotron-3-super-120b-a12b, nemotron-3-ultra-550b-a55b]
    constants: {norm_epsilon: 1e-5, router_score: sigmoid, router_scale: 5, router_expert_bias: true}
  - for: [minimax-m2.5]
    constants: {norm_epsilon: 1e-6, rope_base: 5000000, rope_share: 0.5, router_score: sigmoid, router_expert_bias: true}

  # From src/megatron/bridge/models/ in NVIDIA-NeMo/Megatron-Bridge 0.2.2.
  - for: [deepseek-v2]
    constants: {norm_epsilon: 1e-6, rope_base: 10000, rope_scaling: yarn, rope_factor: 40, rope_mscale: 0.707,
                rope_mscale_all_dim: 0.707, router_score: softmax, router_normalizes: false, router_scale: 16,
                router_balancing: seq_aux_loss, router_loss_weight: 0.001}
  - for: [deepseek-v3*, deepseek-r1]
    constants: {norm_epsilon: 1e-6, rope_base: 10000, rope_scaling: yarn, rope_factor: 40, rope_mscale: 1, rope_mscale_all_dim: 1,
                router_score: sigmoid, router_scale: 2.5, router_expert_bias: true, router_balancing: seq_aux_loss,
                router_loss_weight: 0.0001}
  - for: [glm-4.5]
    constants: {norm_epsilon: 1e-5, rope_base: 1000000, rope_share: 0.5, router_score: sigmoid, router_scale: 2.5,
                router_expert_bias: true, router_loss_weight: 0.001}
  - for: [glm-4.5-air]
    constants: {norm_epsilon: 1e-5, rope_base: 1000000, rope_share: 0.5, router_score: sigmoid, router_expert_bias: true,
                router_loss_weight: 0.001}

# The model_type of each preset in Transformers. The first that fits counts.
types:
  llava: [llava-*]
  mllama: [llama-3.2-11b-vision, llama-3.2-90b-vision]
  llama4: [llama-4-*]
  llama: [llama-*, codellama-*, tinyllama-*, smollm2-*, deepseek-r1-distill-llama-*]
  smollm3: [smollm3-*]
  mistral: [mistral-*]
  mixtral: [mixtral-*]
  mistral3: [ministral-3-*, devstral-*]
  qwen2_moe: [qwen1.5-moe-*]
  qwen2_vl: [qwen2-vl-*]
  qwen2_5_vl: [qwen2.5-vl-*]
  qwen2: [qwen2*, qwq-*, deepseek-r1-distill-qwen-*]
  qwen3_vl_moe: [qwen3-vl-30b-a3b, qwen3-vl-235b-a22b]
  qwen3_vl: [qwen3-vl-*]
  qwen3_next: [qwen3-next-*]
  qwen3_moe: [qwen3-30b-a3b, qwen3-235b-a22b, qwen3-coder-*]
  qwen3: [qwen3-*]
  qwen3_5_moe: [qwen3.5-35b-a3b, qwen3.5-122b-a10b, qwen3.5-397b-a17b, qwen3.6-35b-a3b]
  qwen3_5: [qwen3.5-*, qwen3.6-*]
  gemma2: [gemma-2-*]
  gemma3: [gemma-3-*]
  gemma4: [gemma-4-*]
  gemma: [gemma-*]
  deepseek_v2: [deepseek-v2*]
  deepseek_v32: [deepseek-v3.2]
  deepseek_v4: [deepseek-v4-*]
  deepseek_v3: [deepseek-*, moonlight-*]
  kimi_linear: [kimi-linear-*]
  kimi_k25: [kimi-k2.*]
  kimi_k2: [kimi-k2]
  glm4_moe: [glm-4.5*]
  glm4_moe_lite: [glm-4.7-flash]
  glm_moe_dsa: [glm-5*]
  gpt2: [gpt-2*]
  gpt_oss: [gpt-oss-*]
  granitemoehybrid: [granite-4.0-h-*]
  mimo_v2_flash: [mimo-*]
  minimax_m2: [minimax-m2*]
  minimax_m3_vl: [minimax-m3]
  nemotron_h: [nemotron-3*]
  olmo2: [olmo-2-*]
  olmo3: [olmo-3*]
  phi3: [phi-*]

# The types whose loss Liger's switch fuses (MODEL_TYPE_TO_APPLY_LIGER_FN in transformers/monkey_patch.py of linkedin/Liger-Kernel,
# August 2026). It leaves any other model as it is, and Granite's loss too.
liger: [llama*, mllama*, llava, internvl, mistral, ministral, mixtral, gemma, gemma2, gemma3*, gemma4, gemma4_text, qwen2, qwen2_vl*,
        qwen2_5_vl*, qwen3*, glm4, glm4v*, gpt_oss, deepseek_v4, nemotron, olmo2, olmo3, smollm3, phi3, falcon_h1,
        hunyuan_v1*, exaone4]

# The max_position_embeddings of each model's config.json, or of a sibling's. An inference engine wants room for it. From copies of
# the files, and from litgpt/config.py, model_preset.py in mlc-ai/mlc-llm and model_configs/ in ai-dynamo/aiconfigurator.
# A preset has its base model's. A repository that shares a preset's shape and has another context is listed by its own name.
contexts:
  - {for: [gpt-2*], constants: {context: 1024}}
  - {for: [gpt-3-*, tinyllama-1.1b], constants: {context: 2048}}
  - for: [llama-2-*, llava-1.5-7b, olmo-2-*, phi-3-mini, phi-3-medium, phi-3-mini-4k*, phi-3-medium-4k*, qwen2.5-math-*]
    constants: {context: 4096}
  - {for: [llama-3-*, gemma-2b, gemma-7b, gemma-2-*, smollm2-*, qwen1.5-moe-a2.7b], constants: {context: 8192}}
  - {for: [codellama-*, phi-4], constants: {context: 16384}}
  - for: [qwen2.5-0.5b, qwen2.5-3b, qwen2.5-coder-*, qwen2-vl-*, mistral-7b*, mixtral-8x7b, gemma-3-1b, phi-4-reasoning,
      qwen2.5-1.5b-instruct, qwen2.5-7b-instruct, qwen2.5-14b-instruct, qwen2.5-32b-instruct, qwen2.5-72b-instruct,
      qwen2-0.5b-instruct, qwen2-1.5b-instruct, qwen2-7b-instruct, qwen2-72b-instruct]
    constants: {context: 32768}
  - for: [qwen3-0.6b, qwen3-1.7b, qwen3-4b, qwen3-8b, qwen3-14b, qwen3-32b, qwen3-30b-a3b, qwen3-235b-a22b]
    constants: {context: 40960}
  - {for: [mixtral-8x22b, olmo-3.1-32b], constants: {context: 65536}}
  - {for: [qwen2.5-vl-*], constants: {context: 128000}}
  - for: [qwen2.5-1.5b, qwen2.5-7b, qwen2.5-14b, qwen2.5-32b, qwen2.5-72b, qwen2-0.5b, qwen2-1.5b, qwen2-7b, qwen2-72b, qwq-32b,
      llama-3.1-*, llama-3.2-*, llama-3.3-*, deepseek-r1-distill-*, gpt-oss-*, glm-4.5*, mistral-nemo*, kimi-k2,
      gemma-3-4b, gemma-3-12b, gemma-3-27b, gemma-4-e2b, gemma-4-e4b, phi-3-mini-128k, phi-3-medium-128k, phi-3.5-mini]
    constants: {context: 131072}
  - {for: [deepseek-v2*, deepseek-v3*, deepseek-r1], constants: {context: 163840}}
  - {for: [minimax-m2.5], constants: {context: 196608}}
  - {for: [glm-5, glm-5.1, glm-4.7-flash], constants: {context: 202752}}
  - {for: [minimax-m2.7], constants: {context: 204800}}
  - for: [qwen3-vl-*, qwen3-next-*, qwen3-coder-*, qwen3.5-*, qwen3.6-*, nemotron-3*, gemma-4-31b, gemma-4-26b-a4b, kimi-k2.*,
      mimo-v2-flash, ministral-3-3b, qwen3-4b-instruct-2507, qwen3-4b-thinking-2507, qwen3-30b-a3b-instruct-2507,
      qwen3-30b-a3b-thinking-2507, qwen3-235b-a22b-instruct-2507, qwen3-235b-a22b-thinking-2507]
    constants: {context: 262144}
  - {for: [devstral-small-2-24b], constants: {context: 393216}}
  - {for: [deepseek-v4-*, glm-5.2, minimax-m3, llama-4-maverick*], constants: {context: 1048576}}
  - {for: [llama-4-scout*], constants: {context: 10485760}}
