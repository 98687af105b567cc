# A pipeline schedule from a file, in PyTorch's notation: a row for each stage.
model: llama-3.2-3b
cluster: {gpu: h100, gpus: 2}
training: {framework: generic, seq_len: 4096, grad_accum: 4}
parallel: {pp: 2, schedule: own-schedule.csv}
