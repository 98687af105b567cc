# After transformers' Llama4TextConfig and the model that it builds.
rules: [llama4]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm_kind: weightless
  qk_norm: $use_qk_norm
defaults:
  vocab_size: 202048
  hidden_size: 5120
  intermediate_size: 8192
  num_hidden_layers: 48
  num_attention_heads: 40
  num_key_value_heads: 8
  head_dim: 128
  intermediate_size_mlp: 16384
  num_local_experts: 16
  num_experts_per_tok: 1
  interleave_moe_layer_step: 1
  use_qk_norm: true
  no_rope_layer_interval: 4
  attention_chunk_size: 8192
