model: llama-3-8b
cluster: {gpu: h100, nodes: 4}
training: {framework: megatron, seq_len: 8192, global_batch: 128}
parallel: {tp: 2, zero: 1}
