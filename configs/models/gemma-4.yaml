# Google's Gemma 4, from gemma/gm/nn/gemma4/_gemma4.py in google-deepmind/gemma.
gemma-4-31b:
  base: gemma-3-1b
  layers: 60
  hidden: 5376
  heads: 32
  kv_heads: 16
  ffn_hidden: 21504
  sliding_window: 1024
  logit_soft_cap: true
  attention: {value_norm: true, full_head_dim: 512, full_kv_heads: 4, full_keys_are_values: true}
  vision:
    layers: 27
    hidden: 1152
    heads: 16
    ffn_hidden: 4304
    mlp: geglu
    norm: rmsnorm
    max_positions: 20480
    bias: false
    qk_norm: true
    layer_norms: 4
    final_norm: false
    attention: {value_norm: true}
    fp32_norm_scale: true
    sizing: budget
    patch_size: 16
    patch_bias: false
    merge: 3
    tokens: 280
    projector: [pool, weightless_rmsnorm, linear]
    projector_bias: false
gemma-4-26b-a4b:
  base: gemma-4-31b
  layers: 30
  hidden: 2816
  heads: 16
  kv_heads: 8
  ffn_hidden: 2112
  attention: {full_kv_heads: 2}
  moe: {experts: 128, top_k: 8, ffn_hidden: 704, beside_mlp: true}
# Its towers are transformers' Gemma4VisionConfig and Gemma4AudioConfig.
gemma-4-e2b:
  base: gemma-4-31b
  layers: 35
  hidden: 1536
  heads: 8
  kv_heads: 1
  ffn_hidden: 6144
  sliding_window: 512
  full_attention_every: 5
  attention: {full_kv_heads: 0, full_keys_are_values: false}
  shared_kv: {layers: 20, ffn_hidden: 12288}
  layer_inputs: {width: 256, vocab: 262144}
  vision: {layers: 16, hidden: 768, heads: 12, kv_heads: 12, head_dim: 64, ffn_hidden: 3072, clipped_linears: true}
  audio:
    layers: 12
    hidden: 1024
    heads: 8
    norm: rmsnorm
    bias: false
    sliding_window: 24
    clipped_linears: true
    fp32_norm_scale: true
    first_channels: 128
    second_channels: 32
    conv_kernel: 5
    attention_chunk: 12
    projector: [{biased_linear: 1536}, weightless_rmsnorm, linear]
    projector_bias: false
gemma-4-e4b:
  base: gemma-4-e2b
  layers: 42
  hidden: 2560
  kv_heads: 2
  ffn_hidden: 10240
  full_attention_every: 6
  shared_kv: {layers: 18, ffn_hidden: 0}
