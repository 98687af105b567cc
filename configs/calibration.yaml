# The values of all fitted parameters, written by rankcast calibrate --from-scratch.
format: 3
complete: true  # takes the place of the shipped values
gpus:
  a100:
    sustained.matmul: 0.9694             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.host: 1.175                # ratio: how fast the GPU's usual CPU issues kernels
    sustained.attention: 1.03            # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9357          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8146     # ratio: bandwidth inside a node in training over that in nccl-tests
    gemm.even_rows: 0.1165               # ratio: matmul speed left where rows are even but not 16-byte aligned
    gemm.ragged_rows: 0.8353             # ratio: matmul speed left where rows are aligned to 16 bytes only
    flash1.backward: 0.3174              # ratio: share of the peak in a long backward pass of a first-generation kernel
  a100-sxm-80gb:
    gemm.efficiency: 0.8204              # ratio: share of the peak in a long run of the largest tiles
    gemm.tile_overhead: 114.8            # steps of k: cost of starting and finishing a tile
    gemm.small_tile: 0.194               # exponent: loss on tiles that reuse their operands less
    gemm.partial_wave: 0.2695            # ratio: how fully a last, partial wave is paid for
    gemm.bandwidth_share: 0.7223         # ratio: share of the memory bandwidth that a matmul reaches
    gemm.launch_us: 4.738                # us: time of the smallest matmul
    link.launch_us: 8.68                 # us: time to start a collective inside a node
    link.hop_us: 0.9099                  # us: latency of one hop inside a node
    link.ramp: 2.032                     # factor: how slowly a growing buffer approaches the full rate
    link.ring_share: 0.8314              # ratio: share of the link rate that a ring reaches
    link.pair_factor: 0.8339             # ratio: rate of two ranks over that of a larger ring
  b200:
    sustained.matmul: 0.7185             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.92           # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.fp4_matmul: 0.9802         # ratio: fp4 matmul speed in training over that of the fp8 model at the fp4 peak
    sustained.host: 0.9311               # ratio: how fast the GPU's usual CPU issues kernels
    sustained.attention: 0.7994          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9389          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.7192     # ratio: bandwidth inside a node in training over that in nccl-tests
  b200-sxm-180gb:
    flash2.forward: 0.2073               # ratio: share of the peak in a long forward pass
    cudnn.forward: 0.6491                # ratio: share of the peak in a long forward pass
    flash2.backward: 0.1622              # ratio: share of the peak in a long backward pass
    cudnn.backward: 0.5228               # ratio: share of the peak in a long backward pass
    flash2.forward_overhead: 985.7       # keys: cost of starting and finishing a forward block
    cudnn.forward_overhead: 882.1        # keys: cost of starting and finishing a forward block
    flash2.backward_overhead: 857.7      # keys: cost of starting and finishing a backward block
    cudnn.backward_overhead: 810.2       # keys: cost of starting and finishing a backward block
    cudnn.launch_us: 50                  # us: time of the smallest attention kernel
  gb200:
    sustained.matmul: 0.8583             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.9081         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.fp4_matmul: 1.057          # ratio: fp4 matmul speed in training over that of the fp8 model at the fp4 peak
    sustained.host: 0.7321               # ratio: how fast the GPU's usual CPU issues kernels
    sustained.attention: 0.7339          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.8979          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.7644     # ratio: bandwidth inside a node in training over that in nccl-tests
    link.launch_us: 8.809                # us: time to start a collective inside a node
    link.hop_us: 0.9633                  # us: latency of one hop inside a node
    link.ramp: 1.319                     # factor: how slowly a growing buffer approaches the full rate
    link.ring_share: 0.7698              # ratio: share of the link rate that a ring reaches
    link.pair_factor: 0.8052             # ratio: rate of two ranks over that of a larger ring
    link.reduction_share: 0.5392         # ratio: share of the link rate at which the switch reduces
  gb300:
    sustained.matmul: 1.146              # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 1.244          # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.fp4_matmul: 0.96           # ratio: fp4 matmul speed in training over that of the fp8 model at the fp4 peak
    sustained.host: 0.9184               # ratio: how fast the GPU's usual CPU issues kernels
    sustained.attention: 0.7626          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.8915          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.7051     # ratio: bandwidth inside a node in training over that in nccl-tests
  geforce:
    sustained.matmul: 1.013              # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.attention: 0.9996          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9852          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 1.25       # ratio: bandwidth inside a node in training over that in nccl-tests
  gh200:
    sustained.matmul: 0.7887             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.host: 0.6652               # ratio: how fast the GPU's usual CPU issues kernels
    sustained.power_exponent: 0.4164     # exponent: of the clock in the power that a cap leaves to the cores
    sustained.attention: 0.9457          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9363          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8014     # ratio: bandwidth inside a node in training over that in nccl-tests
  h100:
    sustained.matmul: 0.8494             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.8355         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.host: 1.071                # ratio: how fast the GPU's usual CPU issues kernels
    sustained.attention: 0.9352          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9394          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9887     # ratio: bandwidth inside a node in training over that in nccl-tests
    gemm.ragged_rows: 0.9908             # ratio: matmul speed left where rows are aligned to 16 bytes only
    flash1.backward: 0.2109              # ratio: share of the peak in a long backward pass of a first-generation kernel
  h100-500w:
    sustained.matmul: 0.9007             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.7409         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.6321          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.998           # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.758      # ratio: bandwidth inside a node in training over that in nccl-tests
  h20:
    sustained.matmul: 0.9016             # ratio: 16-bit matmul speed in training over that in a benchmark
  h200-sxm-141gb:
    gemm.efficiency: 0.8225              # ratio: share of the peak in a long run of the largest tiles
    gemm.tile_overhead: 101.2            # steps of k: cost of starting and finishing a tile
    gemm.partial_wave: 0.979             # ratio: how fully a last, partial wave is paid for
    gemm.bandwidth_share: 0.8333         # ratio: share of the memory bandwidth that a matmul reaches
    gemm.launch_us: 2.925                # us: time of the smallest matmul
  mi300x:
    sustained.matmul: 0.7614             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 1.196          # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 1.026           # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.966           # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9393     # ratio: bandwidth inside a node in training over that in nccl-tests
    gemm.efficiency: 0.4289              # ratio: share of the peak in a long run of the largest tiles
    gemm.tile_overhead: 40.3             # steps of k: cost of starting and finishing a tile
    gemm.small_tile: 0.6047              # exponent: loss on tiles that reuse their operands less
    gemm.partial_wave: 0.4175            # ratio: how fully a last, partial wave is paid for
    gemm.bandwidth_share: 0.6545         # ratio: share of the memory bandwidth that a matmul reaches
  mi355x:
    sustained.matmul: 0.8178             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 1.13           # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.host: 0.5978               # ratio: how fast the GPU's usual CPU issues kernels
    sustained.attention: 0.9213          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9576          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8998     # ratio: bandwidth inside a node in training over that in nccl-tests
  t4:
    sustained.matmul: 0.4296             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.attention: 0.4971          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 1.094           # ratio: memory bandwidth in training over that in a benchmark
  v100:
    sustained.matmul: 0.6968             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.streaming: 1.021           # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9581     # ratio: bandwidth inside a node in training over that in nccl-tests
networks:
  efa:
    sustained_send: 0.7777               # ratio: rate of a send in training over that in nccl-tests
    sustained_ring_latency: 10.56        # ratio: latency of a ring's hop in training over that of a tree's
    sustained_bandwidth: 0.743           # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 1.131             # ratio: network latency in training over that in nccl-tests
  ethernet:
    launch_us: 17.82                     # us: time to start a collective across nodes
    local_hop_us: 4.115                  # us: latency of a hop inside a node, in a collective across nodes
    tree_hop_us: 151.5                   # us: latency of a tree's hop between nodes
    ramp: 1.008                          # factor: how slowly a growing buffer approaches the full rate
    ring_share: 1                        # ratio: share of the NICs' rate that a ring reaches
  infiniband:
    sustained_send: 1.694                # ratio: rate of a send in training over that in nccl-tests
    sustained_ring_latency: 0.6502       # ratio: latency of a ring's hop in training over that of a tree's
    sustained_bandwidth: 0.8201          # ratio: network bandwidth in training over that in nccl-tests
    staged_share: 0.7038                 # ratio: bandwidth that is left without GPUDirect
    sustained_latency: 0.4645            # ratio: network latency in training over that in nccl-tests
    launch_us: 3.402                     # us: time to start a collective across nodes
    local_hop_us: 2.179                  # us: latency of a hop inside a node, in a collective across nodes
    ring_hop_us: 1.448                   # us: latency of a ring's hop between nodes
    tree_hop_us: 9.06                    # us: latency of a tree's hop between nodes
    peer_us: 4.973                       # us: latency for each peer of an all-to-all
    ramp: 1.497                          # factor: how slowly a growing buffer approaches the full rate
    ring_share: 1                        # ratio: share of the NICs' rate that a ring reaches
    all_to_all_share: 0.832              # ratio: share of the NICs' rate that an all-to-all reaches
    send_share: 0.4741                   # ratio: share of a NIC's rate that a send reaches
  omnipath:
    sustained_send: 1.044                # ratio: rate of a send in training over that in nccl-tests
    sustained_bandwidth: 0.2266          # ratio: network bandwidth in training over that in nccl-tests
  roce:
    sustained_send: 1.088                # ratio: rate of a send in training over that in nccl-tests
    sustained_ring_latency: 1.159        # ratio: latency of a ring's hop in training over that of a tree's
    sustained_bandwidth: 0.6576          # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 1.291             # ratio: network latency in training over that in nccl-tests
    local_hop_us: 3.625                  # us: latency of a hop inside a node, in a collective across nodes
    tree_hop_us: 27.89                   # us: latency of a tree's hop between nodes
    ramp: 0.75                           # factor: how slowly a growing buffer approaches the full rate
    ring_share: 0.9393                   # ratio: share of the NICs' rate that a ring reaches
  slingshot:
    launch_us: 3.49                      # us: time to start a collective across nodes
    ring_hop_us: 26.8                    # us: latency of a ring's hop between nodes
    tree_hop_us: 17.56                   # us: latency of a tree's hop between nodes
    peer_us: 10.05                       # us: latency for each peer of an all-to-all
    ramp: 4.147                          # factor: how slowly a growing buffer approaches the full rate
    ring_share: 1                        # ratio: share of the NICs' rate that a ring reaches
    all_to_all_share: 0.3974             # ratio: share of the NICs' rate that an all-to-all reaches
frameworks:
  all:
    overlap_slowdown: 0.2894             # ratio: compute time lost for each second of hidden communication
    exposed_launch: 0.07723              # ratio: share of a launch that the GPU loses even with the host ahead
    shard_bandwidth: 0.6322              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    fused_router_launches: 5.604         # kernels: in a fused router, with its counts and balance loss
    unfused_permute_passes: 1.929        # passes: further ones, where PyTorch's indexing sorts them
    paired_share: 0.71                   # ratio: share of expert traffic that can run under another microbatch
    graph_launch_us: 206.5               # us: host time to replay one CUDA graph
    graph_gap_us: 5.036                  # us: idle time between two kernels of a CUDA graph
    dispatch_bandwidth: 1.511            # ratio: rate of DeepEP and HybridEP over that of NCCL's all-to-all
    dispatch_us: 70.97                   # us: time in which they exchange the routing and meet
    routing_spread: 0.08989              # ratio: scatter of the experts' loads under a learned router, over that of a collapsed one
    host_update_gbps: 101.8              # GB/s: memory traffic of a node's optimizers on the CPU
    token_host_us: 83.63                 # us: host time of the rollout for each token that it generates
    sample_host_us: 396.6                # us: driver's time to hand one sample to its rank in each phase
    sync_tensor_us: 1161                 # us: host time to gather one weight tensor and load it into the engine
    decode_launch_us: 46.84              # us: host time of the engine to issue one kernel without CUDA graphs
    speed_spread: 0.01708                # ratio: standard deviation of GPUs' speeds over their mean
    pinned_cache: 0.3841                 # ratio: share of the free bytes that the allocator cannot give back
  deepspeed:
    kernel_launch_us: 39.27              # us: host time to issue one kernel
    step_host_us: 6816                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3589             # ratio: compute time lost for each second of hidden communication
    collective_launch_us: 1490           # us: host time to issue one collective
    shard_bandwidth: 0.5121              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    bucket: 815.6                        # MiB: gradients that one call reduces, with calls in flight together counted as one
    host_update_gbps: 33.8               # GB/s: memory traffic of a node's optimizers on the CPU
    fragmentation_usual: 0.3             # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_expandable: 0.2951     # ratio: the first of these in expandable segments, which give it back when memory runs short
    pinned_cache: 0.3631                 # ratio: share of the free bytes that the allocator cannot give back
  fsdp:
    step_host_us: 13520                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3354             # ratio: compute time lost for each second of hidden communication
    shard_bandwidth: 0.5921              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    fragmentation_large: 0.2995          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.1491          # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.009976   # ratio: reserved but free memory over the persistent state
    pinned_cache: 0.573                  # ratio: share of the free bytes that the allocator cannot give back
  internevo:
    overlap_slowdown: 0.3865             # ratio: compute time lost for each second of hidden communication
    elementwise_passes: 1.872            # factor: memory traffic of the layers over that of their named ops
    bucket: 872.8                        # MiB: gradients that one call reduces, with calls in flight together counted as one
    fragmentation_usual: 0.2             # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.02       # ratio: reserved but free memory over the persistent state
    pinned_cache: 0.3841                 # ratio: share of the free bytes that the allocator cannot give back
  llm-foundry:
    step_host_us: 41920                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3447             # ratio: compute time lost for each second of hidden communication
    elementwise_passes: 1.405            # factor: memory traffic of the layers over that of their named ops
    fp8_cast_passes: 1.418               # passes: over a tensor, to cast it to fp8
    shard_bandwidth: 0.5647              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    fragmentation_usual: 0.07953         # ratio: reserved but free memory over the peak of other passing tensors
    pinned_cache: 0.573                  # ratio: share of the free bytes that the allocator cannot give back
  megatron:
    kernel_launch_us: 33.37              # us: host time to issue one kernel
    step_host_us: 4521                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2006             # ratio: compute time lost for each second of hidden communication
    pipelined_share: 0.8613              # ratio: share of a matmul under which its own collective can hide
    collective_launch_us: 84.78          # us: host time to issue one collective
    exposed_launch: 0.1965               # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 1.28             # factor: memory traffic of the layers over that of their named ops
    fp8_cast_passes: 1.101               # passes: over a tensor, to cast it to fp8
    shard_bandwidth: 0.5267              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    router_launches: 72.27               # kernels: in a router, with its masks, counts and balance loss
    dispatch_passes: 3.1                 # passes: over the routed tokens, to sort them by expert and back
    expert_matmul_speed: 1.175           # ratio: speed of a grouped matmul over that of a batched one
    expert_fp8_speed: 0.8234             # ratio: what is left of that in fp8, where each group is padded and cast apart
    fused_expert_speed: 1.168            # ratio: speed of the fused grouped MLP over that of batched matmuls
    expert_launches: 0.7271              # kernels: further launches for each local expert in each of their matmuls
    fused_router_launches: 5.234         # kernels: in a fused router, with its counts and balance loss
    fused_dispatch_passes: 0.9417        # passes: over the routed tokens, to sort them as they arrive
    unfused_permute_passes: 1.86         # passes: further ones, where PyTorch's indexing sorts them
    paired_share: 0.5601                 # ratio: share of expert traffic that can run under another microbatch
    scan_speed: 0.9676                   # ratio: speed of chunked scans over that of published timings
    sparse_attention_speed: 0.6233       # ratio: speed of sparse attention's backward over that of published timings
    microbatch_host_us: 497              # us: host time to load a microbatch
    extra_saved_routed: 0.5074           # tensors: of the routed tokens' size that an expert layer keeps beyond its named ops
    fragmentation_large: 0.5129          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.09732         # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.0274     # ratio: reserved but free memory over the persistent state
    pinned_cache: 0.3334                 # ratio: share of the free bytes that the allocator cannot give back
    idle_communicators: 3.996            # count: communicators that are opened and that a step does not use
    held_collectives: 0.04806            # ratio: share of tp buffers that stay blocked while the host is ahead
  megatron-deepspeed:
    kernel_launch_us: 51.57              # us: host time to issue one kernel
    step_host_us: 1871                   # us: host time each step in which the GPU idles
    collective_launch_us: 84.34          # us: host time to issue one collective
    exposed_launch: 0.0717               # ratio: share of a launch that the GPU loses even with the host ahead
    shard_bandwidth: 0.3375              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    publish_copy_us: 3.879               # us: host time to copy one rank's piece of one weight
    fragmentation_usual: 0.09821         # ratio: reserved but free memory over the peak of other passing tensors
    pinned_cache: 0.4779                 # ratio: share of the free bytes that the allocator cannot give back
    idle_communicators: 4.645            # count: communicators that are opened and that a step does not use
  megatron-legacy:
    kernel_launch_us: 42.17              # us: host time to issue one kernel
    step_host_us: 3071                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.1608             # ratio: compute time lost for each second of hidden communication
    exposed_launch: 0.09636              # ratio: share of a launch that the GPU loses even with the host ahead
    shard_bandwidth: 0.4216              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    fragmentation_usual: 0.09728         # ratio: reserved but free memory over the peak of other passing tensors
    pinned_cache: 0.3949                 # ratio: share of the free bytes that the allocator cannot give back
    idle_communicators: 4.288            # count: communicators that are opened and that a step does not use
  nanotron:
    kernel_launch_us: 90.25              # us: host time to issue one kernel
    step_host_us: 6724                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2517             # ratio: compute time lost for each second of hidden communication
    collective_launch_us: 98.73          # us: host time to issue one collective
    exposed_launch: 0.06947              # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 1.342            # factor: memory traffic of the layers over that of their named ops
    bucket: 143.1                        # MiB: gradients that one call reduces, with calls in flight together counted as one
    publish_copy_us: 6.472               # us: host time to copy one rank's piece of one weight
    fragmentation_large: 0.1476          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.1862          # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.03412    # ratio: reserved but free memory over the persistent state
    pinned_cache: 0.4019                 # ratio: share of the free bytes that the allocator cannot give back
    idle_communicators: 21.51            # count: communicators that are opened and that a step does not use
    held_collectives: 0.528              # ratio: share of tp buffers that stay blocked while the host is ahead
  nemo-rl-megatron:
    kernel_launch_us: 30.36              # us: host time to issue one kernel
    collective_launch_us: 87.83          # us: host time to issue one collective
    elementwise_passes: 1.317            # factor: memory traffic of the layers over that of their named ops
    router_launches: 49.38               # kernels: in a router, with its masks, counts and balance loss
    dispatch_passes: 3.003               # passes: over the routed tokens, to sort them by expert and back
    expert_matmul_speed: 1.136           # ratio: speed of a grouped matmul over that of a batched one
    expert_launches: 0.6799              # kernels: further launches for each local expert in each of their matmuls
    token_host_us: 140.2                 # us: host time of the rollout for each token that it generates
    sample_host_us: 358.1                # us: driver's time to hand one sample to its rank in each phase
    fragmentation_usual: 0.09732         # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.0274     # ratio: reserved but free memory over the persistent state
    idle_communicators: 3.996            # count: communicators that are opened and that a step does not use
  torchtitan:
    step_host_us: 97710                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2678             # ratio: compute time lost for each second of hidden communication
    pipelined_share: 0.7692              # ratio: share of a matmul under which its own collective can hide
    fp8_cast_passes: 2.002               # passes: over a tensor, to cast it to fp8
    untuned_fp8_speed: 0.4076            # ratio: speed of the fp8 matmul that hipBLASLt's heuristic picks over that of a tuned one
    shard_bandwidth: 0.7675              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    dispatch_passes: 6.266               # passes: over the routed tokens, to sort them by expert and back
    expert_matmul_speed: 0.8853          # ratio: speed of a grouped matmul over that of a batched one
    fused_dispatch_passes: 1.043         # passes: over the routed tokens, to sort them as they arrive
    fragmentation_large: 0.1489          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.04815         # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.007806   # ratio: reserved but free memory over the persistent state
    pinned_cache: 0.573                  # ratio: share of the free bytes that the allocator cannot give back
    held_collectives: 0.1178             # ratio: share of tp buffers that stay blocked while the host is ahead
  torchtune:
    step_host_us: 11490                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.4603             # ratio: compute time lost for each second of hidden communication
    shard_bandwidth: 0.4242              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    host_update_gbps: 134.6              # GB/s: memory traffic of a node's optimizers on the CPU
    pinned_cache: 0.573                  # ratio: share of the free bytes that the allocator cannot give back
  transformers:
    kernel_launch_us: 19.69              # us: host time to issue one kernel
    step_host_us: 18560                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3516             # ratio: compute time lost for each second of hidden communication
    collective_launch_us: 213.2          # us: host time to issue one collective
    exposed_launch: 0.07243              # ratio: share of a launch that the GPU loses even with the host ahead
    shard_bandwidth: 0.5905              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    dispatch_passes: 2.779               # passes: over the routed tokens, to sort them by expert and back
    expert_matmul_speed: 0.8392          # ratio: speed of a grouped matmul over that of a batched one
    fragmentation_large: 0.2623          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.1538          # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.01255    # ratio: reserved but free memory over the persistent state
    pinned_cache: 0.6309                 # ratio: share of the free bytes that the allocator cannot give back
  transformers-5:
    kernel_launch_us: 41.2               # us: host time to issue one kernel
    step_host_us: 11670                  # us: host time each step in which the GPU idles
    exposed_launch: 0.0699               # ratio: share of a launch that the GPU loses even with the host ahead
    dispatch_passes: 3.978               # passes: over the routed tokens, to sort them by expert and back
    expert_matmul_speed: 0.6408          # ratio: speed of a grouped matmul over that of a batched one
    fragmentation_large: 0.2659          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.1215          # ratio: reserved but free memory over the peak of other passing tensors
    fragmentation_persistent: 0.0137     # ratio: reserved but free memory over the persistent state
    fragmentation_expandable: 0.2405     # ratio: the first of these in expandable segments, which give it back when memory runs short
    pinned_cache: 0.7752                 # ratio: share of the free bytes that the allocator cannot give back
  verl:
    kernel_launch_us: 40.33              # us: host time to issue one kernel
    step_host_us: 8899                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2955             # ratio: compute time lost for each second of hidden communication
    collective_launch_us: 223.9          # us: host time to issue one collective
    shard_bandwidth: 0.7317              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    token_host_us: 103.2                 # us: host time of the rollout for each token that it generates
    sample_host_us: 784.4                # us: driver's time to hand one sample to its rank in each phase
    fragmentation_large: 0.2603          # ratio: reserved but free memory over the peak of outsized tensors
    fragmentation_usual: 0.1471          # ratio: reserved but free memory over the peak of other passing tensors
    pinned_cache: 0.4659                 # ratio: share of the free bytes that the allocator cannot give back
  verl-megatron:
    elementwise_passes: 1.41             # factor: memory traffic of the layers over that of their named ops
    expert_matmul_speed: 1.086           # ratio: speed of a grouped matmul over that of a batched one
    host_update_gbps: 50.22              # GB/s: memory traffic of a node's optimizers on the CPU
    token_host_us: 67.59                 # us: host time of the rollout for each token that it generates
    idle_communicators: 3.708            # count: communicators that are opened and that a step does not use
errors:  # behind the likely range and the tight margin; fitted on sources left out
  time:
    every_job: 0.0561                    # sites and releases differ
    new_framework: 0.08191               # few sources have runs of the framework
    new_gpu: 0.1242                      # few sources have runs on the GPU's family
    new_precision: 0.1045                # few sources have runs in the precision on that family
    new_method: 0.2212                   # few sources have runs of the post-training method
    new_setup: 0.06864                   # few sources have runs of this very kind
    young_gpu: 0.07705                   # the GPU's software still gains from release to release
    borrowed_kernels: 0.05931            # the GPU has its relative's kernel timings
    low_precision: 0.03908               # fp8 or fp4
    post_training: 0.1556                # a method other than language modelling, of which few runs are published
    experts: 0.0673                      # the experts' kernels and traffic
    learned_routing: 0.1038              # how well the router is balanced is not known
    mixers: 0.1428                       # state-space and linear attention layers
    towers: 0.1019                       # vision and audio towers
    lora: 0.05946                        # adapters and quantized weights
    offload: 0.2548                      # the host's memory and processor
    varied_lengths: 0.08057              # only the mean of the lengths is known
    program: 0.15                        # a program's kernels, by the share that was not measured
    generation: 0.2422                   # by the share of the step that generates
    host: 0.9149                         # by the share of the step that waits for the host
    communication: 0.2871                # by the share of the step that waits for communication
    new_network: 0.6233                  # by that share, where few sources have runs on the network
    scale: 0.01777                       # for each doubling of GPUs beyond the largest run of the framework or the family
    full_gpu: 0.236                      # a full GPU's allocator gives up its cache; on the slow side only
    own_run: 0.8                         # what runs of your own leave of the terms that they reach
  memory:
    every_job: 0.01969                   # sites and releases differ
    new_framework: 0.0349                # few sources have runs of the framework
    new_method: 0.07777                  # few sources have runs of the post-training method
    new_setup: 0.0198                    # few sources have runs of this very kind
    post_training: 0.02986               # a method other than language modelling, of which few runs are published
    experts: 0.02634                     # the experts' kernels and traffic
    learned_routing: 0.07029             # how well the router is balanced is not known
    mixers: 0.0433                       # state-space and linear attention layers
    towers: 0.0497                       # vision and audio towers
    lora: 0.03278                        # adapters and quantized weights
    offload: 0.03079                     # the host's memory and processor
    own_run: 0.8                         # what runs of your own leave of the terms that they reach
    allocator: 0.09293                   # fragmentation, by the share of memory that is neither weights nor optimizer state
evidence:  # the runs behind these values; timed: with a step time, sized: with memory
  - {suite: "amd", framework: "megatron", gpu: "mi355x", family: "mi355x", precision: fp8, gpus: 8, timed: 3}
  - {suite: "amd", framework: "megatron", gpu: "mi355x", family: "mi355x", with: [experts], gpus: 8, timed: 5}
  - {suite: "amd", framework: "megatron", gpu: "mi325x", family: "mi300x", precision: fp8, network: roce, gpus: 64, timed: 2}
  - {suite: "arctic-alst", framework: "deepspeed", gpu: "h100-sxm-80gb", family: "h100", with: [offload], network: efa, gpus: 32, timed: 10, sized: 8}
  - {suite: "arctic-alst", framework: "deepspeed", gpu: "h200-sxm-141gb", family: "h100", with: [offload], gpus: 1, sized: 11}
  - {suite: "bigscience-v100", framework: "megatron-legacy", gpu: "v100-sxm-32gb", family: "v100", network: omnipath, gpus: 256, timed: 13, weight: 0.15}
  - {suite: "bigscience-v100", framework: "megatron-deepspeed", gpu: "v100-sxm-32gb", family: "v100", network: omnipath, gpus: 64, timed: 11, weight: 0.15}
  - {suite: "bloom-a100", framework: "megatron-deepspeed", gpu: "a100-sxm-80gb", family: "a100", network: omnipath, gpus: 384, timed: 89, sized: 4}
  - {suite: "bridge-dense", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", network: infiniband, gpus: 16, timed: 1}
  - {suite: "bridge-dense", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp8, network: infiniband, gpus: 256, timed: 4}
  - {suite: "bridge-dense", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp4, network: infiniband, gpus: 256, timed: 2}
  - {suite: "bridge-dense", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp4, network: infiniband, gpus: 256, timed: 3}
  - {suite: "bridge-experts", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", with: [experts], network: infiniband, gpus: 1024, timed: 5}
  - {suite: "bridge-experts", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp8, with: [experts], network: infiniband, gpus: 256, timed: 18}
  - {suite: "bridge-experts", framework: "megatron", gpu: "gb200", family: "gb200", with: [experts], network: infiniband, gpus: 256, timed: 5}
  - {suite: "bridge-experts", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp8, with: [experts], network: infiniband, gpus: 256, timed: 13}
  - {suite: "bridge-experts", framework: "megatron", gpu: "b300-sxm-288gb", family: "b200", precision: fp8, with: [experts], network: infiniband, gpus: 256, timed: 8}
  - {suite: "bridge-experts", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", precision: fp8, with: [experts], network: infiniband, gpus: 256, timed: 5}
  - {suite: "bridge-experts", framework: "megatron", gpu: "b300-sxm-288gb", family: "b200", with: [experts], network: infiniband, gpus: 64, timed: 3}
  - {suite: "bridge-experts", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", with: [experts], network: infiniband, gpus: 64, timed: 3}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp8, with: [experts, mixers], network: infiniband, gpus: 256, timed: 5}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", with: [experts, mixers], network: infiniband, gpus: 352, timed: 5, sized: 2}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp4, with: [experts, mixers], gpus: 64, timed: 3}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "gb200", family: "gb200", with: [experts, mixers], gpus: 8, timed: 3, sized: 3}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp8, with: [experts, mixers], gpus: 64, timed: 5, sized: 1}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp4, with: [experts, mixers], gpus: 64, timed: 2}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "b300-sxm-288gb", family: "b200", precision: fp8, with: [experts, mixers], gpus: 8, timed: 1}
  - {suite: "bridge-hybrid", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", precision: fp8, with: [experts, mixers], gpus: 8, timed: 1}
  - {suite: "deepspeed-zero3", framework: "deepspeed", gpu: "a100-sxm-80gb", family: "a100", gpus: 8, timed: 4, weight: 0.15}
  - {suite: "deepspeed-zero3", framework: "deepspeed", gpu: "h100-sxm-80gb", family: "h100", gpus: 4, timed: 1, sized: 1, weight: 0.15}
  - {suite: "dgxc-gb200", framework: "megatron", gpu: "gb200", family: "gb200", network: infiniband, gpus: 512, timed: 9, weight: 0.15}
  - {suite: "dgxc-gb200", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp8, network: infiniband, gpus: 512, timed: 9, weight: 0.15}
  - {suite: "dgxc-gb200", framework: "megatron", gpu: "gb200", family: "gb200", with: [experts], network: infiniband, gpus: 512, timed: 3, weight: 0.15}
  - {suite: "dgxc-gb200", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp8, with: [experts], network: infiniband, gpus: 512, timed: 3, weight: 0.15}
  - {suite: "dgxc-h100", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", network: infiniband, gpus: 2048, timed: 19}
  - {suite: "dgxc-h100", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, network: infiniband, gpus: 2048, timed: 19}
  - {suite: "dgxc-h100", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", with: [experts], network: infiniband, gpus: 2048, timed: 8}
  - {suite: "dgxc-h100", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, with: [experts], network: infiniband, gpus: 2048, timed: 8}
  - {suite: "fitcheck-t4", framework: "transformers", gpu: "t4", family: "t4", with: [lora], gpus: 1, timed: 8, sized: 16}
  - {suite: "fms-acceleration", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", gpus: 4, timed: 37, sized: 58}
  - {suite: "fms-acceleration", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", with: [experts], gpus: 2, sized: 8}
  - {suite: "fms-acceleration", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", with: [lora], gpus: 4, timed: 75, sized: 100}
  - {suite: "fms-acceleration", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", with: [experts, lora], gpus: 2, timed: 16, sized: 20}
  - {suite: "fsdp-qlora", framework: "fsdp", gpu: "rtx-4090", family: "geforce", with: [lora], gpus: 2, timed: 4, sized: 4, weight: 0.15}
  - {suite: "fsdp-qlora", framework: "fsdp", gpu: "rtx-4090", family: "geforce", with: [lora, offload], gpus: 2, timed: 5, sized: 5, weight: 0.15}
  - {suite: "fsdp-qlora", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", with: [lora], gpus: 8, timed: 3, weight: 0.15}
  - {suite: "fsdp-qlora", framework: "fsdp", gpu: "h100-sxm-80gb", family: "h100", with: [lora], gpus: 4, timed: 1, weight: 0.15}
  - {suite: "internevo", framework: "internevo", gpu: "a100-sxm-80gb", family: "a100", network: roce, gpus: 1024, timed: 30}
  - {suite: "jupiter-dense", framework: "megatron", gpu: "gh200", family: "gh200", network: infiniband, gpus: 16, timed: 10, sized: 3}
  - {suite: "jupiter-experts", framework: "megatron", gpu: "gh200", family: "gh200", with: [experts], network: infiniband, gpus: 512, timed: 22, sized: 9}
  - {suite: "lightning-gpt2", framework: "deepspeed", gpu: "a100-sxm-40gb", family: "a100", with: [offload], gpus: 1, sized: 1, weight: 0.15}
  - {suite: "lightning-gpt2", framework: "deepspeed", gpu: "a100-sxm-40gb", family: "a100", gpus: 8, timed: 1, sized: 2, weight: 0.15}
  - {suite: "lightning-gpt2", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", gpus: 4, timed: 1, sized: 1, weight: 0.15}
  - {suite: "litgpt-old-bitsandbytes", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", with: [lora], gpus: 1, sized: 10, weight: 0.15}
  - {suite: "litgpt-old-bitsandbytes", framework: "fsdp", gpu: "a10g", family: "geforce", with: [lora], gpus: 1, sized: 16, weight: 0.15}
  - {suite: "litgpt", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", with: [lora], gpus: 1, sized: 13}
  - {suite: "litgpt", framework: "fsdp", gpu: "a10g", family: "geforce", with: [lora], gpus: 1, sized: 16}
  - {suite: "litgpt", framework: "fsdp", gpu: "a10g", family: "geforce", gpus: 4, sized: 4}
  - {suite: "llamafactory-paper", framework: "transformers", gpu: "a100-sxm-40gb", family: "a100", gpus: 1, timed: 2, sized: 1, weight: 0.15}
  - {suite: "llamafactory-paper", framework: "transformers", gpu: "a100-sxm-40gb", family: "a100", with: [lora], gpus: 1, timed: 6, weight: 0.15}
  - {suite: "llm-foundry-a100", framework: "llm-foundry", gpu: "a100-sxm-80gb", family: "a100", network: roce, gpus: 64, timed: 104}
  - {suite: "llm-foundry-a100", framework: "llm-foundry", gpu: "a100-sxm-40gb", family: "a100", network: roce, gpus: 128, timed: 58}
  - {suite: "llm-foundry-h100", framework: "llm-foundry", gpu: "h100-sxm-80gb", family: "h100", network: infiniband, gpus: 512, timed: 48}
  - {suite: "llm-foundry-h100", framework: "llm-foundry", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, gpus: 8, timed: 3}
  - {suite: "mcore-ci-large", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", gpus: 8, timed: 2, sized: 2, weight: 0.15}
  - {suite: "mcore-ci-large", framework: "megatron", gpu: "gb200", family: "gb200", gpus: 8, timed: 2, sized: 2, weight: 0.15}
  - {suite: "mcore-ci-large", framework: "megatron", gpu: "a100-sxm-80gb", family: "a100", gpus: 8, timed: 2, sized: 2, weight: 0.15}
  - {suite: "mcore-ci-large", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", with: [experts], network: infiniband, gpus: 128, timed: 3, sized: 3, weight: 0.15}
  - {suite: "mcore-ci-tiny", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", gpus: 8, sized: 21}
  - {suite: "mcore-ci-tiny", framework: "megatron", gpu: "gb200", family: "gb200", gpus: 8, sized: 46}
  - {suite: "mcore-ci-tiny", framework: "megatron", gpu: "a100-sxm-80gb", family: "a100", gpus: 8, sized: 23}
  - {suite: "mcore-ci-tiny", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", with: [experts], gpus: 8, sized: 10}
  - {suite: "mcore-ci-tiny", framework: "megatron", gpu: "gb200", family: "gb200", with: [experts], gpus: 8, sized: 16}
  - {suite: "mcore-ci-tiny", framework: "megatron", gpu: "a100-sxm-80gb", family: "a100", with: [experts], gpus: 8, sized: 6}
  - {suite: "megatron-papers-a100", framework: "megatron-legacy", gpu: "a100-sxm-80gb", family: "a100", network: infiniband, gpus: 2520, timed: 15}
  - {suite: "megatron-papers-a100", framework: "megatron-deepspeed", gpu: "a100-sxm-80gb", family: "a100", network: infiniband, gpus: 2240, timed: 6}
  - {suite: "megatron-readme-h100", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", network: infiniband, gpus: 384, timed: 4, weight: 0.15}
  - {suite: "mlperf-blackwell", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp8, network: infiniband, gpus: 2496, timed: 6}
  - {suite: "mlperf-blackwell", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", precision: fp8, network: infiniband, gpus: 448, timed: 8}
  - {suite: "mlperf-blackwell", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp8, gpus: 72, timed: 2}
  - {suite: "mlperf-fp4", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", precision: fp4, network: infiniband, gpus: 32, timed: 9}
  - {suite: "mlperf-fp4", framework: "megatron", gpu: "gb300", family: "gb300", precision: fp4, network: infiniband, gpus: 512, timed: 2}
  - {suite: "mlperf-fp4", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp4, gpus: 8, timed: 1}
  - {suite: "mlperf-hopper", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, network: infiniband, gpus: 11616, timed: 6}
  - {suite: "mlperf-hopper", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, network: roce, gpus: 3072, timed: 3}
  - {suite: "mlperf-hopper", framework: "megatron", gpu: "h200-sxm-141gb", family: "h100", precision: fp8, network: infiniband, gpus: 1024, timed: 3}
  - {suite: "moe-modelzoo", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", with: [experts], network: infiniband, gpus: 256, timed: 11}
  - {suite: "moe-modelzoo", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, with: [experts], network: infiniband, gpus: 128, timed: 1}
  - {suite: "ms-swift", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", with: [lora], gpus: 1, sized: 36, weight: 0.15}
  - {suite: "ms-swift", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", gpus: 1, sized: 9, weight: 0.15}
  - {suite: "nanotron-playbook-wide-tp", framework: "nanotron", gpu: "h100-sxm-80gb", family: "h100", network: efa, gpus: 512, timed: 145, sized: 911, weight: 0.15}
  - {suite: "nanotron-playbook", framework: "nanotron", gpu: "h100-sxm-80gb", family: "h100", network: efa, gpus: 512, timed: 258, sized: 1911}
  - {suite: "nemo-fp8", framework: "megatron", gpu: "gb200", family: "gb200", precision: fp8, network: infiniband, gpus: 256, timed: 5}
  - {suite: "nemo-fp8", framework: "megatron", gpu: "h100-sxm-80gb", family: "h100", precision: fp8, network: infiniband, gpus: 1024, timed: 3}
  - {suite: "nemo-fp8", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", precision: fp8, network: infiniband, gpus: 128, timed: 4}
  - {suite: "nemo-rl", framework: "nemo-rl-megatron", gpu: "h100-sxm-80gb", family: "h100", method: grpo, network: infiniband, gpus: 16, timed: 1}
  - {suite: "nemo-rl", framework: "nemo-rl-megatron", gpu: "gb200", family: "gb200", method: grpo, gpus: 16, timed: 1}
  - {suite: "nemo-rl", framework: "nemo-rl-megatron", gpu: "h100-sxm-80gb", family: "h100", method: grpo, with: [experts], network: infiniband, gpus: 512, timed: 4}
  - {suite: "nemo-rl", framework: "nemo-rl-megatron", gpu: "gb200", family: "gb200", method: grpo, with: [experts], network: infiniband, gpus: 128, timed: 3}
  - {suite: "preferences", framework: "transformers", gpu: "v100-sxm-32gb", family: "v100", method: reward, gpus: 16, timed: 1, sized: 1, weight: 0.15}
  - {suite: "preferences", framework: "transformers", gpu: "a100-sxm-40gb", family: "a100", method: dpo, gpus: 1, sized: 2, weight: 0.15}
  - {suite: "preferences", framework: "transformers", gpu: "h100-sxm-80gb", family: "h100", method: distill, gpus: 1, timed: 1, weight: 0.15}
  - {suite: "qwen-finetune", framework: "transformers", gpu: "a100-sxm-80gb", family: "a100", with: [lora], gpus: 4, timed: 24, weight: 0.15}
  - {suite: "qwen-recipes", framework: "transformers", gpu: "a800-sxm-80gb", family: "a100", gpus: 1, sized: 2, weight: 0.15}
  - {suite: "qwen-recipes", framework: "transformers", gpu: "a800-sxm-80gb", family: "a100", with: [lora], gpus: 1, sized: 1, weight: 0.15}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", gpus: 1, timed: 46, sized: 49}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [lora], gpus: 1, timed: 24, sized: 26}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [experts, lora], gpus: 1, timed: 3, sized: 3}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [experts], gpus: 1, timed: 6, sized: 6}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [mixers, lora], gpus: 1, timed: 1, sized: 1}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [mixers], gpus: 1, timed: 2, sized: 2}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [experts, mixers], gpus: 1, timed: 1, sized: 1}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [towers, lora], gpus: 1, timed: 2, sized: 2}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [towers], gpus: 1, timed: 1, sized: 1}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", method: dpo, gpus: 1, timed: 2, sized: 2}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", method: dpo, with: [lora], gpus: 1, timed: 1, sized: 1}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", method: distill, gpus: 1, timed: 1, sized: 1}
  - {suite: "rankcast-h200", framework: "transformers-5", gpu: "h200-sxm-141gb", family: "h100", with: [lora, offload], gpus: 1, timed: 1, sized: 1}
  - {suite: "rankcast-h200", framework: "transformers", gpu: "h200-sxm-141gb", family: "h100", gpus: 1, timed: 5, sized: 5}
  - {suite: "rankcast-h200", framework: "transformers", gpu: "h200-sxm-141gb", family: "h100", with: [lora], gpus: 1, timed: 3, sized: 3}
  - {suite: "raschka-gpt2", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", precision: fp32, gpus: 1, timed: 1, sized: 1}
  - {suite: "raschka-gpt2", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", precision: tf32, gpus: 1, timed: 1, sized: 1}
  - {suite: "raschka-gpt2", framework: "fsdp", gpu: "a100-sxm-40gb", family: "a100", gpus: 4, timed: 7, sized: 7}
  - {suite: "simumax-b200", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", gpus: 8, timed: 17, sized: 9}
  - {suite: "simumax-b200", framework: "megatron", gpu: "b200-sxm-180gb", family: "b200", with: [experts], gpus: 8, timed: 12, sized: 4}
  - {suite: "torchao-titan", framework: "torchtitan", gpu: "h100-sxm-96gb-hbm2e-500w", family: "h100-500w", gpus: 8, timed: 4, sized: 4}
  - {suite: "torchao-titan", framework: "torchtitan", gpu: "h100-sxm-96gb-hbm2e-500w", family: "h100-500w", precision: fp8, gpus: 8, timed: 4, sized: 4}
  - {suite: "torchao-titan", framework: "torchtitan", gpu: "mi300x", family: "mi300x", gpus: 8, timed: 1, sized: 1}
  - {suite: "torchao-titan", framework: "torchtitan", gpu: "mi300x", family: "mi300x", precision: fp8, gpus: 8, timed: 1, sized: 1}
  - {suite: "torchao-titan", framework: "torchtitan", gpu: "b200-sxm-180gb", family: "b200", gpus: 8, sized: 1}
  - {suite: "torchao-titan", framework: "torchtitan", gpu: "b200-sxm-180gb", family: "b200", precision: fp8, gpus: 8, sized: 1}
  - {suite: "torchtitan-commits", framework: "torchtitan", gpu: "h100-sxm-80gb", family: "h100", with: [experts], network: infiniband, gpus: 512, timed: 2, weight: 0.15}
  - {suite: "torchtitan-commits", framework: "torchtitan", gpu: "h100-sxm-96gb-hbm2e-500w", family: "h100-500w", network: infiniband, gpus: 64, timed: 8, sized: 15, weight: 0.15}
  - {suite: "torchtitan", framework: "torchtitan", gpu: "h100-sxm-96gb-hbm2e-500w", family: "h100-500w", network: roce, gpus: 256, timed: 8, sized: 4}
  - {suite: "torchtitan", framework: "torchtitan", gpu: "h100-sxm-96gb-hbm2e-500w", family: "h100-500w", precision: fp8, network: roce, gpus: 512, timed: 12, sized: 8}
  - {suite: "torchtitan", framework: "torchtitan", gpu: "h200-sxm-141gb", family: "h100", precision: fp8, network: infiniband, gpus: 64, timed: 2, sized: 2}
  - {suite: "torchtitan", framework: "torchtitan", gpu: "a100-sxm-80gb", family: "a100", network: infiniband, gpus: 64, timed: 5, sized: 1}
  - {suite: "torchtune", framework: "torchtune", gpu: "a100-sxm-80gb", family: "a100", gpus: 1, timed: 4, sized: 4}
  - {suite: "torchtune", framework: "torchtune", gpu: "a100-sxm-80gb", family: "a100", with: [lora, offload], gpus: 1, timed: 2, sized: 2}
  - {suite: "torchtune", framework: "torchtune", gpu: "rtx-4090", family: "geforce", with: [lora], gpus: 1, timed: 2, sized: 2}
  - {suite: "torchtune", framework: "torchtune", gpu: "a100-sxm-80gb", family: "a100", with: [offload], gpus: 8, timed: 1, sized: 1}
  - {suite: "torchtune", framework: "torchtune", gpu: "a100-sxm-80gb", family: "a100", with: [lora], gpus: 8, timed: 2, sized: 2}
  - {suite: "verl-tuning", framework: "verl", gpu: "h100-sxm-80gb", family: "h100", method: grpo, with: [lora], gpus: 8, sized: 3, weight: 0.15}
  - {suite: "verl", framework: "verl-megatron", gpu: "h20-sxm-96gb", family: "h20", method: grpo, with: [experts, offload], network: infiniband, gpus: 96, timed: 1}
  - {suite: "verl", framework: "verl", gpu: "h100-sxm-80gb", family: "h100", method: grpo, gpus: 8, timed: 2}
  - {suite: "verl", framework: "verl", gpu: "h100-sxm-80gb", family: "h100", method: ppo, gpus: 8, timed: 2}
  - {suite: "verl", framework: "verl", gpu: "mi300x", family: "mi300x", method: ppo, gpus: 8, timed: 1}
  - {suite: "verl", framework: "verl-megatron", gpu: "h100-sxm-80gb", family: "h100", method: grpo, gpus: 8, timed: 1}
  - {suite: "vtrain-single-a100", framework: "megatron-deepspeed", gpu: "a100-sxm-40gb", family: "a100", gpus: 8, timed: 1440, weight: 0.15}
  - {suite: "zero-a800-gist", framework: "deepspeed", gpu: "a800-sxm-80gb", family: "a100", gpus: 8, timed: 6, sized: 6, weight: 0.15}
  - {suite: "zero-a800-gist", framework: "deepspeed", gpu: "a800-sxm-80gb", family: "a100", with: [offload], gpus: 8, timed: 3, sized: 3, weight: 0.15}
  - {suite: "zero-rtx4090", framework: "deepspeed", gpu: "rtx-4090", family: "geforce", gpus: 3, timed: 4, sized: 21}
  - {suite: "zero-rtx4090", framework: "deepspeed", gpu: "rtx-4090", family: "geforce", with: [offload], gpus: 3, timed: 4, sized: 10}
  - {suite: "zerobubble-a100", framework: "megatron-legacy", gpu: "a100-sxm-80gb", family: "a100", network: roce, gpus: 32, timed: 83, sized: 79}
