description: NVIDIA RTX A6000 PCIe card, 48 GB
base: l40s
measured: false
family: a6000
generation: 86
multiprocessors: 84
memory: 48669 MiB
memory_bandwidth: 768 GB/s
power: 300 W
peak: {fp32: 38.7 TFLOP/s, tf32: 77.4 TFLOP/s, bf16: 154.8 TFLOP/s, fp16: 154.8 TFLOP/s, fp8: none}
board: {host_memory: 512 GiB}
model:
  gemm: {efficiency: 0.78, bandwidth_share: 0.88}
  streaming: {elementwise: 0.88}
