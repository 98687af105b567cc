# Meta's Llama 2 (arXiv:2307.09288).
llama-2-7b:
  layers: 32
  hidden: 4096
  heads: 32
  ffn_hidden: 11008
  vocab: 32000
  mlp: swiglu
  norm: rmsnorm
  position: rope
  bias: false
  tied_embeddings: false
llama-2-13b: {base: llama-2-7b, layers: 40, hidden: 5120, heads: 40, ffn_hidden: 13824}
llama-2-70b: {base: llama-2-7b, layers: 80, hidden: 8192, heads: 64, kv_heads: 8, ffn_hidden: 28672}
