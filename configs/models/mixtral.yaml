# Mistral's mixtures of experts (arXiv:2401.04088).
mixtral-8x7b:
  layers: 32
  hidden: 4096
  heads: 32
  kv_heads: 8
  ffn_hidden: 14336
  vocab: 32000
  mlp: swiglu
  norm: rmsnorm
  position: rope
  bias: false
  tied_embeddings: false
  moe: {experts: 8, top_k: 2}
mixtral-8x22b: {base: mixtral-8x7b, layers: 56, hidden: 6144, heads: 48, ffn_hidden: 16384}
