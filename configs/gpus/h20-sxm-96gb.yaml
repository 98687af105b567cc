description: NVIDIA H20, 96 GB, Hopper's memory and links with few tensor cores
base: h100-sxm-80gb
measured: false
family: h20
multiprocessors: 78
memory: 97280 MiB
memory_bandwidth: 4000 GB/s
power: 500 W
peak: {fp32: 44 TFLOP/s, tf32: 74 TFLOP/s, bf16: 148 TFLOP/s, fp16: 148 TFLOP/s, fp8: 296 TFLOP/s}
board: {nics: 4}
model:
  # Tensor cores this slow are seldom short of operands or of power.
  gemm: {efficiency: 0.94, tile_overhead: 30, odd_rows: 0.5, even_rows: 0.7}
  fp8_gemm: {efficiency: 0.93, tile_overhead: 60, odd_rows: 0.5, even_rows: 0.7}
  flash1: {forward: 0.35, backward: 0.3}
  flash2: {forward: 0.62, backward: 0.6}
  flash3: {forward: 0.9, backward: 0.82, forward_overhead: 150, backward_overhead: 200, narrow_head: 0.9}
  cudnn: {forward: 0.9, backward: 0.82, forward_overhead: 150, backward_overhead: 200, narrow_head: 0.9}
  sustained: {matmul: 0.98, fp8_matmul: 0.98, attention: 0.98, streaming: 0.95}
