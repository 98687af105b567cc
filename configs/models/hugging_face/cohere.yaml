# After transformers' CohereConfig and the model that it builds.
shape:
  qkv_bias: $attention_bias
  attention_out_bias: $attention_bias
  norm: layernorm
  norm_bias: false
  parallel_block: true
  layer_norms: 1
  qk_norm_kind: whole
  qk_norm: $use_qk_norm
defaults:
  vocab_size: 256000
  hidden_size: 8192
  intermediate_size: 22528
  num_hidden_layers: 40
  num_attention_heads: 64
  tie_word_embeddings: true
