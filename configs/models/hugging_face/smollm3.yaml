# After transformers' SmolLM3Config and the model that it builds.
rules: [switched_window]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  mlp_bias: $mlp_bias
defaults:
  vocab_size: 128256
  hidden_size: 2048
  intermediate_size: 11008
  num_hidden_layers: 36
  num_attention_heads: 16
  num_key_value_heads: 4
  tie_word_embeddings: true
