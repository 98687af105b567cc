model:
  dtype: bfloat16
  model_config: {is_llama_config: true, hidden_act: silu, hidden_size: 512, intermediate_size: 1024, num_attention_heads: 8,
                 num_key_value_heads: 2, num_hidden_layers: 4, tie_word_embeddings: true, vocab_size: 1024}
optimizer: {zero_stage: 1, accumulate_grad_in_fp32: true}
parallelism: {dp: 2, pp: 2, tp: 2, pp_engine: 1f1b, tp_mode: REDUCE_SCATTER}
tokens: {sequence_length: 256, micro_batch_size: 2, batch_accumulation_per_replica: 4, train_steps: 10}
