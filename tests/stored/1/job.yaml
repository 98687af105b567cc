format: 1
model:
  base: mixtral-8x7b
  layers: 8
  moe: {experts: 16, top_k: 4}
cluster: {base: cluster.yaml, nodes: 4}
training:
  framework: megatron
  seq_len: 4k
  global_batch: 64
  micro_batch: 2
  precision: fp8
  recompute: full
  recompute_layers: 1
  moe_imbalance: 1.25
  tokens: 10B
parallel:
  tp: 2
  pp: 2
  ep: 4
  virtual_stages: 2
  sequence_parallel: true
  zero: 1
  overlap: {grad_reduce: true, param_gather: true}
run: {node_mtbf: 250 d, storage_bandwidth: 20 GB/s, restart_time: 15 min}
search: {parallel.cp: [1, 2]}
