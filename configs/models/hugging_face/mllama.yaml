# After transformers' MllamaConfig and the model that it builds. Gradient checkpointing passes over its tower's layers.
base: mllama_text_model
ties: as_text
vision:
  absent: {}
  shape:
    layers: $num_hidden_layers
    gated_layers: $num_global_layers
    hidden: $hidden_size
    heads: $attention_heads|$num_attention_heads
    ffn_hidden: $intermediate_size
    mlp: $hidden_act
    bias: false
    mlp_bias: true
    position: learned
    max_positions: $image_size / $patch_size ^ 2 + 1
    embedding_norm: true
    recomputable: false
    idle_parameters: 3  # the gates of its three position embeddings
    sizing: padded_tiles
    image_size: $image_size
    max_tiles: $max_num_tiles
    tile_layouts: $supported_aspect_ratios.count + 1
    patch_size: $patch_size
    channels: $num_channels
    patch_bias: false
    class_token: true
    feature_layers: $vision_output_dim / $hidden_size
    projector: [linear]
  defaults:
    num_hidden_layers: 32
    num_global_layers: 8
    hidden_size: 1280
    num_attention_heads: 16
    intermediate_size: 5120
    hidden_act: gelu
    image_size: 448
    max_num_tiles: 4
    supported_aspect_ratios: [[1, 1], [1, 2], [1, 3], [1, 4], [2, 1], [2, 2], [3, 1], [4, 1]]
    patch_size: 14
    num_channels: 3
    vision_output_dim: 7680
