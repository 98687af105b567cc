# The further models and the generation of TRL's trainers, whose names the tools around them share. The defaults are those of
# trainer/ and experimental/ in huggingface/trl 1.9.
rules:
  - {when: "@training.method=distill !@models.teacher=false", models.teacher.model: $teacher_model_name_or_path|teacher_model|teacher_model_id}
  - {when: "@training.method=distill !@models.teacher=false", models.teacher.model: "? no teacher is named"}
  - {when: "@training.method=distill lmbda", rollout.on_policy: $lmbda, $max_new_tokens: 128}
  - when: "@rollout.on_policy @training.seq_len>$max_completion_length|max_new_tokens"
    rollout.prompt_len: "@training.seq_len - $max_completion_length|max_new_tokens"
  - {when: "@training.method=distill use_vllm"}
  - {when: "@training.method=dpo|kto precompute_ref_log_probs|reference_free", models.reference: false}
  - when: "@training.method=dpo|kto precompute_ref_log_probs precompute_ref_batch_size>$per_device_train_batch_size"
    refuse: runs the reference on larger batches than training takes
  - {when: "@training.method=grpo !beta", models.reference: false}
  # Under LoRA a reference is a second copy only if it is named.
  - {when: "@training.method=dpo|kto|grpo|ppo ref_model|ref_model_name_or_path=*", models.reference.model: $ref_model|ref_model_name_or_path}
  - {when: "@training.method=grpo|ppo|online_dpo", models.reward.model: $reward_model_name_or_path|reward_model_path|reward_model}

  # Online DPO and XPO draw two completions for each prompt of a microbatch, and cut the prompt to max_length.
  - when: "@training.method=online_dpo"
    $max_new_tokens: 64
    $vllm_gpu_memory_utilization: 0.55
    rollout.generations: 2
    rollout.max_seqs: "@training.micro_batch"
  - {when: "@training.method=online_dpo @training.seq_len>$max_new_tokens", rollout.prompt_len: "@training.seq_len - $max_new_tokens"}
  - {when: "@training.method=online_dpo !@rollout.prompt_len max_new_tokens", stop: leaves no room for a prompt; give a larger max_length}
  - {when: "@training.method=online_dpo use_vllm", rollout.max_len: "@training.seq_len + $max_new_tokens"}

  - when: "@training.method=ppo"
    $response_length: 53
    $num_ppo_epochs: 4
    $max_completion_length: $response_length
    rollout.generations: 1
    models.critic.model: $reward_model_path|reward_model
  - {when: "@training.method=grpo", $max_completion_length: 512, $num_generations: 8, rollout.generations: $num_generations}
  - {when: "@training.method=grpo|ppo", training.seq_len: $max_prompt_length + $max_completion_length}
  - {when: "@training.method=grpo|ppo", training.seq_len: "? prompts have no limit; give the longest with its completion"}
  - {when: "@training.method=grpo|ppo", rollout.prompt_len: $max_prompt_length}
  - {when: "@training.method=grpo|ppo @training.seq_len>$max_completion_length", rollout.prompt_len: "@training.seq_len - $max_completion_length"}
  - when: "@training.method=grpo|ppo @training.seq_len !@rollout.prompt_len max_completion_length"
    stop: leaves no room for a prompt; give a larger --seq-len

  # A rollout feeds steps_per_generation microbatches, which by default are those of one update.
  - {when: "@training.method=grpo", $_update_batch: $per_device_train_batch_size * $gradient_accumulation_steps * @dp}
  - {when: "@training.method=grpo generation_batch_size>$_update_batch", training.mini_batch: $_update_batch}
  - {when: "@training.method=grpo steps_per_generation>$gradient_accumulation_steps", training.mini_batch: $_update_batch}
  - {when: "@training.method=grpo", training.global_batch: $generation_batch_size}
  - {when: "@training.method=grpo !@training.global_batch", training.grad_accum: $steps_per_generation|gradient_accumulation_steps}
  - {when: "@training.method=grpo|ppo", training.update_epochs: $num_iterations|num_ppo_epochs}

  - {when: "@training.method=grpo|ppo|online_dpo !use_vllm", rollout.engine: transformers}
  - {when: "@training.method=grpo|ppo|online_dpo use_vllm", $vllm_tensor_parallel_size: 1, rollout.engine: vllm, rollout.tp: $vllm_tensor_parallel_size}
  - {when: "@rollout.on_policy use_vllm", $vllm_tensor_parallel_size: 1, rollout.engine: vllm, rollout.tp: $vllm_tensor_parallel_size}
  - when: "@rollout.engine=vllm vllm_mode=server !@rollout.gpus"
    rollout.gpus: $vllm_tensor_parallel_size
    warn: starts no engine here, so the server is taken to be one replica; --set rollout.gpus=N gives its GPUs
  - {when: "@rollout.engine=vllm !vllm_mode=server", $vllm_gpu_memory_utilization: 0.3, rollout.memory_share: $vllm_gpu_memory_utilization}
  - {when: "@rollout.engine=vllm !vllm_mode=server vllm_enable_sleep_mode", rollout.sleep: true}
  - {when: "@rollout.engine=vllm", rollout.sleep: false, rollout.max_seqs: $vllm_max_num_seqs}
  - {when: "@rollout.engine=vllm", rollout.max_len: $vllm_max_model_length|vllm_max_model_len}
  - {when: "@rollout.engine=vllm !vllm_mode=server", rollout.max_len: 0}
  - {when: "@rollout.engine=vllm vllm_enforce_eager", rollout.cuda_graphs: false}
  - {when: "!@training.method=grpo|ppo|online_dpo|distill !use_vllm=* vllm_*", refuse: "tells of a generation engine, which may take a share of the same GPUs"}

details: >
  beta *_beta lmbda seq_kd temperature top_[pk] min_p repetition_penalty max_new_tokens max_completion_length max_prompt_length
  num_generations* num_iterations num_ppo_epochs num_mini_batches response_length epsilon* delta reward_funcs reward_weights
  *scale_rewards center_rewards_coefficient whiten_rewards mask_truncated_completions importance_sampling_level kl_* *_alpha
  simpo_gamma gamma_beta_ratio tpo_* *desirable_weight loss_weights ref_model_mixup_alpha ref_model_sync_steps sync_ref_model *_revision
  log_completions num_completions_to_print disable_dropout generation_kwargs* total_episodes missing_eos_penalty stop_token*
  sft_model_path local_rollout_forward_batch_size teacher_model_init_kwargs* top_entropy_quantile vllm_* offload_teacher_model

refuses:
  - {settings: "*teacher* kd_* distill* use_kd use_distill*", why: tells of a teacher beside the model that is trained, together: true}
  - {settings: ref_* reference_*, why: tells of a reference model beside the one that is trained, together: true}
  - {settings: reward_model* value_model* critic_* rm_*, why: tells of a reward or value model beside the one that is trained, together: true}
  - settings: draft_* assistant_model* judge* aux_model* auxiliary_model* second_model* guide_model*
    why: tells of a second model beside the one that is trained
    together: true
  - {settings: use_vllm use_sglang vllm sglang, why: "runs a generation engine, which may take a share of the same GPUs"}
