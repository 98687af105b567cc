# DeepSeek-V3 as its report describes it (arXiv:2412.19437): 16 stages under DualPipe, 64-way experts, fp8.
# The report gives no split of the layers; this one leaves room for the embedding and the heads.
model: {base: deepseek-v3, mtp_layers: 1}
cluster:
  gpu: h800
  nodes: 256
  network: {kind: infiniband, nics_per_node: 8, nic_bandwidth: 400 Gb/s}
training:
  framework: deepseek
  seq_len: 4096
  global_batch: 15360
  precision: fp8
  fp8_recipe: blockwise
  optimizer_state_dtype: bf16
  recompute_modules: [norm, mla_up, moe_act]
  tokens: 14.8T
parallel:
  pp: 16
  ep: 64
  zero: 1
  schedule: dualpipe
  layers_per_stage: [3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 2]
  moe_dispatcher: deepep
  moe_dispatch_dtype: fp8
