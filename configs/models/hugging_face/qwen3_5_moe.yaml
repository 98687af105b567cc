# After transformers' Qwen3_5MoeTextConfig and the model that it builds.
rules: [gated_delta_net, qwen2_experts]
ignores: [decoder_sparse_step, mlp_only_layers]
shape:
  fp32_norm_scale: true
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm: true
  attention: {gate: true}
defaults:
  vocab_size: 248320
  hidden_size: 2048
  num_hidden_layers: 40
  num_attention_heads: 16
  num_key_value_heads: 2
  head_dim: 256
  linear_conv_kernel_dim: 4
  linear_key_head_dim: 128
  linear_value_head_dim: 128
  linear_num_key_heads: 16
  linear_num_value_heads: 32
  moe_intermediate_size: 512
  shared_expert_intermediate_size: 512
  num_experts_per_tok: 8
  num_experts: 256
  full_attention_interval: 4
  decoder_sparse_step: 1
ties: if_stated
vision: {base: qwen3_vl_vision, absent: {}, shape: {taps: []}}
