# GPT-3 (arXiv:2005.14165, table 2.1), with dense attention. Where the table's sizes do not multiply
# out (1.3B and 13B), heads are 128 wide.
gpt-3-125m:
  layers: 12
  hidden: 768
  heads: 12
  vocab: 50257
  mlp: gelu
  norm: layernorm
  position: learned
  max_positions: 2048
  bias: true
  tied_embeddings: true
  dropout: true
gpt-3-350m: {base: gpt-3-125m, layers: 24, hidden: 1024, heads: 16}
gpt-3-760m: {base: gpt-3-125m, layers: 24, hidden: 1536, heads: 16}
gpt-3-1.3b: {base: gpt-3-125m, layers: 24, hidden: 2048, heads: 16}
gpt-3-2.7b: {base: gpt-3-125m, layers: 32, hidden: 2560, heads: 32}
gpt-3-6.7b: {base: gpt-3-125m, layers: 32, hidden: 4096, heads: 32}
gpt-3-13b: {base: gpt-3-125m, layers: 40, hidden: 5120, heads: 40}
gpt-3-175b: {base: gpt-3-125m, layers: 96, hidden: 12288, heads: 96}
