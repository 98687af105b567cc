# After transformers' Starcoder2Config and the model that it builds.
rules: [gpt, window]
shape:
  bias: $use_bias
defaults:
  vocab_size: 49152
  hidden_size: 3072
  intermediate_size: 12288
  num_hidden_layers: 30
  num_attention_heads: 24
  num_key_value_heads: 2
  tie_word_embeddings: true
  use_bias: true
