# What transformers' Olmo2Config takes for a key that a config.json leaves out.
vocab_size: 50304
hidden_size: 4096
intermediate_size: 11008
num_hidden_layers: 32
num_attention_heads: 32
