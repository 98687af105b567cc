# Google's first Gemma, from gemma/config.py in google/gemma_pytorch.
gemma-2b:
  base: llama-3-8b
  layers: 18
  hidden: 2048
  heads: 8
  kv_heads: 1
  head_dim: 256
  ffn_hidden: 16384
  vocab: 256000
  mlp: geglu
  fp32_norm_scale: true
  tied_embeddings: true
gemma-7b: {base: gemma-2b, layers: 28, hidden: 3072, heads: 16, kv_heads: 16, head_dim: 256, ffn_hidden: 24576}
