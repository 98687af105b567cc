# Tensor, pipeline and data parallelism together. dp is what is left: 64 / (4 * 4) = 4.
model: llama-3.1-70b
cluster: {base: dgx-h100, nodes: 8}
training:
  framework: megatron
  seq_len: 4096
  global_batch: 256
  tokens: 1T  # adds the length of the whole run to the report
parallel:
  tp: 4
  pp: 4
  virtual_stages: 5  # interleaved: 20 chunks of 4 layers
  sequence_parallel: true
  zero: 1  # Megatron's distributed optimizer
  overlap: {grad_reduce: true, param_gather: true, tp: true, pp: true}
