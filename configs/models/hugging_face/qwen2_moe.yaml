# After transformers' Qwen2MoeConfig and the model that it builds.
rules: [qwen2_moe_window, qwen2_experts]
shape:
  qkv_bias: $qkv_bias
defaults:
  vocab_size: 151936
  hidden_size: 2048
  intermediate_size: 5632
  num_hidden_layers: 24
  num_attention_heads: 16
  num_key_value_heads: 16
  sliding_window: 4096
  max_window_layers: 28
  qkv_bias: true
  num_experts: 60
  num_experts_per_tok: 4
  moe_intermediate_size: 1408
  shared_expert_intermediate_size: 5632
  decoder_sparse_step: 1
