description: NVIDIA H100 SXM5 with 96 GB of HBM2e, limited to 500 W
base: h100-sxm-80gb
measured: false
family: h100-500w
memory: 97280 MiB
memory_bandwidth: 2400 GB/s
power: 500 W
board: {network: roce}
model:
  # No peak is published. Its users count against the SXM peak, so the power limit shows here.
  sustained: {matmul: 0.716, fp8_matmul: 0.716, attention: 0.8, streaming: 0.95}
