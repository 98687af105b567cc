# After transformers' LlamaConfig and the model that it builds.
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  mlp_bias: $mlp_bias
defaults:
  vocab_size: 32000
  hidden_size: 4096
  intermediate_size: 11008
  num_hidden_layers: 32
  num_attention_heads: 32
