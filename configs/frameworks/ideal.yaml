# Matmuls and attention at the dense peak, collectives at nominal bandwidth, and nothing else.
description: No overheads and no launch rules, for teaching and exact tests
measured: true  # it is exact by definition

defaults:
  moe_imbalance: 1

behaviour:
  cost_model: nominal
  clips_gradients: false
  nic_contention: 0
  exposed_launch: 0
  speed_spread: 0
  overlap_slowdown: 0
  # Memory holds the named tensors alone.
  allocator: exact
  block_rounding: 1
  blas_workspaces: false
  saves_statistics: false
  copies_repeated_heads: false
