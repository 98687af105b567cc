model: {base: mixtral-8x7b, layers: 2}
cluster: {gpu: h100, gpus: 16}
training: {seq_len: 1024, global_batch: 8, moe_capacity_factor: 1.25, precision: fp8, fp8_recipe: blockwise}
parallel: {tp: 2, cp: 2, ep: 4, etp: 2, sequence_parallel: true, moe_dispatcher: all_gather, zero: 1, overlap: {ep: false}}
