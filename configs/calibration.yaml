# The values of all fitted parameters, written by rankcast calibrate --from-scratch.
format: 1
complete: true  # takes the place of the shipped values
gpus:
  a100:
    sustained.matmul: 0.8437             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.attention: 1.071           # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 1.06            # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8845     # ratio: bandwidth inside a node in training over that in nccl-tests
    gemm.even_rows: 0.2422               # ratio: matmul speed left where rows are even but not 16-byte aligned
  b200:
    sustained.matmul: 0.6546             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.8297         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.7879          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.7566          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.7801     # ratio: bandwidth inside a node in training over that in nccl-tests
  geforce:
    sustained.matmul: 0.9871             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.attention: 0.987           # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9458          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 1.002      # ratio: bandwidth inside a node in training over that in nccl-tests
  h100:
    sustained.matmul: 0.7861             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.765          # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.9733          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.8857          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.8524     # ratio: bandwidth inside a node in training over that in nccl-tests
  h100-500w:
    sustained.matmul: 0.7343             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.6993         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.7261          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 1.147           # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9049     # ratio: bandwidth inside a node in training over that in nccl-tests
  mi300x:
    sustained.matmul: 0.6715             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.fp8_matmul: 0.5329         # ratio: fp8 matmul speed in training over that in a benchmark
    sustained.attention: 0.7973          # ratio: attention speed in training over that in a benchmark
    sustained.streaming: 0.9021          # ratio: memory bandwidth in training over that in a benchmark
    link.sustained_bandwidth: 0.9594     # ratio: bandwidth inside a node in training over that in nccl-tests
  v100:
    sustained.matmul: 0.6895             # ratio: 16-bit matmul speed in training over that in a benchmark
    sustained.streaming: 0.9258          # ratio: memory bandwidth in training over that in a benchmark
networks:
  efa:
    sustained_bandwidth: 0.4801          # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 1.828             # ratio: network latency in training over that in nccl-tests
  infiniband:
    sustained_bandwidth: 0.914           # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 4.98              # ratio: network latency in training over that in nccl-tests
  omnipath:
    sustained_bandwidth: 0.227           # ratio: network bandwidth in training over that in nccl-tests
  roce:
    sustained_bandwidth: 0.5465          # ratio: network bandwidth in training over that in nccl-tests
    sustained_latency: 1.126             # ratio: network latency in training over that in nccl-tests
frameworks:
  deepspeed:
    kernel_launch_us: 117                # us: host time to issue one kernel
    step_host_us: 5847                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2431             # ratio: compute time lost for each second of hidden communication
  fsdp:
    overlap_slowdown: 0.3478             # ratio: compute time lost for each second of hidden communication
  internevo:
    overlap_slowdown: 0.3842             # ratio: compute time lost for each second of hidden communication
  llm-foundry:
    step_host_us: 7955                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.299              # ratio: compute time lost for each second of hidden communication
  megatron:
    kernel_launch_us: 80.79              # us: host time to issue one kernel
    step_host_us: 18920                  # us: host time each step in which the GPU idles
    overlap_slowdown: 0.1985             # ratio: compute time lost for each second of hidden communication
    pipelined_share: 0.9429              # ratio: share of a matmul under which its own collective can hide
  megatron-deepspeed:
    kernel_launch_us: 46.76              # us: host time to issue one kernel
    step_host_us: 5844                   # us: host time each step in which the GPU idles
    overlap_slowdown: 1                  # ratio: compute time lost for each second of hidden communication
  megatron-legacy:
    kernel_launch_us: 54.48              # us: host time to issue one kernel
    step_host_us: 8588                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.3547             # ratio: compute time lost for each second of hidden communication
  nanotron:
    kernel_launch_us: 82.4               # us: host time to issue one kernel
    step_host_us: 5818                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2243             # ratio: compute time lost for each second of hidden communication
  torchtitan:
    step_host_us: 133700                 # us: host time each step in which the GPU idles
    overlap_slowdown: 0.2516             # ratio: compute time lost for each second of hidden communication
    pipelined_share: 0.8345              # ratio: share of a matmul under which its own collective can hide
  torchtune:
    step_host_us: 3719                   # us: host time each step in which the GPU idles
    overlap_slowdown: 0.4672             # ratio: compute time lost for each second of hidden communication
  transformers:
    kernel_launch_us: 19.8               # us: host time to issue one kernel
    overlap_slowdown: 0.5544             # ratio: compute time lost for each second of hidden communication
