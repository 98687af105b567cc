description: NVIDIA GeForce RTX 4090, 24 GB
base: l40s
measured: false
family: geforce
multiprocessors: 128
memory: 24210 MiB
memory_bandwidth: 1008 GB/s
power: 450 W
# With fp32 accumulation, which training uses and GeForce cards run at half rate.
peak: {fp32: 82.6 TFLOP/s, tf32: 82.6 TFLOP/s, bf16: 165 TFLOP/s, fp16: 165 TFLOP/s, fp8: 330 TFLOP/s}
board: {gpus: 1, slots: 8, host_memory: 128 GiB, nic_bandwidth: 10 Gb/s}
model:
  # At half rate the tensor cores are seldom short of operands.
  gemm: {efficiency: 0.96, bandwidth_share: 0.9}
  fp8_gemm: {efficiency: 0.93, bandwidth_share: 0.9}
  flash1: {forward: 0.5, backward: 0.45}
  flash2: {forward: 0.92, backward: 0.82}
  flash3: {forward: 0.92, backward: 0.82}
  cudnn: {forward: 0.92, backward: 0.82}
  streaming: {elementwise: 0.9}
  # Without peer access, transfers pass through host memory.
  link: {ring_share: 0.4, send_share: 0.45}
  sustained: {matmul: 0.96, fp8_matmul: 0.96, attention: 0.96, streaming: 0.95}
