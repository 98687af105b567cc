description: NVIDIA H100 PCIe card, 80 GB
base: h100-sxm-80gb
measured: false
family: h100-pcie
multiprocessors: 114
memory: 81008 MiB
memory_bandwidth: 2000 GB/s
power: 350 W
peak: {fp32: 51 TFLOP/s, tf32: 378 TFLOP/s, bf16: 756 TFLOP/s, fp16: 756 TFLOP/s, fp8: 1513 TFLOP/s}
board: {gpus: 8, kind: pcie, bandwidth: 63 GB/s, host_memory: 1 TiB,
        network: infiniband, nics: 1, nic_bandwidth: 200 Gb/s}
model:
  link: {launch_us: 10, hop_us: 2.5, ramp: 1.2, ring_share: 0.68, pair_factor: 0.95,
         reduction_share: 0, send_share: 0.75, sustained_bandwidth: 1}
  sustained: {matmul: 0.7, fp8_matmul: 0.7, attention: 0.78, streaming: 0.95}
