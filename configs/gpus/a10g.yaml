description: NVIDIA A10G PCIe card, 24 GB, as in AWS g5
base: rtx-3090
multiprocessors: 80
memory: 22590 MiB
memory_bandwidth: 600 GB/s
host_link: 13 GB/s
power: 300 W
peak: {fp32: 35 TFLOP/s, tf32: 35 TFLOP/s, bf16: 70 TFLOP/s, fp16: 70 TFLOP/s, fp8: none}
board: {gpus: 8, bandwidth: 16 GB/s, host_memory: 768 GiB, nic_bandwidth: 100 Gb/s}
model:
  gemm: {efficiency: 0.92}
  streaming: {elementwise: 0.8}
