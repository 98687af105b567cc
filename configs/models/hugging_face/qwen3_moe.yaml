# After transformers' Qwen3MoeConfig and the model that it builds.
rules: [switched_window, qwen3_experts]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm: true
defaults:
  vocab_size: 151936
  hidden_size: 2048
  intermediate_size: 6144
  num_hidden_layers: 24
  num_attention_heads: 32
  num_key_value_heads: 4
  sliding_window: 4096
  num_experts: 128
  num_experts_per_tok: 8
  moe_intermediate_size: 768
  decoder_sparse_step: 1
