# What transformers' GPTNeoXConfig takes for a key that a config.json leaves out.
vocab_size: 50432
hidden_size: 6144
intermediate_size: 24576
num_hidden_layers: 44
num_attention_heads: 64
attention_bias: true
use_parallel_residual: true
