# A V-shaped schedule that fills the bubble with weight gradients. 42 layers do not divide over its 8 chunks,
# and a vocabulary of 256,000 makes the head as slow as several layers, so the simulator deals them out.
model: gemma-2-9b
cluster: {gpu: h200}
training: {framework: generic, seq_len: 4096, global_batch: 64}
parallel: {pp: 4, schedule: zb-v, layers_per_stage: balanced, zero: 1}
