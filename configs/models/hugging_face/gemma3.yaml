# After transformers' Gemma3TextConfig and the model that it builds.
rules: [gemma3_window]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  mlp: geglu
  fp32_norm_scale: true
  bidirectional: $use_bidirectional_attention
  layer_norms: 4
  logit_soft_cap: $final_logit_softcapping
  qk_norm: true
defaults:
  vocab_size: 262208
  hidden_size: 2304
  intermediate_size: 9216
  num_hidden_layers: 26
  num_attention_heads: 8
  num_key_value_heads: 4
  tie_word_embeddings: true
  head_dim: 256
  sliding_window: 4096
  sliding_window_pattern: 6
ties: by_default
# After Gemma3Config and its projector. Pan-and-scan is off, as in the processor.
vision:
  base: siglip_vision_model
  absent: {}
  shape:
    tokens: $outer.mm_tokens_per_image
    projector: [pool, rmsnorm, linear]
    projector_bias: false
  defaults:
    outer: {mm_tokens_per_image: 256}
