description: NVIDIA L4 PCIe card, 24 GB
base: l40s
measured: false
family: l4
multiprocessors: 58
memory: 22563 MiB
memory_bandwidth: 300 GB/s
power: 72 W
peak: {fp32: 30.3 TFLOP/s, tf32: 60 TFLOP/s, bf16: 121 TFLOP/s, fp16: 121 TFLOP/s, fp8: 242 TFLOP/s}
board: {host_memory: 384 GiB}
model:
  sustained: {matmul: 0.8, fp8_matmul: 0.8, attention: 0.8, streaming: 0.95}
