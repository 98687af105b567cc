# After transformers' OPTConfig and the model that it builds.
rules: [opt]
ignores: [num_key_value_heads, head_dim, intermediate_size]
defaults:
  vocab_size: 50272
  hidden_size: 768
  num_hidden_layers: 12
  num_attention_heads: 12
  tie_word_embeddings: true
  ffn_dim: 3072
  max_position_embeddings: 2048
  activation_function: relu
  do_layer_norm_before: true
  enable_bias: true
  dropout: 0.1
