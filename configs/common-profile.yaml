# What every framework on PyTorch and NCCL shares. Each profile starts from this, and may state any of it again.
# Of a fitted value that stands here, each framework's is pulled toward that of the others.
behaviour:
  cost_model: sustained
  clips_gradients: true
  blas_workspaces: true

  # Starts for the fit.
  exposed_launch: 0.03
  speed_spread: 0.01
  overlap_slowdown: 0.25
  shard_bandwidth: 1
  pinned_cache: 0.3

  # A short transfer may cost more than its share, as its kernel spins until its peers arrive. One that runs
  # throughout slows compute by 40% at worst, and by 19% on average (arXiv:2507.03114).
  most_slowdown: 0.3
  # Two transfers on the same NICs each get half of them.
  nic_contention: 0.5
  # ZeRO-Offload's Adam (arXiv:2101.06840, table 4): a billion parameters in 0.22 s, at about 30 bytes each.
  host_update_gbps: 130

  # CUDA graphs, with make_graphed_callables of PyTorch or Transformer Engine around each.
  graph_launch_us: 200
  graph_gap_us: 2

  # Experts.
  routing_spread: 0.1
  fused_router_launches: 6
  unfused_permute_passes: 2
  paired_share: 0.9
  dispatch_us: 100
  dispatch_bandwidth: 1.2  # DeepEP's README: 643 to 740 GB/s on NVLink of 900

  # c10/cuda/CUDACachingAllocator.cpp. Its 2 MiB and 20 MiB segments of small tensors are seldom full.
  allocator: caching
  block_rounding: 512
  small_segments: 256 MiB
  layers_in_queue: 32  # CUDA queues about a thousand launches

  # From stas00/ml-engineering, and from reports 964 and 1685 in NVIDIA/nccl.
  context: 600 MiB
  first_communicator: 1 GiB
  further_communicator: 512 MiB
  all_to_all_peer: 256 MiB
  most_all_to_all_peers: 8

  # Samples and phases. The spread is an assumption; the engine's and the driver's costs are starts for the fit.
  length_spread: 0.6
  parking_speed: 0.5
  sample_host_us: 200
  sync_tensor_us: 1000
  decode_launch_us: 50
  decode_step_us: 1000
  token_host_us: 50

# Finer scales cost the matmul some speed. The figure for MXFP8 follows from measured runs that differ only in their
# recipe; the other two are estimates.
variants:
  - {when: {fp8_recipe: mx}, behaviour: {fp8_matmul_speed: 0.92}}
  - {when: {fp8_recipe: rowwise}, behaviour: {fp8_matmul_speed: 0.9}}
  - {when: {fp8_recipe: blockwise}, behaviour: {fp8_matmul_speed: 0.88}}
  # ROCm's tuning guide for MI300X has RCCL open 112 channels, where NCCL opens 32. Each has its buffers.
  - when: {amd: true, generation: {above: 89}}
    behaviour: {first_communicator: 3584 MiB, further_communicator: 1792 MiB, all_to_all_peer: 896 MiB}
  - {when: {experts: true}, defaults: {moe_imbalance: learned}}
  # DeepEP takes 20 multiprocessors by default, and Megatron-Bridge's recipes give HybridEP 32. HybridEP's buffer is a
  # tensor of the model's graph, and it opens no connections of NCCL's.
  - {when: {moe_dispatcher: deepep}, behaviour: {dispatch_cores: 20}}
  - {when: {moe_dispatcher: hybridep}, behaviour: {dispatch_cores: 32, all_to_all_peer: 0 B}}
  # The foreach form of Adam (_multi_tensor_adam in torch/optim/adam.py) makes 20 passes over tensors where the fused
  # one makes 8, and holds the square roots of all second moments at once.
  - when: {optimizer_kernel: foreach}
    behaviour: {optimizer_passes: 2.5}
  - when: {optimizer_kernel: foreach, optimizer: adam}
    behaviour: {update_scratch_bytes: 4}
  - when: {optimizer_kernel: foreach, optimizer: adam, optimizer_state_dtype: [bf16, fp16]}
    behaviour: {update_scratch_bytes: 2}
  # The 8-bit Adam of bitsandbytes searches a table for every value that it stores, which takes longer than the traffic.
  - {when: {optimizer: adam-8bit}, behaviour: {optimizer_passes: 3}}
  # A T4 has few multiprocessors to reserve stacks for: nvidia-smi shows 141 MiB beyond the allocator's segments.
  - {when: {generation: 75}, behaviour: {context: 150 MiB}}
