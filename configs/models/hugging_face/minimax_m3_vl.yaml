# After transformers' MiniMaxM3VLTextConfig and the model that it builds.
rules: [minimax_m3]
shape:
  qk_norm: true
defaults:
  vocab_size: 200064
  hidden_size: 6144
  intermediate_size: 3072
  num_hidden_layers: 60
  num_attention_heads: 64
  num_key_value_heads: 4
  head_dim: 128
  num_experts_per_tok: 4
  num_local_experts: 128
  dense_intermediate_size: 12288
  shared_intermediate_size: 3072
  index_n_heads: 4
  index_head_dim: 128
  index_block_size: 128
  index_topk_blocks: 16
ties: either
# After MiniMaxM3VLVisionConfig, its model and its processor.
vision:
  absent: {}
  shape:
    layers: $num_hidden_layers
    hidden: $hidden_size
    heads: $num_attention_heads
    ffn_hidden: $intermediate_size
    mlp: $hidden_act
    embedding_norm: true
    final_norm: false
    patch_size: $patch_size
    channels: $num_channels * $temporal_patch_size
    patch_bias: false
    merge: $spatial_merge_size
    min_pixels: 3136
    max_pixels: 451584
    projector:
      [{linear: $outer.projector_hidden_size}, gelu, linear, merge, {resize: $outer.merged_hidden_size},
       {linear: $outer.projector_hidden_size}, gelu, linear]
  defaults:
    num_hidden_layers: 32
    hidden_size: 1280
    num_attention_heads: 16
    intermediate_size: 5120
    hidden_act: gelu
    patch_size: 14
    num_channels: 3
    temporal_patch_size: 2
    spatial_merge_size: 2
    outer: {projector_hidden_size: 6144, merged_hidden_size: same}
