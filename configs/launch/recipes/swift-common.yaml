# What ms-swift 4.4 and Megatron-SWIFT share: swift/arguments/, rlhf_trainers/args_mixin.py and cli/main.py.
model: model

# Release 3 had the first, and release 2 the others.
older:
  train_type: tuner_type
  sft_type: tuner_type
  model_id_or_path: model
  batch_size: per_device_train_batch_size
  eval_batch_size: per_device_eval_batch_size
  lora_target_modules: target_modules

launch:
  # Without NPROC_PER_NODE or NNODES there is one process.
  - {when: "@program !launcher/launcher !environment/nproc_per_node|environment/nnodes=* !use_ray", cluster.gpus: 1}
  - {$launcher/launcher: swift}

defaults:
  lora_rank: 8
  lora_dropout: 0.05
  target_modules: all-linear
  max_completion_length: 512

rules:
  - {when: "@program=*rlhf*", $rlhf_type: dpo}
  - {when: rlhf_type=dpo, training.method: dpo}
  - {when: "rlhf_type=orpo|simpo|cpo", training.method: orpo}
  - {when: rlhf_type=kto, training.method: kto}
  - {when: rlhf_type=rm, training.method: reward}
  - {when: rlhf_type=gkd, training.method: distill, $lmbda: 0.5}
  - {when: rlhf_type=grpo, training.method: grpo, $beta: 0.04}
  - {when: rlhf_type=ppo, training.method: ppo, $response_length: $max_completion_length}
  - {when: "rlhf_type !@training.method", refuse_word: is a method that no job describes}

  # The collators in template/base.py give each passage a row. An embedding model's query has one of its own.
  - {when: "task_type=seq_cls|reranker", training.method: classify}
  - {when: task_type=generative_reranker, training.method: rerank}
  - {when: task_type=embedding, training.method: embed}
  - {training.method: lm}
  - when: task_type=*reranker
    $environment/max_positive_samples: 1
    $environment/max_negative_samples: 7
    training.sequences_per_sample: $environment/max_positive_samples * ( 1 + $environment/max_negative_samples )
  - {when: "task_type=embedding loss_type=cosine_similarity|*contrastive", training.sequences_per_sample: 2}
  - {when: task_type=embedding, training.sequences_per_sample: "? only the dataset tells how many negatives a sample has; give that number plus 2"}
  - {when: "task_type=embedding|*reranker loss_type", $_has_own_loss: true}

  - when: "rlhf_type=gkd|grpo teacher_model_server|teacher.gpus"
    models.teacher: false
    warn: serves the teacher from other GPUs, which are not judged
  - {when: "rlhf_type=gkd !teacher_model=*", $teacher_model: $model}
  - {when: "rlhf_type=grpo teacher_model=*", models.teacher.model: $teacher_model}
  - {when: "rlhf_type=gkd|grpo teacher_model offload_teacher_model", models.teacher.offload_idle: parameters}
  - {when: "rlhf_type=gkd|grpo teacher_model teacher_deepspeed=zero3*", models.teacher.parallel.zero: 3}
  - {when: "rlhf_type=gkd|grpo teacher_model teacher_deepspeed=zero3_offload", models.teacher.offload: parameters}

  # Where a step generates, max_length limits the prompt.
  - {when: "rlhf_type=grpo|ppo", $max_prompt_length: $max_length}
  - {when: "rlhf_type=gkd lmbda|seq_kd", training.seq_len: $max_length + $max_completion_length}
  - {when: "!rlhf_type=grpo|ppo packing", training.seq_len: $packing_length}
  - {when: "!rlhf_type=grpo|ppo !max_length=-1", training.seq_len: $max_length}
  - {when: "!rlhf_type=grpo|ppo", training.seq_len: "? without max_length a sample may fill the model's context; give the longest"}
  - {when: packing, training.packing: packed}
  - {when: padding_free, training.packing: padding_free}

  - {when: "tuner_type=lora|lora_llm|longlora", training.lora.rank: $lora_rank, training.lora.targets: $target_regex|target_modules}
  - {when: "tuner_type=lora|longlora|adalora lora_dropout", training.lora.dropout: true}
  - {when: tuner_type=lora_llm, training.lora.modules_to_save: towers}
  - {when: "!tuner_type=lora_llm", $freeze_vit: true, $freeze_aligner: true}
  - {when: tuner_type=longlora, training.document_len: "@training.seq_len / 4", warn: is counted without the copies that shift its groups of tokens}
  - {when: tuner_type=adalora, $adalora_init_r: 12, training.lora.rank: $adalora_init_r, training.lora.targets: $target_modules}
  # LISA picks its first layers before the optimizer is made, which so never holds more (callbacks/lisa.py).
  - {when: "tuner_type=full lisa_activated_layers !@model.vision !@model.audio", training.trained_layers: $lisa_activated_layers}
  - when: tuner_type=llamapro
    $llamapro_num_new_blocks: 4
    model.layers: "@model.layers + $llamapro_num_new_blocks"
    training.trained_layers: $llamapro_num_new_blocks
    training.frozen+: "embedding,head"
  - {when: "tuner_type !tuner_type=lora|lora_llm|longlora|adalora|llamapro|full", refuse_word: is neither full tuning nor plain LoRA}
  - {when: tuner_type=lora|longlora|adalora, training.lora.modules_to_save: $modules_to_save}
  - {$use_peft: false}

  - {when: "rlhf_type=grpo|gkd", $vllm_gpu_memory_utilization: 0.9}
  - {when: "rlhf_type=grpo|gkd use_vllm vllm_server_host|vllm_server_base_url=*", $vllm_mode: server}
  - {when: "rlhf_type=grpo|gkd use_vllm !vllm_mode=server sleep_level", rollout.sleep: true}
  - {when: "rlhf_type=grpo|gkd use_vllm !vllm_mode=server offload_model", training.offload_idle+: parameters}
  - {when: "rlhf_type=grpo|gkd use_vllm !vllm_mode=server offload_optimizer", training.offload_idle+: optimizer}
  - {$max_pixels: $environment/max_pixels}
  - {when: environment/image_max_token_num, $max_pixels: $environment/image_max_token_num * 1024}

renames: {model_name: "", modules_to_save: ""}  # a persona; idle without adapters

details: >
  _* offload_model offload_optimizer offload_bridge teacher_deepspeed teacher_kl_coef reward_model_plugin ref_adapters
  vit_gradient_checkpointing* lora_* target_modules target_regex freeze_parameters_ratio

refuses:
  - {settings: freeze_parameters* trainable_parameters* lisa_activated_layers, why: trains only a part of the model}
  - {settings: chord_sft_dataset, why: mixes a supervised batch into each step}

unpriced: multi_turn_scheduler dynamic_sample async_generate move_model_batches

harmless: >
  tuner_type model_type model_author model_kwargs use_hf check_model task_type num_labels problem_type load_* cached_* val_dataset dataset* split_*
  columns system agent_template template* loss_scale *thinking* response_prefix use_chat_template truncation_strategy lazy_tokenize
  streaming shuffle_* external_plugins custom_register_path adapters merge_lora init_weights new_special_tokens enable_channel_loss
  *_lr *_aux_loss_* max_epochs num_train_epochs early_stop_interval advantage_* overlong_filter soft_* tau_* fipo_* sft_alpha chord_*
  gkd_logits_topk use_gym_env gym_env max_turns sleep_level stop_words rope_scaling max_model_len group_by_length dataloader_* env.*
