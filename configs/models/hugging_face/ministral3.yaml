# After transformers' Ministral3Config and the model that it builds.
rules: [window]
defaults:
  vocab_size: 131072
  hidden_size: 4096
  intermediate_size: 14336
  num_hidden_layers: 34
  num_attention_heads: 32
  num_key_value_heads: 8
  head_dim: 128
