description: NVIDIA H100 SXM5, 80 GB, eight on NVSwitch
family: h100
generation: 90
multiprocessors: 132
memory: 81079 MiB
memory_bandwidth: 3350 GB/s
host_link: 53 GB/s
power: 700 W
blas_workspace: 32 MiB
peak: {fp32: 67 TFLOP/s, tf32: 494.5 TFLOP/s, bf16: 989 TFLOP/s, fp16: 989 TFLOP/s, fp8: 1979 TFLOP/s}
board: {gpus: 8, kind: nvswitch, bandwidth: 450 GB/s, host_memory: 2 TiB,
        network: infiniband, nics: 8, nic_bandwidth: 400 Gb/s}
model:
  gemm: {efficiency: 0.81, tile_overhead: 83, small_tile: 0.01, partial_wave: 1,
         bandwidth_share: 0.83, launch_us: 2.9, odd_rows: 0.2, even_rows: 0.35}
  fp8_gemm: {efficiency: 0.76, tile_overhead: 181, small_tile: 0.01, partial_wave: 0.72,
             bandwidth_share: 0.81, launch_us: 4, odd_rows: 0.2, even_rows: 0.35}
  flash1: {forward: 0.16, backward: 0.135, forward_overhead: 80, backward_overhead: 80,
           narrow_head: 0.7, launch_us: 4}
  flash2: {forward: 0.36, backward: 0.345, forward_overhead: 262, backward_overhead: 262,
           narrow_head: 0.87, launch_us: 4}
  flash3: {forward: 0.66, backward: 0.6, forward_overhead: 375, backward_overhead: 580,
           narrow_head: 0.69, launch_us: 6, fp8_forward: 1.35}
  cudnn: {forward: 0.72, backward: 0.63, forward_overhead: 356, backward_overhead: 581,
          narrow_head: 0.72, launch_us: 7, fp8_forward: 1.35}
  streaming: {elementwise: 0.89, rows: 0.7, rows_backward: 0.55, scattered: 0.4, launch_us: 2.5}
  link: {launch_us: 5.2, hop_us: 0.72, ramp: 1.31, ring_share: 0.811, pair_factor: 0.82,
         reduction_share: 0.627, send_share: 0.8, sustained_bandwidth: 1}
  sustained: {matmul: 0.85, fp8_matmul: 0.85, attention: 0.9, streaming: 0.95, power_exponent: 0.4}
