description: AWS p4d.24xlarge nodes with eight 40 GB A100 and 400 Gb/s EFA
gpu: a100-sxm-40gb
host_memory: 1152 GiB
network: {kind: efa, nics_per_node: 4, nic_bandwidth: 100 Gb/s}
