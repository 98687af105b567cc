# Forward and loss only: no gradients, no optimizer, and nothing kept for a backward.
model: qwen2.5-72b
cluster: {gpu: h100}
training: {framework: megatron, mode: eval, seq_len: 8192, micro_batch: 2, global_batch: 64}
parallel: {tp: 4}
