# What transformers' BloomConfig takes for a key that a config.json leaves out.
vocab_size: 250880
hidden_size: 64
n_layer: 2
n_head: 8
tie_word_embeddings: true
