# Meta's Llama 3 to 3.3 (arXiv:2407.21783).
llama-3-8b:
  layers: 32
  hidden: 4096
  heads: 32
  kv_heads: 8
  ffn_hidden: 14336
  vocab: 128256
  mlp: swiglu
  norm: rmsnorm
  position: rope
  bias: false
  tied_embeddings: false
llama-3-70b: {base: llama-3-8b, layers: 80, hidden: 8192, heads: 64, ffn_hidden: 28672}
llama-3.1-8b: {base: llama-3-8b}
llama-3.1-70b: {base: llama-3-70b}
llama-3.1-405b: {base: llama-3-8b, layers: 126, hidden: 16384, heads: 128, ffn_hidden: 53248}
llama-3.2-1b: {base: llama-3-8b, layers: 16, hidden: 2048, heads: 32, ffn_hidden: 8192, tied_embeddings: true}
llama-3.2-3b: {base: llama-3-8b, layers: 28, hidden: 3072, heads: 24, ffn_hidden: 8192, tied_embeddings: true}
llama-3.3-70b: {base: llama-3-70b}
