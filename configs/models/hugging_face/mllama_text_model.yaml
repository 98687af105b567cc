# After transformers' MllamaTextConfig and the model that it builds: Llama 3.2 Vision without its tower.
rules: [cross_attention_layers]
ignores: [head_dim, tie_word_embeddings]
shape: {extra_tokens: 8}
defaults:
  vocab_size: 128256
  hidden_size: 4096
  intermediate_size: 14336
  num_hidden_layers: 40
  num_attention_heads: 32
  num_key_value_heads: 8
  cross_attention_layers: [3, 8, 13, 18, 23, 28, 33, 38]
