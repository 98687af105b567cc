# After transformers' Qwen3_5TextConfig and the model that it builds.
rules: [gated_delta_net]
shape:
  fp32_norm_scale: true
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm: true
  attention: {gate: true}
defaults:
  vocab_size: 248320
  hidden_size: 4096
  intermediate_size: 12288
  num_hidden_layers: 32
  num_attention_heads: 16
  num_key_value_heads: 4
  head_dim: 256
  linear_conv_kernel_dim: 4
  linear_key_head_dim: 128
  linear_value_head_dim: 128
  linear_num_key_heads: 16
  linear_num_value_heads: 32
  full_attention_interval: 4
ties: if_stated
vision: {base: qwen3_vl_vision, absent: {}, shape: {taps: []}}
