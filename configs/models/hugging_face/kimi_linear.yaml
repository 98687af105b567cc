# After transformers' KimiLinearConfig and the model that it builds.
rules: [deepseek_experts, mlp_layer_types, latent_attention, kimi_delta_attention]
ignores: [tie_word_embeddings]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  position: none
defaults:
  vocab_size: 163840
  hidden_size: 2304
  intermediate_size: 9216
  moe_intermediate_size: 1024
  num_hidden_layers: 27
  num_attention_heads: 32
  num_key_value_heads: 32
  n_shared_experts: 1
  kv_lora_rank: 512
  qk_rope_head_dim: 64
  v_head_dim: 128
  qk_nope_head_dim: 128
  n_group: 1
  topk_group: 1
  num_experts_per_tok: 8
  num_local_experts: 256
  linear_head_dim: 128
  linear_num_heads: 32
  linear_conv_kernel_dim: 4
  first_k_dense_replace: 1
