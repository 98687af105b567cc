description: DGX H100 nodes with eight GPUs and 8 x 400 Gb/s InfiniBand
gpu: h100-sxm-80gb
host_memory: 2 TiB
network: {kind: infiniband, nics_per_node: 8, nic_bandwidth: 400 Gb/s, nodes_per_leaf: 32, rail_optimized: true}
