# hiyouga/LlamaFactory 0.9.5, src/llamafactory/v1/: config/ and plugins/. It has a trainer of its own, which widens what it
# trains to fp32 (core/model_engine.py).
name: LLaMA-Factory v1
variant: true
commands: llamafactory-cli:sft llamafactory-cli:dpo llamafactory-cli:rm llamafactory-cli+$USE_V1
keys: model+train_dataset model+dist_config.name model+peft_config.name
words: assignments
model: model

launch:
  - {when: peft_config.export_dir=*, stop: "makes LLaMA-Factory export a model, and train nothing; give a file that trains"}
  - {$launcher/launcher: llamafactory-cli}

defaults: {micro_batch_size: 1, cutoff_len: 2048, bf16: true, enable_activation_checkpointing: true, peft_config.r: 8, peft_config.target_modules: all}

rules:
  - {when: "pref_loss=orpo|simpo", training.method: orpo}
  - {when: "@program=*dpo*", training.method: dpo}
  - {when: pref_loss|pref_beta, training.method: dpo}
  # The command chooses the trainer. Without it only names tell.
  - {when: "!@program train_dataset=*dpo*", training.method: dpo}
  - {when: "!@program @file=*dpo*", training.method: dpo}
  - {when: "@program=*cli?rm*", training.method: reward}
  - {when: model_class=cls, training.method: reward}
  - {when: dist_config.name=deepspeed, training.framework: deepspeed}
  - {when: "dist_config.name=deepspeed !@deepspeed", parallel.zero: "? the stage stands in dist_config.config_file, which is not here"}
  - {when: dist_config.name=fsdp2, parallel.zero: 3, training.fsdp_version: 2, training.save: weights}
  - {when: "dist_config.name !dist_config.name=fsdp2|deepspeed", refuse_word: is no engine that a job describes}
  - {when: "!dist_config.name=deepspeed", training.framework: fsdp, parallel.zero: 0}
  - {when: dist_config.offload_params, training.offload+: "optimizer,parameters"}
  - {when: dist_config.reshard_after_forward=false, parallel.reshard_after_forward: false}
  - {when: "dist_config.name=fsdp2 !init_config.name=init_on_meta|init_on_rank0", training.startup: gpu}
  - {when: cp_size|dist_config.cp_size>1, parallel.cp: $cp_size|dist_config.cp_size, parallel.cp_comm: all_to_all, training.added_axes+: cp}
  - {when: mp_replicate_size>1, parallel.shard_group: "@gpus / $mp_replicate_size"}

  - {training.seq_len: $cutoff_len, training.global_batch: $global_batch_size}
  - {when: "batching_strategy=dynamic_*", training.micro_batch_tokens: $cutoff_len * $micro_batch_size}
  - {when: "batching_strategy=*padding_free", training.packing: padding_free}
  - {when: "!batching_strategy=dynamic_*", training.micro_batch: $micro_batch_size}
  - {when: "!global_batch_size", training.grad_accum: 1}
  - {when: max_steps>0, training.steps: $max_steps}

  - {when: bf16, training.precision: bf16}
  - {training.precision: fp32}
  - {when: enable_activation_checkpointing, training.recompute: full}
  - {training.recompute: none}
  - {when: "flash_attn=eager|disabled", training.attention: unfused}
  - {when: kernel_config.name=liger_kernel, training.fused_norm: true}
  - {when: optim_config.name=muon, training.optimizer: muon}
  - {when: peft_config.name=lora, training.lora.rank: $peft_config.r, training.lora.targets: $peft_config.target_modules}
  - {when: peft_config.name=lora, training.lora.modules_to_save: $peft_config.modules_to_save}
  - {when: "peft_config.name=lora peft_config.lora_dropout", training.lora.dropout: true}
  - {when: "peft_config.name=lora peft_config.use_dora", training.lora.dora: true}
  - when: "peft_config.name=freeze !peft_config.freeze_trainable_layers=-*"
    $peft_config.freeze_trainable_layers: 2
    training.trained_layers: $peft_config.freeze_trainable_layers
  - {when: "@training.trained_layers !peft_config.freeze_extra_modules=*embed*", training.frozen+: embedding}
  - {when: "@training.trained_layers !peft_config.freeze_extra_modules=*lm_head*", training.frozen+: head}
  - {when: "peft_config.name !peft_config.name=lora !@training.trained_layers", refuse_word: is neither full tuning nor LoRA}
  - {when: "@training.lora.rank quant_config.quantization_bit=4", training.lora.base_dtype: nf4, training.lora.double_quant: true}
  - {when: "@training.lora.rank quant_config.quantization_bit=8", training.lora.base_dtype: int8}

older: {dist_config.config_file: deepspeed}

refuses:
  - {settings: quant_config.quantization_bit, why: quantizes the weights in a way that is counted only for the base of LoRA}
  - {settings: dist_config.*_size=1, why: splits the model over GPUs}

harmless: >
  model_class template custom_chat_template trust_remote_code *_dataset output_dir learning_rate num_train_epochs max_grad_norm seed
  save_* logging_* resume_* pref_* simpo_gamma dpo_* ld_alpha batching_* cp_mode flash_attn sample_backend max_new_tokens
  optim_config.* lr_scheduler_config.* peft_config.* quant_config.* init_config.* kernel_config.* dist_config.* dist_timeout
