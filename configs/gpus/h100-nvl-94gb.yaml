description: NVIDIA H100 NVL card, 94 GB, in bridged pairs
base: h100-pcie-80gb
multiprocessors: 132
memory: 95330 MiB
memory_bandwidth: 3900 GB/s
power: 400 W
peak: {fp32: 60 TFLOP/s, tf32: 417.5 TFLOP/s, bf16: 835 TFLOP/s, fp16: 835 TFLOP/s, fp8: 1670 TFLOP/s}
board:
  kind: nvlink
  bandwidth: 300 GB/s
  wirings:
    - [[0, 1, 0, 0, 0, 0, 0, 0],
       [1, 0, 0, 0, 0, 0, 0, 0],
       [0, 0, 0, 1, 0, 0, 0, 0],
       [0, 0, 1, 0, 0, 0, 0, 0],
       [0, 0, 0, 0, 0, 1, 0, 0],
       [0, 0, 0, 0, 1, 0, 0, 0],
       [0, 0, 0, 0, 0, 0, 0, 1],
       [0, 0, 0, 0, 0, 0, 1, 0]]
