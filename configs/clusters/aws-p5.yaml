description: AWS p5.48xlarge nodes with eight H100 and 3200 Gb/s EFA
gpu: h100-sxm-80gb
host_memory: 2 TiB
network: {kind: efa, nics_per_node: 32, nic_bandwidth: 100 Gb/s}
