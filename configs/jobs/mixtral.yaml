# One expert on each GPU of a node. The busiest gets a fifth more tokens than the mean.
model: mixtral-8x7b
cluster: {base: dgx-h100, nodes: 8}
training: {framework: megatron, seq_len: 4096, global_batch: 256, moe_imbalance: 1.2}
parallel: {ep: 8, pp: 4, virtual_stages: 8, zero: 1}
