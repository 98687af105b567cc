description: NVIDIA A100 PCIe card, 80 GB
base: a100-sxm-80gb
memory_bandwidth: 1935 GB/s
power: 300 W
board: {gpus: 8, kind: pcie, bandwidth: 31 GB/s, host_memory: 1 TiB,
        network: infiniband, nics: 1, nic_bandwidth: 200 Gb/s}
model:
  gemm: {efficiency: 0.77, tile_overhead: 127, small_tile: 0.69, partial_wave: 0.6,
         bandwidth_share: 0.85, launch_us: 2.6}
  flash2: {backward: 0.54}
  flash3: {backward: 0.54}
  cudnn: {backward: 0.54}
  link: {launch_us: 10, hop_us: 2.5, ramp: 1.2, ring_share: 0.68, pair_factor: 0.95,
         reduction_share: 0, send_share: 0.75, sustained_bandwidth: 1}
  sustained: {matmul: 0.93, attention: 0.9}
