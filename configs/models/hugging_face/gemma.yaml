# What transformers' GemmaConfig takes for a key that a config.json leaves out.
vocab_size: 256000
hidden_size: 3072
intermediate_size: 24576
num_hidden_layers: 28
num_attention_heads: 16
num_key_value_heads: 16
tie_word_embeddings: true
head_dim: 256
