format: 1
gpu: {base: h100-sxm-80gb, memory: 78 GiB, peak: {bf16: 900 TFLOP/s}}
nodes: 8
gpus_per_node: 8
host_memory: 1 TiB
price_per_gpu_hour: 2.5
intra_node: {kind: nvswitch, bandwidth: 400 GB/s}
network: {kind: roce, nics_per_node: 4, nic_bandwidth: 200 Gb/s, nodes_per_leaf: 2, oversubscription: 2}
faults:
  - {node: 1, nic: 0.5}
