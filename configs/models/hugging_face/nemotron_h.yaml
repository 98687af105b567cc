# After transformers' NemotronHConfig and the model that it builds.
rules: [nemotron_h]
ignores: [tie_word_embeddings]
shape:
  mlp: squared_relu
  mlp_bias: $mlp_bias
  position: none
defaults:
  vocab_size: 131072
  hidden_size: 4096
  num_attention_heads: 32
  num_key_value_heads: 8
  head_dim: 128
  intermediate_size: 21504
  ssm_state_size: 128
  mamba_num_heads: 128
  mamba_head_dim: 64
  n_groups: 8
  conv_kernel: 4
  use_conv_bias: true
  chunk_size: 128
  n_routed_experts: 8
  n_shared_experts: 1
  moe_intermediate_size: 7688
  moe_shared_expert_intermediate_size: 7688
  num_experts_per_tok: 2
  n_group: 1
  topk_group: 1
  hybrid_override_pattern: ME*-
  layers_follow_pattern: true
