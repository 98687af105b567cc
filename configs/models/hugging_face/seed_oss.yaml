# After transformers' SeedOssConfig and the model that it builds.
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_out_bias
  mlp_bias: $mlp_bias
defaults:
  vocab_size: 155136
  hidden_size: 4096
  intermediate_size: 27648
  num_hidden_layers: 64
  num_attention_heads: 80
  num_key_value_heads: 8
  head_dim: 128
  attention_bias: true
  attention_dropout: 0.1
  residual_dropout: 0.1
