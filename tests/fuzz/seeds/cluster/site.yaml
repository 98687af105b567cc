nodes: 4
gpus_per_node: 4
intra_node: {kind: pcie, bandwidth: 32 GB/s, latency: 5 us, gpus_per_switch: 2}
network: {kind: efa, node_bandwidth: 400 Gb/s, nodes_per_leaf: 2, oversubscription: 2, rail_optimized: false}
faults: [{ranks: [2, 9-11], link: 0.5}, {node: 3, nic: 0.5}]
