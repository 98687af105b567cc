description: NVIDIA A40 PCIe card, 48 GB
base: rtx-a6000
memory: 45416 MiB
memory_bandwidth: 696 GB/s
peak: {fp32: 37.4 TFLOP/s, tf32: 74.8 TFLOP/s, bf16: 149.7 TFLOP/s, fp16: 149.7 TFLOP/s, fp8: none}
