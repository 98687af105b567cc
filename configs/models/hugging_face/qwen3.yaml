# After transformers' Qwen3Config and the model that it builds.
rules: [qwen_window]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm: true
defaults:
  vocab_size: 151936
  hidden_size: 4096
  intermediate_size: 22016
  num_hidden_layers: 32
  num_attention_heads: 32
  num_key_value_heads: 32
  sliding_window: 4096
  max_window_layers: 28
  head_dim: 128
