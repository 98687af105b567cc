# After transformers' GlmConfig and the model that it builds.
shape:
  qkv_bias: $attention_bias
defaults:
  vocab_size: 151552
  hidden_size: 4096
  intermediate_size: 13696
  num_hidden_layers: 40
  num_attention_heads: 32
  num_key_value_heads: 2
  head_dim: 128
  attention_bias: true
