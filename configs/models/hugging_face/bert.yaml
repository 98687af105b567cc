# After transformers' BertConfig and the model that it builds.
rules: [bert]
ignores: [num_key_value_heads, head_dim]
defaults:
  vocab_size: 30522
  hidden_size: 768
  intermediate_size: 3072
  num_hidden_layers: 12
  num_attention_heads: 12
  tie_word_embeddings: true
  max_position_embeddings: 512
  type_vocab_size: 2
  hidden_dropout_prob: 0.1
  attention_probs_dropout_prob: 0.1
  num_labels: 2
  architectures: [BertForMaskedLM]
