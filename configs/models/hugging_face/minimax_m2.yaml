# After transformers' MiniMaxM2Config and the model that it builds.
rules: [experts]
shape:
  qk_norm_kind: whole
defaults:
  vocab_size: 200064
  hidden_size: 3072
  intermediate_size: 1536
  num_hidden_layers: 62
  num_attention_heads: 48
  num_key_value_heads: 8
  head_dim: 128
  num_local_experts: 256
  num_experts_per_tok: 8
