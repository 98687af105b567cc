# After transformers' T5Config and the model that it builds. Release 5 ties the head whatever the file says; the
# checkpoints of T5 1.1 and Flan-T5 have a head of their own, so the file is followed.
both:
  hidden: $d_model
  heads: $num_heads
  head_dim: $d_kv
  ffn_hidden: $d_ff
  vocab: $vocab_size
  mlp: $feed_forward_proj
  norm: rmsnorm
  position: relative
  position_buckets: $relative_attention_num_buckets
  bias: false
  dropout: $dropout_rate
  mlp_dropout: true
  handwritten_gelu: true  # gated-gelu is gelu_new
  saved_copies: 2  # each norm keeps its input in 16 bits as well as in fp32
encoder:
  shape: {layers: $num_layers, tied_embeddings: true}
decoder:
  shape: {layers: $num_decoder_layers|$num_layers, tied_embeddings: $tie_word_embeddings}
defaults:
  num_layers: 6
  d_model: 512
  num_heads: 8
  d_kv: 64
  d_ff: 2048
  vocab_size: 32128
  feed_forward_proj: relu
  relative_attention_num_buckets: 32
  dropout_rate: 0.1
  tie_word_embeddings: true
