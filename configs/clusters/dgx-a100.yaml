description: DGX A100 nodes with eight 80 GB GPUs and 8 x 200 Gb/s InfiniBand
gpu: a100-sxm-80gb
host_memory: 2 TiB
network: {kind: infiniband, nics_per_node: 8, nic_bandwidth: 200 Gb/s, nodes_per_leaf: 20, rail_optimized: true}
