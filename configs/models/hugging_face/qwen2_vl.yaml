# After transformers' Qwen2VLTextConfig and the model that it builds.
base: qwen2
ignores: [head_dim]
defaults:
  vocab_size: 152064
  hidden_size: 8192
  intermediate_size: 29568
  num_hidden_layers: 80
  num_attention_heads: 64
  num_key_value_heads: 8
  max_window_layers: 80
