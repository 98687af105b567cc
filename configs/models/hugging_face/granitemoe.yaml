# After transformers' GraniteMoeConfig and the model that it builds.
rules: [experts]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
defaults:
  vocab_size: 32000
  hidden_size: 4096
  intermediate_size: 11008
  num_hidden_layers: 32
  num_attention_heads: 32
  num_local_experts: 8
  num_experts_per_tok: 2
