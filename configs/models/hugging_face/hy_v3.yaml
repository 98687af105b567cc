# After transformers' HYV3Config and the model that it builds.
rules: [deepseek_experts, mlp_layer_types, hy_v3]
ignores: [first_k_dense_replace]
refuses: [mlp_bias]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm: true
defaults:
  vocab_size: 120832
  hidden_size: 4096
  intermediate_size: 13312
  num_hidden_layers: 80
  num_attention_heads: 64
  num_key_value_heads: 8
  head_dim: 128
  num_experts: 192
  num_experts_per_tok: 8
  num_shared_experts: 1
  moe_intermediate_size: 1536
  first_k_dense_replace: 1
