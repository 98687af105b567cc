description: NVIDIA H200 SXM, 141 GB, eight on NVSwitch
base: h100-sxm-80gb
memory: 143156 MiB
memory_bandwidth: 4800 GB/s
model:
  gemm: {tile_overhead: 97, bandwidth_share: 0.8, launch_us: 3}
  fp8_gemm: {efficiency: 0.77, tile_overhead: 223, partial_wave: 0.64, bandwidth_share: 0.8}
  flash3: {forward: 0.64}
  streaming: {elementwise: 0.86}
  link: {hop_us: 0.76, ramp: 1.24, ring_share: 0.82, pair_factor: 0.83, reduction_share: 0.624}
