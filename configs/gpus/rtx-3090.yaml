description: NVIDIA GeForce RTX 3090, 24 GB
base: rtx-4090
generation: 86
multiprocessors: 82
memory: 24252 MiB
memory_bandwidth: 936 GB/s
power: 350 W
peak: {fp32: 35.6 TFLOP/s, tf32: 35.6 TFLOP/s, bf16: 71 TFLOP/s, fp16: 71 TFLOP/s, fp8: none}
