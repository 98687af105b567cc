model: {base: llama-3-8b, layers: 8, sliding_window: 1k, full_attention_every: 2}
cluster: {gpu: h100, nodes: 2, network: {kind: roce, nics_per_node: 4, nic_bandwidth: 200 Gb/s}}
training: {seq_len: 2048, global_batch: 16, micro_batch: 1, precision: fp8, recompute: full, recompute_layers: 1, tokens: 1B}
parallel: {tp: 2, pp: 2, cp: 2, virtual_stages: 2, zero: 1, sequence_parallel: true, overlap: {tp: true}}
run: {node_mtbf: 1000 h, storage_bandwidth: 10 GB/s}
