description: NVIDIA A100 SXM4, 40 GB, eight on NVSwitch
base: a100-sxm-80gb
memory: 40536 MiB
memory_bandwidth: 1555 GB/s
board: {host_memory: 1 TiB}
model:
  streaming: {elementwise: 0.89}
