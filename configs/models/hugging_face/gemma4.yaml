# After transformers' Gemma4TextConfig and the model that it builds.
rules: [gemma4]
ties: by_default
shape:
  fp32_norm_scale: true
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  mlp: geglu
  layer_norms: 4
  logit_soft_cap: $final_logit_softcapping
  qk_norm: true
defaults:
  vocab_size: 262144
  hidden_size: 2304
  intermediate_size: 9216
  num_hidden_layers: 30
  num_attention_heads: 8
  num_key_value_heads: 4
  head_dim: 256
  tie_word_embeddings: true
  sliding_window: 512
  vocab_size_per_layer_input: 262144
  hidden_size_per_layer_input: 256
  global_head_dim: 512
# After Gemma4VisionConfig, Gemma4AudioConfig and the models that they build.
vision:
  shape:
    layers: $num_hidden_layers
    hidden: $hidden_size
    heads: $num_attention_heads
    kv_heads: $num_key_value_heads
    head_dim: $head_dim
    ffn_hidden: $intermediate_size
    mlp: geglu
    norm: rmsnorm
    fp32_norm_scale: true
    bias: false
    layer_norms: 4
    qk_norm: true
    attention: {value_norm: true}
    final_norm: false
    clipped_linears: $use_clipped_linears
    max_positions: $position_embedding_size * 2
    sizing: budget
    tokens: $outer.vision_soft_tokens_per_image
    patch_size: $patch_size
    patch_bias: false
    merge: $pooling_kernel_size
    projector: [pool, weightless_rmsnorm, linear]
    projector_bias: false
  defaults:
    num_hidden_layers: 16
    hidden_size: 768
    num_attention_heads: 12
    num_key_value_heads: 12
    head_dim: 64
    intermediate_size: 3072
    use_clipped_linears: false
    position_embedding_size: 10240
    patch_size: 16
    pooling_kernel_size: 3
    outer: {vision_soft_tokens_per_image: 280}
audio:
  shape:
    layers: $num_hidden_layers
    hidden: $hidden_size
    heads: $num_attention_heads
    norm: rmsnorm
    fp32_norm_scale: true
    bias: false
    clipped_linears: $use_clipped_linears
    first_channels: $subsampling_conv_channels.0
    second_channels: $subsampling_conv_channels.1
    conv_kernel: $conv_kernel_size
    attention_chunk: $attention_chunk_size
    sliding_window: $attention_chunk_size + $attention_context_left + $attention_context_right - 1
    projector: [{biased_linear: $output_proj_dims}, weightless_rmsnorm, linear]
    projector_bias: false
  defaults:
    num_hidden_layers: 12
    hidden_size: 1024
    num_attention_heads: 8
    use_clipped_linears: true
    subsampling_conv_channels: [128, 32]
    conv_kernel_size: 5
    attention_chunk_size: 12
    attention_context_left: 13
    attention_context_right: 0
    output_proj_dims: 1536
