# TrainingArguments in Transformers 4.57 and 5.17 (training_args.py), PEFT's options under the names of TRL's ModelConfig,
# and the other names that scripts commonly give them. Its marks stand in launch/trainer/format.cpp.
name: the Hugging Face Trainer
base: [trl-methods]
code: trainer
model: model_name_or_path|model_name|model_id
config: config_name
# Words in the name of a script or of a recipe's folder. A teacher takes part in SFT; other methods may only follow it.
tasks: >
  gkd distill distillation kd minillm gold sdft ssd sft online xpo nash sdpo tpo bco prm dpo ipo mpo orpo cpo simpo kto grpo rloo
  gspo dapo gmpo ppo reward rm rlhf

older: {per_gpu_train_batch_size: per_device_train_batch_size}

defaults: {per_device_train_batch_size: 8, gradient_accumulation_steps: 1}

rules:
  - {training.framework: transformers}

  # The method: by the script's name, or else by settings that only one method has.
  - {when: "!@training.method @task=sdpo|sdft|minillm", refuse_word: is a method that no job describes}
  - {when: "@task=online|xpo|nash", training.method: online_dpo}
  - when: "@task=nash"
    training.micro_batch: $per_device_train_batch_size
    rollout.generations: 1
    warn: also generates from a mixture of the model and the reference, whose time is left out
  - {when: "@task=prm", training.method: classify}
  - {when: "@task=bco", training.method: dpo, training.sequences_per_sample: 1}
  - {when: "@task=tpo", training.method: dpo, models.reference: false}
  - {when: "@task=tpo !tpo_alpha=0|0.0", training.sequences_per_sample: 3}
  - {when: "@task=ssd", training.method: distill, models.teacher: false}
  - {when: "!@training.method !@task=*po|kto|rloo|reward|rm teacher_model_name_or_path|teacher_model|teacher_model_id=*", training.method: distill}
  - {when: "@task=sft", training.method: lm}
  - {when: "@task=dpo|ipo|mpo", training.method: dpo}
  - {when: "@task=orpo|cpo|simpo", training.method: orpo}
  - {when: "@task=kto", training.method: kto}
  - {when: "@task=reward|rm", training.method: reward}
  - {when: "@task=grpo|rloo|gspo|dapo|gmpo", training.method: grpo}
  - {when: "@task=ppo", training.method: ppo}
  - {when: "@task=gkd|distill|distillation|kd|gold", training.method: distill}
  - {when: num_ppo_epochs, training.method: ppo}
  - {when: num_generations|reward_funcs, training.method: grpo}
  - {when: desirable_weight|undesirable_weight, training.method: kto}
  - {when: simpo_gamma|cpo_alpha, training.method: orpo}
  - {when: "!@training.method rpo_alpha|precompute_ref_log_probs|ref_model|ref_model_name_or_path", training.method: dpo}
  - {when: "beta|max_prompt_length|max_completion_length", training.method: "? this may be for DPO, ORPO, KTO or GRPO; only the script tells which"}
  - {when: "loss_type !loss_type=nll|chunked_nll|dft", training.method: "? loss_type is no loss of next-token training"}
  - {when: "@task=sft !_has_own_loss loss_type !loss_type=nll|chunked_nll|dft", refuse: is no loss of next-token training}
  - {when: "@task=rlhf", training.method: "? the script's name tells of RLHF, but not of its method"}

  # Batches. Where a step generates, they follow from the rollout.
  - {when: "@training.method=online_dpo", training.micro_batch: 2 * $per_device_train_batch_size, $max_length: 512}
  - {training.micro_batch: $per_device_train_batch_size}
  - {when: "!@training.method=grpo|ppo max_length|max_seq_length=none", training.seq_len: "? no limit is set; give the length of the longest sample"}
  - when: "!@training.method=grpo|ppo"
    training.seq_len: $max_length|max_seq_length|model_max_length|block_size|cutoff_len|seq_length|max_seq_len
  - when: "max_seq_length|model_max_length|block_size|cutoff_len|seq_length|max_seq_len>$max_length|max_seq_length|model_max_length|block_size|cutoff_len|seq_length"
    warn: is longer than the length that is taken; --seq-len overrules that
  - {when: "gradient_accumulation_steps=1 !@training.method=grpo", training.grad_accum: $launcher/deepspeed_config.gradient_accumulation_steps}
  - {when: "!@training.method=grpo", training.grad_accum: $gradient_accumulation_steps}
  - {when: packing, training.packing: packed}
  - {when: padding_free, training.packing: padding_free}
  - {when: max_steps>0, training.steps: $max_steps}
  - {when: "@training.samples !max_steps>0", training.epochs: $num_train_epochs}

  # accelerate's ParallelismConfig. Its sp is DeepSpeed's Ulysses.
  - {when: launcher/parallelism_config.parallelism_config_tp_size>1, parallel.tp: $launcher/parallelism_config.parallelism_config_tp_size}
  - {when: launcher/parallelism_config.parallelism_config_cp_size>1, parallel.cp: $launcher/parallelism_config.parallelism_config_cp_size}
  - {when: launcher/parallelism_config.parallelism_config_sp_size>1, parallel.cp: $launcher/parallelism_config.parallelism_config_sp_size}
  - {when: "@parallel.tp>1 launcher/parallelism_config.parallelism_config_tp_size>1", training.added_axes+: tp}
  - {when: "@parallel.cp>1 launcher/parallelism_config.parallelism_config_cp_size|launcher/parallelism_config.parallelism_config_sp_size>1", training.added_axes+: cp}

  - {when: fp16, training.precision: fp16}
  - {when: bf16, training.precision: bf16}
  - {when: gradient_checkpointing|fsdp_config.activation_checkpointing|fsdp_config.fsdp_activation_checkpointing, training.recompute: full}
  - {training.recompute: none}
  - {when: "@training.recompute=full", training.reentrant: $gradient_checkpointing_kwargs.use_reentrant}
  - {when: "@training.recompute=full gradient_checkpointing_kwargs=*reentrant*false*", training.reentrant: false}
  - {when: "@training.recompute=full gradient_checkpointing_kwargs=*reentrant*true*", training.reentrant: true}
  - {when: activation_offloading, training.offload+: activations}
  - {when: torch_compile, training.compile: true}
  - {training.compile: false}

  - {when: "attn_implementation|flash_attn=sdpa", training.attention: sdpa}
  - {when: "attn_implementation|flash_attn=flash_attention_2|fa2|true|*flash-attn|*flash-attn2", training.attention: flash2}
  - {when: "attn_implementation|flash_attn=flash_attention_3|fa3|*flash-attn3", training.attention: flash3}
  - {when: "attn_implementation|flash_attn=eager|disabled", training.attention: unfused}
  - {when: use_flash_attention_2|use_flash_attn, training.attention: flash2}
  - {when: "@model.moe.experts", training.fused.grouped_mlp: true}  # grouped_mm, the default of release 5
  - {when: "@model.moe.experts experts_implementation|experts_impl=eager", training.fused.grouped_mlp: false}
  # A tool's table says whether it asks a release before 5.17 for the routers' logits. DeepSeek's models have no such loss.
  - {when: "_balances_routers @model.moe.experts !@model.mla.kv_rank _drops_padding_mask", training.router_loss: one_hot}
  - {when: "_balances_routers @model.moe.experts !@model.mla.kv_rank", training.router_loss: masked_one_hot}

  # A loss that the Trainer computes itself gets the labels in place of the model, which then returns whole logits even
  # under Liger (compute_loss in trainer.py).
  - {when: label_smoothing_factor, training.fused_loss: false, training.label_smoothing: true}
  - {when: loss_type=dft, training.fused_loss: false, unpriced: true}
  # The losses of TRL's other methods read the last hidden state, and so need no patch of the model.
  - when: "_lacks_liger !@training.method=dpo|kto|grpo|distill use_liger_kernel|use_liger"
    training.fused_loss: false
    warn: leaves the loss as it is, as Liger has no patch for this model's
  - {when: "use_liger_kernel|use_liger !liger_kernel_config.fused_linear_cross_entropy=false", training.fused_loss: true}
  - {when: "use_liger_kernel|use_liger !_lacks_liger !liger_kernel_config.rms_norm=false", training.fused_norm: true}
  - {when: use_liger_loss, training.fused_loss: true}
  # TRL takes 256 tokens at a time (trainer/sft_trainer.py).
  - {when: loss_type=chunked_nll, $_loss_tokens: "@training.seq_len * @training.micro_batch"}
  - {when: _loss_tokens>262144, training.loss_chunks: 1024}
  - {training.loss_chunks: ( $_loss_tokens + 255 ) / 256}

  # accelerate puts DeepSpeed's own Adam in the place of one that is offloaded (map_pytorch_optim_to_deepspeed).
  - when: "deepspeed/zero_optimization.offload_optimizer.device|launcher/deepspeed_config.offload_optimizer_device=cpu|nvme optim=*adamw*bit"
    training.optimizer: adam
    warn: gives way to DeepSpeed's Adam in fp32, as the optimizer is offloaded
  - {when: "optim=paged_* !@training.optimizer", training.paged_optimizer: true}
  - {when: "optim=adamw_torch !@training.optimizer", training.optimizer_kernel: foreach}
  # OptimizerNames.
  - {when: "optim=adamw_torch_fused|adamw_torch|adamw_hf|adamw_apex_fused|paged_adamw_32bit|stable_adamw", training.optimizer: adam}
  - {when: "optim=adamw_bnb_8bit|adamw_8bit|paged_adamw_8bit|adamw_torch_8bit", training.optimizer: adam-8bit}
  - {when: "!@training.optimizer optim=adamw_torch_4bit", training.optimizer: adam-8bit, warn: "is counted as the 8-bit AdamW, which takes one byte more for each trained weight"}
  - {when: optim=adafactor, training.optimizer: adafactor}
  - {when: adafactor, training.optimizer: adafactor}
  - {when: optim=sgd, training.optimizer: sgd}
  - {when: "optim=lion_32bit|paged_lion_32bit|rmsprop", training.optimizer: lion}  # one moment each
  - {when: "optim !@training.optimizer", refuse_word: "keeps a state whose size is not known; --optimizer names another"}
  - {training.optimizer: adam}

  # PEFT.
  - {when: use_peft|use_lora|lora_enable|use_peft_lora, training.lora.rank: $lora_r|lora_rank}
  - {when: use_peft|use_lora|lora_enable|use_peft_lora, $lora_r: 16, training.lora.rank: $lora_r}
  - when: "lora_r|lora_rank !@training.lora.rank !use_peft|use_lora|lora_enable|use_peft_lora=*"
    warn: stands without --use_peft, so the whole model is read as trained; --lora-rank estimates LoRA
  - {when: "@training.lora.rank", training.lora.targets: $lora_target_modules|lora_target|target_modules}
  - {when: "@training.lora.rank lora_dropout", training.lora.dropout: true}
  - {when: "@training.lora.rank load_in_4bit|use_4bit_quantization|use_4bit|q_lora|use_qlora", training.lora.base_dtype: nf4}
  - {when: "@training.lora.rank quantization_bit|bits=4", training.lora.base_dtype: nf4}
  - {when: "@training.lora.rank load_in_8bit", training.lora.base_dtype: int8}
  - {when: "@training.lora.rank quantization_bit|bits=8", training.lora.base_dtype: int8}
  - when: "@training.lora.base_dtype=nf4 use_bnb_nested_quant|bnb_4bit_use_double_quant|use_nested_quant|double_quant|double_quantization"
    training.lora.double_quant: true
  - {when: "@training.lora.base_dtype=nf4 @training.precision=*16 bnb_4bit_compute_dtype=*32", refuse: widens each 4-bit matrix and its input to fp32}
  - {when: "@training.lora.rank", training.lora.modules_to_save: $lora_modules_to_save|modules_to_save}
  - {when: "@training.lora.rank trainable_token_indices", refuse: trains rows of the embedding beside the adapters}
  - {when: "@training.lora.rank !_has_expert_kernels lora_target_parameters", refuse: works on a full-size copy of each adapted matrix}
  - {when: "@training.lora.rank use_dora", training.lora.dora: true}

# Read backwards only: changes to the engine's own file, where the user has one.
engine_changes:
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.stage: 1}
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.stage: 2}
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.stage: 3}
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.offload_optimizer.device: cpu}
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.offload_optimizer.device: none}
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.offload_param.device: cpu}
  - {with: deepspeed/zero_optimization.stage, deepspeed/zero_optimization.offload_param.device: none}
  - {with: launcher/deepspeed_config.zero_stage, launcher/deepspeed_config.zero_stage: 1}
  - {with: launcher/deepspeed_config.zero_stage, launcher/deepspeed_config.zero_stage: 2}
  - {with: launcher/deepspeed_config.zero_stage, launcher/deepspeed_config.zero_stage: 3}
  - {with: launcher/deepspeed_config.zero_stage, launcher/deepspeed_config.offload_optimizer_device: cpu}
  - {with: launcher/deepspeed_config.zero_stage, launcher/deepspeed_config.offload_param_device: cpu}
  - {with: launcher/fsdp_config.fsdp_offload_params, launcher/fsdp_config.fsdp_offload_params: true}
  - {with: launcher/fsdp_config.fsdp_offload_params, launcher/fsdp_config.fsdp_offload_params: false}

# These do nothing without a switch that a rule has taken or refused, and the engines' sections have readers of their own.
details: >
  galore_* apollo_* badam_* fp8_* lora_* use_dora modules_to_save target_modules bnb_4bit_* quant_type *double_quant* *nested_quant
  offload_folder fsdp_config.*offload* deepspeed.*

# The broad patterns come last. They catch the flags of scripts that no table knows.
refuses:
  - settings: "vision_* *_vision_* *_vit image_* video_* audio_* mm_* *_pixels"
    why: belongs to a tower that encodes images or sound, and either the model has none or no key holds it
  - {settings: use_galore use_apollo use_badam, why: keeps the optimizer's state in another form}
  - {settings: use_unsloth*, why: "replaces layers of the model, and moves activations to the host"}
  - {settings: use_ema ema ema_decay, why: keeps a moving average of the weights}
  - {settings: config_overrides, why: changes the shape of the model; --set states that shape}
  - {settings: use_megatron*, why: runs the job on another backend than the Trainer}
  - {settings: linear_attention* linear_attn*, why: changes the layers of the model}
  - {settings: freeze_* unfreeze_* *trainable_layers pre_seq_len num_virtual_tokens, why: trains only a part of the model}
  - {settings: use_cpu no_cuda, why: keeps the job off the GPUs}
  - {settings: device_map, why: may spread one copy of the model over several devices}
  - {settings: fp8 *_fp8, why: puts fp8 layers into the model}
  - {settings: max_tokens* *tokens_per_*batch*, why: sizes the batches by tokens}
  - {settings: "*parallel_size=1 *parallel_degree=1 [tcse]p_size=1 parallelism_config*", why: splits the model or the sequence over GPUs}
  - {settings: activation_offload* offload_* *_offload *_offloading, why: moves tensors to the host}
  - settings: "*_[48]bit *_[48]bit_quantization quant* *_quant *_quantization"
    why: quantizes the weights in a way that is counted only for the base of LoRA, at 4 or 8 bits

unpriced: ddp_find_unused_parameters torch_empty_cache_steps *min_num_params auto_find_batch_size

harmless: >
  *learning_rate* lr_* *_lr *_lr_* warmup_* weight_decay adam_* optim_args max_grad_norm num_train_epochs max_steps *seed
  overwrite_* log_* logging_* save_* *_save_* do_* report_to run_name project hub_* *_hub *_hub_* eval_* evaluation_strategy
  per_device_eval_batch_size *_full_eval batch_eval_metrics prediction_loss_only data_* dataset* *_dataset dataloader_* *_data
  ignore_data_skip tokenizer* *_tokenizer tokenized_path token *_token *special_tokens* add_tokens average_tokens_across_devices
  *num_proc num_workers output_dir output_path cache_dir *_cache_dir use_cache work_dir *_data_path *_data_dir *_dataset_*
  train_file validation_file test_file train_path valid_path val_path resume_* load_best_* metric_for_* greater_is_*
  *remove_unused_* ddp_* local_rank disable_tqdm preprocessing_* *template* *_revision trust_remote_code bnb_* use_rslora
  gradient_checkpointing_kwargs* use_reentrant* fsdp_* liger_kernel_config* *packing* pad_to_* group_by_length length_column_name
  train_sampling_strategy truncation_* *_only_loss *_loss_coef neftune_* max_*samples val_size validation_* label_*
  low_cpu_mem_usage include_* skip_memory_metrics lazy_preprocess streaming *wandb* *swanlab* trackio_* debug tf32
  accelerator_config* *system* env.* rope_* early_stopping_* print_* shuffle_* infer_dtype loss_type config config_file
  num_processes num_machines machine_rank main_process_* mixed_precision
