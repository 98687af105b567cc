# After transformers' Mistral3Config and the model that it builds. Its text_config names its own type.
base: mistral
text_type: mistral
ties: by_default
defaults: {vocab_size: 131072, hidden_size: 5120, intermediate_size: 32768, num_hidden_layers: 40, head_dim: 128,
           sliding_window: 0, tie_word_embeddings: true}
vision:
  base: $model_type
  absent: {image_size: 1540, patch_size: 14}
  shape:
    merge: $outer.spatial_merge_size
    projector: [rmsnorm, merge, {unbiased_linear: $hidden_size}, linear, gelu, linear]
    projector_bias: $outer.multimodal_projector_bias
  defaults:
    model_type: pixtral
    outer: {spatial_merge_size: 2, multimodal_projector_bias: false}
