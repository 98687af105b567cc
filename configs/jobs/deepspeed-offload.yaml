# Full fine-tuning with the Hugging Face Trainer. ZeRO 3 shards everything, and the optimizer runs on the host.
model: llama-3-8b
cluster: {gpu: a100-sxm-40gb, gpus: 4, host_memory: 512 GiB}
training:
  framework: transformers
  engine: deepspeed
  seq_len: 4096
  global_batch: 32
  recompute: full
  offload: [optimizer]
parallel: {zero: 3}
