# After transformers' MixtralConfig and the model that it builds.
rules: [window, experts]
defaults:
  vocab_size: 32000
  hidden_size: 4096
  intermediate_size: 14336
  num_hidden_layers: 32
  num_attention_heads: 32
  num_key_value_heads: 8
  num_local_experts: 8
  num_experts_per_tok: 2
