format: 1
model: {layers: 4, hidden: 1024, heads: 16, vocab: 32000, mlp: gelu, norm: layernorm, position: rope, bias: true, tied_embeddings: false}
cluster: {gpu: a100-sxm-80gb, gpus: 2}
training: {framework: ideal, seq_len: 1024, grad_accum: 2}
parallel: {pp: 2, schedule: schedule.csv}
