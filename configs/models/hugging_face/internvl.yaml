# After transformers' InternVLConfig and the model that it builds. Its text_config names its own type.
base: qwen2
ties: by_default
defaults: {tie_word_embeddings: true}
vision:
  absent: {}
  shape:
    layers: $num_hidden_layers
    hidden: $hidden_size
    heads: $num_attention_heads
    ffn_hidden: $intermediate_size
    mlp: $hidden_act
    norm: $norm_type
    qkv_bias: $attention_bias
    qk_norm_kind: whole
    qk_norm: $use_qk_norm
    branch_scale: channels
    dropout: $hidden_dropout_prob
    position: none
    max_positions: $image_size / $patch_size ^ 2 + 1 * $use_absolute_position_embeddings
    final_norm: not $use_mean_pooling
    idle_parameters: $use_mask_token * $hidden_size
    sizing: aspect_tiles
    image_size: $image_size
    max_tiles: 12
    patch_size: $patch_size
    channels: $num_channels
    class_token: true
    merge: 1 / $outer.downsample_ratio
    projector: [merge, layernorm, linear, gelu, linear]
  defaults:
    num_hidden_layers: 24
    hidden_size: 1024
    num_attention_heads: 16
    intermediate_size: 4096
    hidden_act: gelu
    norm_type: layer_norm
    attention_bias: false
    use_qk_norm: false
    hidden_dropout_prob: 0
    use_mean_pooling: true
    use_absolute_position_embeddings: true
    use_mask_token: false
    image_size: 448
    patch_size: 14
    num_channels: 3
    outer: {downsample_ratio: 0.5}
