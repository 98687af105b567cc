# GPT-3 as it was trained before flash attention: score matrices, fp16, and every layer recomputed.
model: gpt-3-175b
cluster: {base: dgx-a100, nodes: 128}
training:
  framework: megatron-legacy
  seq_len: 2048
  global_batch: 1536
  precision: fp16
  recompute: full
parallel: {tp: 8, pp: 16}
