# Two kinds of GPU on an oversubscribed fabric. The slower stage gets fewer layers.
model: llama-2-13b
cluster:
  gpu: h100
  nodes: 4
  mixed:
    - {nodes: 2-3, gpu: a100-sxm-80gb}
  network: {kind: infiniband, nics_per_node: 4, nic_bandwidth: 200 Gb/s, nodes_per_leaf: 2, oversubscription: 2}
training: {framework: megatron, seq_len: 4096, global_batch: 256, attention: flash2}
parallel: {tp: 2, pp: 2, layers_per_stage: [28, 12], sequence_parallel: true, zero: 1}
