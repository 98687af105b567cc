# meta-pytorch/torchtune after 0.6: recipes/*.py, torchtune/models/*/_model_builders.py and torchtune/modules/loss/.
name: torchtune
commands: tune:run
keys: "*._component_=torchtune.*"
words: assignments
model: model._component_|policy_model._component_

launch:
  - {when: "tasks", stop: "makes torchtune evaluate a model, and train nothing; give a file that trains"}
  - {when: "orchestration.*", stop: "is of the asynchronous GRPO recipe, whose workers no job describes; give dev/3B_full_grpo or its like"}
  - {when: "prompt|prompt.*|max_new_tokens !optimizer._component_", stop: "makes torchtune generate text, and train nothing; give a file that trains"}
  - {when: "quantizer._component_ !optimizer._component_", stop: "makes torchtune quantize and export a model, and train nothing; give a file that trains"}
  - {when: "@program=*tune?run* !launcher/nproc_per_node=*", cluster.gpus: 1}
  - {when: "!@program @file=*single_device*|*low_memory*", cluster.gpus: 1}

defaults: {gradient_accumulation_steps: 1}

rules:
  - {training.framework: torchtune}
  # Only a checkpoint before the last holds the optimizer's state (checkpointing/_checkpoint_client.py).
  - {when: "!epochs>1 !save_every_n_steps", training.save: weights}
  - {when: "loss._component_=*DPOLoss|*RSOLoss|*IPOLoss", training.method: dpo}
  - {when: "loss._component_=*SimPOLoss", training.method: orpo}
  - {when: teacher_model._component_, training.method: distill, models.teacher.model: $teacher_model._component_}

  # batch_size counts prompts. The tokenizer limits the prompt under PPO, and nothing does under GRPO.
  - when: policy_model._component_
    training.method: ppo
    training.seq_len: $tokenizer.max_seq_len + $max_generated_tokens
    training.global_batch: $batch_size
    training.mini_batch: $ppo_batch_size
    training.update_epochs: $ppo_epochs
    training.micro_batch: $ppo_batch_size / $gradient_accumulation_steps
    training.logprob_micro_batch: $forward_batch_size
    models.reward: true
    rollout.generations: 1
  - when: grpo_samples
    training.method: grpo
    training.micro_batch: $batch_size * $grpo_samples
    training.grad_accum: 1
    rollout.generations: $grpo_samples
  - {when: "@training.method=grpo|ppo", rollout.engine: transformers, training.seq_len: "? prompts have no limit; give the longest with its completion"}
  - {when: "@training.method=grpo|ppo @training.seq_len>$max_generated_tokens", rollout.prompt_len: "@training.seq_len - $max_generated_tokens"}
  - {when: "@training.method=grpo|ppo @training.seq_len !@rollout.prompt_len max_generated_tokens", stop: leaves no room for a prompt; give a larger --seq-len}

  - {training.seq_len: $tokenizer.max_seq_len, training.micro_batch: $batch_size}
  - {training.seq_len: "? tokenizer.max_seq_len sets no limit; give the length of the longest sample"}
  - {when: "!@training.method=ppo", training.grad_accum: $gradient_accumulation_steps}
  - {when: dataset.packed, training.packing: packed}

  - {when: enable_fp8_training, training.precision: fp8}
  - {when: dtype=fp32, training.precision: fp32, training.master_weights: true}
  - {training.precision: $dtype}
  - {when: "enable_activation_checkpointing ac_mode=selective|full", training.recompute: none, warn: turns checkpointing off when ac_mode is set too}
  - {when: enable_activation_checkpointing, training.recompute: full}
  - {when: "ac_mode=selective !enable_activation_checkpointing ac_option>1", training.recompute_layers: "@model.layers / $ac_option"}
  - {when: ac_mode=selective|full, training.recompute: full}
  - {training.recompute: none}
  - {when: enable_activation_offloading, training.offload+: activations}
  - {when: compile|compile.model, training.compile: true}
  - {when: "loss._component_=torch.nn.*|*DPOLoss|*RSOLoss|*IPOLoss|*SimPOLoss|*PPOLoss|*GRPO*Loss", training.fused_loss: false}

  - {when: "optimizer._component_=torch.optim.AdamW|torch.optim.Adam|*.PagedAdamW|*.PagedAdamW32bit", training.optimizer: adam}
  - {when: "optimizer._component_=bitsandbytes.optim.PagedAdamW8bit|*Adam*8bit", training.optimizer: adam-8bit}
  - {when: "optimizer._component_=*.SGD", training.optimizer: sgd}
  - {when: "optimizer._component_=*.Adafactor", training.optimizer: adafactor}
  - {when: "optimizer._component_ !@training.optimizer", refuse: "keeps a state whose size is not known; --optimizer names another"}
  - {when: "optimizer._component_=torch.optim.Adam* !optimizer.fused", training.optimizer_kernel: foreach}
  - {when: optimizer_in_bwd, training.optimizer_in_backward: true}
  - {when: "optimizer._component_=*.Paged*", training.paged_optimizer: true}

  - {when: "model._component_=*lora_*", $model.lora_rank: 8, training.lora.rank: $model.lora_rank, training.lora.targets: $model.lora_attn_modules}
  - {when: "@training.lora.rank model.apply_lora_to_mlp", training.lora.targets+: "gate,up,down"}
  - {when: "@training.lora.rank model.apply_lora_to_output", training.lora.targets+: head}
  - {when: "@training.lora.rank model.quantize_base", training.lora.base_dtype: nf4}
  - {when: "model._component_=*qlora_*", training.lora.base_dtype: nf4}
  - {when: "@training.lora.rank model.lora_dropout", training.lora.dropout: true}
  - {when: "@training.lora.rank model.use_dora", training.lora.dora: true}

  # Each chunk of the loss calls the head, which rounds its weight anew. A tied head is no linear module, and under LoRA
  # only the adapted layers are swapped (swap_lora_linear_with_qat in training/quantization.py).
  - {when: "quantizer._component_=*Int8DynActInt4WeightQAT*", training.fake_quant.weights: int4, training.fake_quant.inputs: int8}
  - {when: "quantizer._component_=*Int4WeightOnlyQAT*", training.fake_quant.weights: int4}
  - {when: "@training.fake_quant.weights @model.tied_embeddings", training.fake_quant.head_copies: 0}
  - {when: "@training.fake_quant.weights @training.lora.rank !model.apply_lora_to_output", training.fake_quant.head_copies: 0}
  - {when: "@training.fake_quant.weights loss._component_=*Linear*|*ChunkedOutput*", $loss.num_output_chunks: 8, training.fake_quant.head_copies: $loss.num_output_chunks}

  - {when: "tokenizer._component_=*transform", $_takes_images: true}
  - {when: "model.encoder_trainable=false|frozen", $freeze_vision_tower: true}
  - {when: "model.fusion_trainable=false|frozen", $freeze_multi_modal_projector: true}
  - {when: "model.decoder_trainable=false|frozen tokenizer._component_=*vision*", $freeze_language_model: true}

  - {when: tensor_parallel_dim>1, parallel.tp: $tensor_parallel_dim}
  - {when: context_parallel_dim>1, parallel.cp: $context_parallel_dim}
  - {when: data_parallel_replicate_dim>1, parallel.shard_group: "@dp / $data_parallel_replicate_dim"}
  - {when: fsdp_cpu_offload, training.offload+: "optimizer,parameters"}
  - {when: fsdp_reshard_after_forward=false, parallel.reshard_after_forward: false}

refuses:
  - {settings: quantizer._component_, why: rounds weights in a form that is not counted}
  - {settings: optimizer.offload_gradients, why: moves tensors to the host}

harmless: >
  *checkpointer.* *checkpoint* output_dir base_model_path name exp_name seed shuffle epochs num_steps max_steps_per_epoch device log_* save_*
  metric_logger.* profiler.* dataset* dataloader.* tokenizer.* collate_fn lr_scheduler.* optimizer.* loss.* kd_* clip_grad_norm
  *_val run_val_* model.* policy_model.* teacher_model.* reward_* custom_sharded_layers tensor_parallel_plan.* data_parallel_shard_dim
  quantizer.* fake_quant_after_n_steps ac_option low_cpu_ram use_distributed_state_dict temperature top_k gamma lmbda kl_coeff whiten_rewards penalise_no_eos
  min_response_length stop_token_ids forward_batch_size enable_kv_cache nproc_per_node nnodes rdzv_* master_* *_dim
