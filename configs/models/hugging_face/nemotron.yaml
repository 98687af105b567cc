# After transformers' NemotronConfig and the model that it builds.
rules: [gpt]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  mlp_bias: $mlp_bias
defaults:
  vocab_size: 256000
  hidden_size: 6144
  intermediate_size: 24576
  num_hidden_layers: 32
  num_attention_heads: 48
  hidden_act: relu2
