recipe: TrainBiEncoderRecipe
step_scheduler: {global_batch_size: 16, local_batch_size: 2}
model:
  config:
    _target_: transformers.models.llama.configuration_llama.LlamaConfig
    num_hidden_layers: 2
    hidden_size: 256
    intermediate_size: 512
    num_attention_heads: 4
    vocab_size: 1000
dataset: {n_passages: 3}
dataloader: {collate_fn: {p_max_len: 128}}
