# One GPU of 16,384 runs at four fifths of its speed. The table of ranks shows who waits for it.
model: llama-3.1-405b
cluster:
  gpu: h200
  nodes: 2048
  network: {kind: roce, nics_per_node: 8, nic_bandwidth: 400 Gb/s}
  faults:
    - {rank: 5000, speed: 0.8}
training: {framework: megatron, seq_len: 8192, global_batch: 2048}
parallel:
  tp: 8
  pp: 16
  virtual_stages: 8
  layers_per_stage: "E|(t|)*126L"  # Megatron's layout string: the embedding and the loss are chunks of their own
  sequence_parallel: true
  zero: 1
