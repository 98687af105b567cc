# After transformers' OlmoeConfig and the model that it builds.
rules: [experts]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm_kind: whole
defaults:
  vocab_size: 50304
  hidden_size: 2048
  intermediate_size: 2048
  num_hidden_layers: 16
  num_attention_heads: 16
  num_experts: 64
  num_experts_per_tok: 8
