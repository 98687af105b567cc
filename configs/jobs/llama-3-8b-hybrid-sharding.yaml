# FSDP inside each node and replicas across nodes, so that only gradient shards cross a slow network.
model: llama-3-8b
cluster:
  gpu: h100
  nodes: 4
  network: {kind: ethernet, nics_per_node: 1, nic_bandwidth: 100 Gb/s}
training:
  framework: torchtitan
  seq_len: 8192
  global_batch: 128
  precision: fp8
  compile: true
  recompute: op  # torchtitan calls this selective
parallel: {zero: 3, shard_group: 8}
