# NVIDIA's Nemotron 3 Super, from its config.json. It was trained with multi-token prediction, which its count of
# parameters leaves out, and so does the preset.
nemotron-3-super-120b-a12b:
  layers: 88
  hidden: 4096
  heads: 32
  kv_heads: 2
  ffn_hidden: 2688
  vocab: 131072
  mlp: squared_relu
  norm: rmsnorm
  position: none
  bias: false
  tied_embeddings: false
  pattern: MEMEMEM*EMEMEMEM*EMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEM*EMEMEMEME
  mamba: {width: 8192, heads: 128, groups: 8, chunk: 128}
  moe: {experts: 512, top_k: 22, ffn_hidden: 2688, shared_ffn_hidden: 5376, latent: 1024}
# From recipes/nemotronh/ in NVIDIA-NeMo/Megatron-Bridge. Lightning, Ultra and the vocabulary are from model_configs/ in
# ai-dynamo/aiconfigurator.
nemotron-3-nano-30b-a3b:
  layers: 52
  hidden: 2688
  heads: 32
  kv_heads: 2
  head_dim: 128
  ffn_hidden: 1856
  vocab: 131072
  mlp: squared_relu
  norm: rmsnorm
  position: none
  bias: false
  tied_embeddings: false
  pattern: "MEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEMEM*EMEMEMEME"
  one_part_layers: true
  mamba: {width: 4096, heads: 64, groups: 8, chunk: 128}
  moe: {experts: 128, top_k: 6, ffn_hidden: 1856, shared_ffn_hidden: 3712}
nemotron-3.5-lightning-30b-a3b: {base: nemotron-3-nano-30b-a3b}
nemotron-3-ultra-550b-a55b:
  base: nemotron-3-super-120b-a12b
  layers: 108
  hidden: 8192
  heads: 64
  ffn_hidden: 5120
  pattern: MEMEMEM*EMEMEM*EMEMEMEM*EMEMEMEM*EMEMEM*EMEMEMEM*EMEMEMEM*EMEMEM*EMEMEMEM*EMEMEMEM*EMEMEM*EMEMEMEM*EMEMEMEME
  mamba: {width: 16384, heads: 256}
  moe: {ffn_hidden: 5120, shared_ffn_hidden: 10240, latent: 2048}
