model: {base: gpt-2, layers: 4}
cluster: {gpu: h100, nodes: 2, mixed: [{nodes: 1, gpu: h200}]}
training: {framework: generic, seq_len: 128, grad_accum: 3, offload: [optimizer, activations], attention: unfused}
parallel: {pp: 2, zero: 3, shard_group: 4, schedule: zb-h1, layers_per_stage: balanced, order: tp-pp-dp}
