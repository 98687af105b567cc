# Fine-tuning on one consumer card: frozen 4-bit weights, and adapters on every matrix.
model: llama-3-8b
cluster: {gpu: rtx-4090}
training:
  framework: transformers
  seq_len: 2048
  grad_accum: 16
  lora: {rank: 16, targets: all, base_dtype: nf4}
  optimizer: adam-8bit
  recompute: full
  samples: 50000
  epochs: 3
