# After transformers' BartConfig and the model that it builds. Its positions are offset by two.
both:
  hidden: $d_model
  vocab: $vocab_size
  mlp: $activation_function
  norm: layernorm
  position: learned
  max_positions: $max_position_embeddings + 2
  bias: true
  dropout: $dropout
  tied_embeddings: $tie_word_embeddings
  post_norm: true
  embedding_norm: true
  final_norm: false
encoder:
  shape:
    layers: $encoder_layers
    heads: $encoder_attention_heads
    ffn_hidden: $encoder_ffn_dim
    idle_parameters: 1 - $tie_word_embeddings * $vocab_size * $d_model  # the shared table, which neither side then reads
decoder:
  shape: {layers: $decoder_layers, heads: $decoder_attention_heads, ffn_hidden: $decoder_ffn_dim}
defaults:
  d_model: 1024
  vocab_size: 50265
  activation_function: gelu
  max_position_embeddings: 1024
  dropout: 0.1
  tie_word_embeddings: true
  encoder_layers: 12
  encoder_attention_heads: 16
  encoder_ffn_dim: 4096
  decoder_layers: 12
  decoder_attention_heads: 16
  decoder_ffn_dim: 4096
