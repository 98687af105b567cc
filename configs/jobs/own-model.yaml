# A model stated key by key, on packed documents. A path to a Hugging Face config.json works here too.
model:
  layers: 24
  hidden: 2048
  heads: 16
  kv_heads: 4
  ffn_hidden: 5632
  vocab: 50257
  mlp: swiglu
  norm: rmsnorm
  position: rope
  bias: false
  tied_embeddings: true
cluster: {gpu: a100-sxm-80gb}  # one node
training:
  framework: fsdp
  seq_len: 8192
  document_len: 2048  # attention stops at the documents' borders
  global_batch: 64
parallel: {zero: 0}  # DDP
