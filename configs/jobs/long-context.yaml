# 128k tokens a sequence, split over eight ranks that pass keys and values around a ring.
# Compare the other forms with --vary cp_comm=ring,all_gather,all_to_all.
model: llama-3.1-8b
cluster: {base: dgx-h100, nodes: 4}
training: {framework: megatron, seq_len: 128k, global_batch: 16}
parallel: {tp: 4, cp: 8, cp_comm: ring, sequence_parallel: true, zero: 1}
