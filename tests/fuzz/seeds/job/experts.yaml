model:
  {layers: 5, hidden: 512, heads: 8, vocab: 1000, mlp: swiglu, norm: rmsnorm, position: rope, bias: false,
   tied_embeddings: false, mtp_layers: 1,
   moe: {experts: 8, top_k: 2, ffn_hidden: 256, shared_ffn_hidden: 256, dense_layers: 1, groups: 2, top_groups: 1},
   mla: {q_rank: 64, kv_rank: 32, qk_nope_dim: 32, qk_rope_dim: 16, v_dim: 32}}
cluster: {gpu: h800, gpus: 8, faults: [{rank: 5, speed: 0.8}]}
training: {framework: generic, seq_len: 256, grad_accum: 4, moe_imbalance: 1.5, recompute_modules: [moe_act, mla_up]}
parallel: {pp: 2, ep: 4, schedule: dualpipe-v, layers_per_stage: "Et|tt|t|tmL", moe_dispatcher: deepep, zero: 1}
