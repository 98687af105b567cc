# The values of all fitted parameters, written by rankcast calibrate --from-scratch.
format: 1
complete: true  # takes the place of the shipped values
gpus:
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
    link.launch_us: 8.809                # us: time to start a collective inside a node
    link.hop_us: 0.9633                  # us: latency of one hop inside a node
    link.ramp: 1.319                     # factor: how slowly a growing buffer approaches the full rate
    link.ring_share: 0.7698              # ratio: share of the link rate that a ring reaches
    link.pair_factor: 0.8052             # ratio: rate of two ranks over that of a larger ring
    link.reduction_share: 0.5392         # ratio: share of the link rate at which the switch reduces
  h200-sxm-141gb:
    gemm.efficiency: 0.8225              # ratio: share of the peak in a long run of the largest tiles
    gemm.tile_overhead: 101.2            # steps of k: cost of starting and finishing a tile
    gemm.partial_wave: 0.979             # ratio: how fully a last, partial wave is paid for
    gemm.bandwidth_share: 0.8333         # ratio: share of the memory bandwidth that a matmul reaches
    gemm.launch_us: 2.925                # us: time of the smallest matmul
  mi300x:
    gemm.efficiency: 0.4289              # ratio: share of the peak in a long run of the largest tiles
    gemm.tile_overhead: 40.3             # steps of k: cost of starting and finishing a tile
    gemm.small_tile: 0.6047              # exponent: loss on tiles that reuse their operands less
    gemm.partial_wave: 0.4175            # ratio: how fully a last, partial wave is paid for
    gemm.bandwidth_share: 0.6545         # ratio: share of the memory bandwidth that a matmul reaches
  a100:
    sustained.matmul: 0.9098             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.attention: 1.055           # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9401          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8958     # ratio: bandwidth inside a node in training over that in nccl-tests
    gemm.even_rows: 0.2393               # ratio: matmul speed left where rows are even but not 16-byte aligned
    flash1.backward: 0.3071              # ratio: share of the peak in a long backward pass of a first-generation kernel
  b200:
    sustained.matmul: 0.6894             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.8358         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.8271          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.8932          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8259     # ratio: bandwidth inside a node in training over that in nccl-tests
  geforce:
    sustained.matmul: 0.993              # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.attention: 0.9812          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9936          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 1.027      # ratio: bandwidth inside a node in training over that in nccl-tests
  h100:
    sustained.matmul: 0.8763             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.8292         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 1.005           # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.8312          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9554     # ratio: bandwidth inside a node in training over that in nccl-tests
    flash1.backward: 0.1904              # ratio: share of the peak in a long backward pass of a first-generation kernel
  h100-500w:
    sustained.matmul: 0.8295             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.7271         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.6977          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.8541          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.814      # ratio: bandwidth inside a node in training over that in nccl-tests
  mi300x:
    sustained.matmul: 0.6812             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.5154         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.7984          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9082          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9265     # ratio: bandwidth inside a node in training over that in nccl-tests
  v100:
    sustained.matmul: 0.7177             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.streaming: 0.932           # ratio: memory bandwidth in training over that in a benchmark
networks:
  ethernet:
    launch_us: 17.82                     # us: time to start a collective across nodes
    local_hop_us: 4.115                  # us: latency of a hop inside a node, in a collective across nodes
    tree_hop_us: 151.5                   # us: latency of a tree's hop between nodes
    ramp: 1.008                          # factor: how slowly a growing buffer approaches the full rate
    ring_share: 1                        # ratio: share of the NICs' rate that a ring reaches
  infiniband:
    launch_us: 3.402                     # us: time to start a collective across nodes
    local_hop_us: 2.179                  # us: latency of a hop inside a node, in a collective across nodes
    ring_hop_us: 1.448                   # us: latency of a ring's hop between nodes
    tree_hop_us: 9.06                    # us: latency of a tree's hop between nodes
    peer_us: 4.973                       # us: latency for each peer of an all-to-all
    ramp: 1.497                          # factor: how slowly a growing buffer approaches the full rate
    ring_share: 1                        # ratio: share of the NICs' rate that a ring reaches
    all_to_all_share: 0.832              # ratio: share of the NICs' rate that an all-to-all reaches
    send_share: 0.4741                   # ratio: share of a NIC's rate that a send reaches
  roce:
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
  efa:
    sustained_bandwidth: 0.4542          # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 0.9395            # ratio: network latency in training over that in nccl-tests
  infiniband:
    sustained_bandwidth: 1.25            # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 0.8256            # ratio: network latency in training over that in nccl-tests
  omnipath:
    sustained_bandwidth: 0.2133          # ratio: network bandwidth in training over that in nccl-tests
  roce:
    sustained_bandwidth: 0.6408          # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 0.9418            # ratio: network latency in training over that in nccl-tests
frameworks:
  all:
    speed_spread: 0.01432                # ratio: standard deviation of GPUs' speeds over their mean
  deepspeed:
    kernel_launch_us: 30.3               # us: host time to issue one kernel
    collective_launch_us: 1187           # us: host time to issue one collective
    elementwise_passes: 0.9114           # factor: memory traffic of the layers over that of their named ops
  fsdp:
    overlap_slowdown: 0.3544             # ratio: compute time lost for each second of hidden communication
    elementwise_passes: 1.03             # factor: memory traffic of the layers over that of their named ops
    shard_bandwidth: 0.6077              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    stranded_large: 0.3403               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.5156               # ratio: reserved but free memory over the peak of other passing tensors
  internevo:
    overlap_slowdown: 0.2828             # ratio: compute time lost for each second of hidden communication
    elementwise_passes: 1.786            # factor: memory traffic of the layers over that of their named ops
    stranded_large: 0.4                  # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.2                  # ratio: reserved but free memory over the peak of other passing tensors
    stranded_resting: 0.02               # ratio: reserved but free memory over the resting state
  llm-foundry:
    step_host_us: 7329                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3691             # ratio: compute time lost for each second of hidden communication
    elementwise_passes: 1.546            # factor: memory traffic of the layers over that of their named ops
    fp8_cast_passes: 1.579               # passes: over a tensor, to cast it to fp8
    shard_bandwidth: 0.5879              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    stranded_large: 0.3321               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.4101               # ratio: reserved but free memory over the peak of other passing tensors
  megatron:
    kernel_launch_us: 46.48              # us: host time to issue one kernel
    step_host_us: 11290                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2183             # ratio: compute time lost for each second of hidden communication
    pipelined_share: 0.8229              # ratio: share of a matmul under which its own collective can hide
    collective_launch_us: 52             # us: host time to issue one collective
    exposed_launch: 0.1763               # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 1.04             # factor: memory traffic of the layers over that of their named ops
    fp8_cast_passes: 1.376               # passes: over a tensor, to cast it to fp8
    shard_bandwidth: 1                   # ratio: share of the links' rate that gathers and reductions of sharded units reach
    router_launches: 52.93               # kernels: in a router, with its masks, counts and balance loss
    dispatch_passes: 1.747               # passes: over the routed tokens, to sort them by expert and back
    expert_matmul_speed: 0.9714          # ratio: speed of a grouped matmul over that of a batched one
    extra_saved_routed: 0.7602           # tensors: of the routed tokens' size that an expert layer keeps beyond its named ops
    stranded_large: 0.5394               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.0935               # ratio: reserved but free memory over the peak of other passing tensors
    stranded_resting: 0.02391            # ratio: reserved but free memory over the resting state
    held_collectives: 0.04948            # ratio: share of tp buffers that stay blocked while the host is ahead
  megatron-deepspeed:
    kernel_launch_us: 46.35              # us: host time to issue one kernel
    step_host_us: 5102                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.6118             # ratio: compute time lost for each second of hidden communication
    collective_launch_us: 51.8           # us: host time to issue one collective
    exposed_launch: 0.05951              # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 0.9023           # factor: memory traffic of the layers over that of their named ops
    shard_bandwidth: 0.1238              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    extra_saved_hidden: 3.865            # tensors: of the hidden state's size that a layer keeps beyond its named ops
    stranded_large: 0.6814               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.1338               # ratio: reserved but free memory over the peak of other passing tensors
    stranded_resting: 0.03618            # ratio: reserved but free memory over the resting state
  megatron-legacy:
    kernel_launch_us: 43.32              # us: host time to issue one kernel
    step_host_us: 7390                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3251             # ratio: compute time lost for each second of hidden communication
    exposed_launch: 0.07168              # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 0.8787           # factor: memory traffic of the layers over that of their named ops
    extra_saved_hidden: 3.783            # tensors: of the hidden state's size that a layer keeps beyond its named ops
    stranded_large: 0.6062               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.1118               # ratio: reserved but free memory over the peak of other passing tensors
    stranded_resting: 0.02941            # ratio: reserved but free memory over the resting state
  nanotron:
    kernel_launch_us: 83.12              # us: host time to issue one kernel
    step_host_us: 5627                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2549             # ratio: compute time lost for each second of hidden communication
    collective_launch_us: 95.36          # us: host time to issue one collective
    exposed_launch: 0.05121              # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 0.9997           # factor: memory traffic of the layers over that of their named ops
    stranded_large: 0.5451               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.1833               # ratio: reserved but free memory over the peak of other passing tensors
    stranded_resting: 0.02965            # ratio: reserved but free memory over the resting state
    held_collectives: 0.297              # ratio: share of tp buffers that stay blocked while the host is ahead
  torchtitan:
    step_host_us: 7460                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3797             # ratio: compute time lost for each second of hidden communication
    pipelined_share: 0.8196              # ratio: share of a matmul under which its own collective can hide
    elementwise_passes: 0.7071           # factor: memory traffic of the layers over that of their named ops
    fp8_cast_passes: 2.747               # passes: over a tensor, to cast it to fp8
    shard_bandwidth: 0.4754              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    stranded_large: 0.1376               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.0625               # ratio: reserved but free memory over the peak of other passing tensors
    stranded_resting: 0.008784           # ratio: reserved but free memory over the resting state
    held_collectives: 0.114              # ratio: share of tp buffers that stay blocked while the host is ahead
  torchtune:
    step_host_us: 4427                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.4591             # ratio: compute time lost for each second of hidden communication
    elementwise_passes: 1.15             # factor: memory traffic of the layers over that of their named ops
    shard_bandwidth: 0.5119              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    stranded_large: 0.3403               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.5156               # ratio: reserved but free memory over the peak of other passing tensors
  transformers:
    kernel_launch_us: 19.82              # us: host time to issue one kernel
    overlap_slowdown: 0.3995             # ratio: compute time lost for each second of hidden communication
    exposed_launch: 0.03087              # ratio: share of a launch that the GPU loses even with the host ahead
    elementwise_passes: 1.147            # factor: memory traffic of the layers over that of their named ops
    shard_bandwidth: 0.5524              # ratio: share of the links' rate that gathers and reductions of sharded units reach
    stranded_large: 0.3402               # ratio: reserved but free memory over the peak of outsized tensors
    stranded_usual: 0.5155               # ratio: reserved but free memory over the peak of other passing tensors
