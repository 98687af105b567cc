# After transformers' Llama4TextConfig and the model that it builds.
rules: [llama4]
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  qk_norm_kind: weightless
  qk_norm: $use_qk_norm
defaults:
  vocab_size: 202048
  hidden_size: 5120
  intermediate_size: 8192
  num_hidden_layers: 48
  num_attention_heads: 40
  num_key_value_heads: 8
  head_dim: 128
  intermediate_size_mlp: 16384
  num_local_experts: 16
  num_experts_per_tok: 1
  interleave_moe_layer_step: 1
  use_qk_norm: true
  no_rope_layer_interval: 4
  attention_chunk_size: 8192
ties: as_text
# After Llama4VisionConfig and the model that it builds.
vision:
  absent: {}
  shape:
    layers: $num_hidden_layers
    hidden: $hidden_size
    heads: $num_attention_heads
    ffn_hidden: $intermediate_size
    max_positions: $image_size / $patch_size ^ 2 + 1
    embedding_norm: true
    sizing: covering_tiles
    image_size: $image_size
    max_tiles: 16
    patch_size: $patch_size
    channels: $num_channels
    patch_bias: false
    class_token: true
    merge: 1 / $pixel_shuffle_ratio
    projector:  # each matrix takes its input's width from a key of its own
      - merge
      - resize: $intermediate_size
      - linear: $projector_input_dim
      - gelu
      - resize: $projector_output_dim
      - linear: same
      - gelu
      - resize: $vision_output_dim
      - linear
    projector_bias: false
  defaults:
    num_hidden_layers: 34
    hidden_size: 768
    num_attention_heads: 16
    intermediate_size: 5632
    image_size: 448
    patch_size: 14
    num_channels: 3
    pixel_shuffle_ratio: 0.5
    projector_input_dim: 4096
    projector_output_dim: 4096
    vision_output_dim: 7680
