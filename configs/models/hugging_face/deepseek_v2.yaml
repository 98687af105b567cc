# After transformers' DeepseekV2Config and the model that it builds.
rules: [deepseek_experts, latent_attention]
refuses: [mlp_bias]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
defaults:
  vocab_size: 102400
  hidden_size: 4096
  intermediate_size: 11008
  num_hidden_layers: 32
  num_attention_heads: 32
  kv_lora_rank: 512
  q_lora_rank: 1536
  qk_nope_head_dim: 128
  qk_rope_head_dim: 64
  v_head_dim: 128
  n_routed_experts: 64
  n_shared_experts: 2
  moe_intermediate_size: 1407
  topk_method: greedy
