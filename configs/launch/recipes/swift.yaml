# modelscope/ms-swift 4.4, swift/: trainers/arguments.py, arguments/base_args/ and config/.
name: ms-swift
base: [swift-common, trainer]
commands: >
  swift:sft swift:pt swift:rlhf *swift/cli/sft.py *swift/cli/pt.py *swift/cli/rlhf.py swift.cli.sft swift.cli.pt swift.cli.rlhf
  --model+--tuner_type --model+--rlhf_type --model+--train_type
keys: tuner_type rlhf_type model+train_type model+dataset+per_device_train_batch_size
trains_nothing:
  runs inference: swift:infer swift:deploy swift:app swift:rollout swift:sample swift:web-ui
  exports a model: swift:export swift:merge-lora
  evaluates a model: swift:eval

launch:
  - {when: "@program !launcher/launcher !use_ray", $_spread: "@visible / $environment/nproc_per_node"}
  - {when: "@program !launcher/launcher !use_ray !environment/nproc_per_node|environment/nnodes=* @visible>1", $_spread: "@visible", cluster.gpus: "@visible"}

defaults: {tuner_type: lora, per_device_train_batch_size: 1, per_device_eval_batch_size: 1, bnb_4bit_use_double_quant: true}

rules:
  - {when: experts_impl=batched_mm, refuse: "copies an expert's weights for each of its tokens"}
  - {when: "_spread>1 environment/cuda_visible_devices deepspeed|fsdp", stop: "needs a process for each GPU; set NPROC_PER_NODE"}
  # A process that sees several GPUs spreads the model over them (get_default_device_map in model/).
  - {when: "_spread>1 environment/cuda_visible_devices", training.device_map: true, parallel.pp: $_spread, cluster.gpus_per_node: "@visible"}
  - when: "@visible>$launcher/nproc_per_node !_spread !environment/nproc_per_node=* environment/cuda_visible_devices"
    refuse: gives each process several GPUs, over which a device map spreads the model
  - {when: sequence_parallel_size>1, parallel.cp: $sequence_parallel_size, parallel.cp_comm: all_to_all, training.added_axes+: cp}
  - when: "sequence_parallel_size>1 !rlhf_type !packing_length"  # rows are padded to what splits evenly
    training.seq_len: ( $max_length + $sequence_parallel_size - 1 ) / $sequence_parallel_size * $sequence_parallel_size
  - {when: deepspeed_autotp_size>1, parallel.tp: $deepspeed_autotp_size, training.added_axes+: tp}
  # 16 samples a step, or the fewest more that the GPUs divide.
  - {when: rlhf_type=grpo, $gradient_accumulation_steps: 1}
  - {when: _spread>1, $_round: $per_device_train_batch_size * @dp}
  - {$_round: $per_device_train_batch_size * @gpus, $gradient_accumulation_steps: ( 15 + $_round ) / $_round}

  # The weights keep the checkpoint's type, and autocast matches it.
  - {when: "torch_dtype=float16|fp16", $fp16: true}
  - {when: "fp16 !torch_dtype", $torch_dtype: float16}
  - {when: "!torch_dtype=float32|float16|fp16 !fp16", $bf16: true, $torch_dtype: bfloat16}
  - {$gradient_checkpointing: true}
  - {when: "@model.vision freeze_vit=false gradient_checkpointing vit_gradient_checkpointing=false", refuse: keeps the activations of a tower that is trained}
  # Its checkpoints are reentrant but under DDP (trainers/mixin.py).
  - {when: "!gradient_checkpointing_kwargs !gradient_checkpointing_kwargs.* deepspeed|fsdp", $gradient_checkpointing_kwargs.use_reentrant: true}
  - {when: "!gradient_checkpointing_kwargs !gradient_checkpointing_kwargs.* @gpus=1", $gradient_checkpointing_kwargs.use_reentrant: true}
  - {when: "attn_impl=flash_attn|flash_attention_2", training.attention: flash2}
  - {when: attn_impl=sdpa, training.attention: sdpa}
  - {when: attn_impl=flash_attention_3, training.attention: flash3}
  - {when: attn_impl=eager, training.attention: unfused}
  # These weigh each token's loss in the trainer, which takes whole logits from the model.
  - {when: "loss_type=cross_entropy|loss_scale|channel_loss", training.fused_loss: false, $_has_own_loss: true}
  - {when: "use_liger_kernel enable_channel_loss", training.fused_loss: false}
  - {when: "use_liger_kernel loss_scale=*react*|*hermes*|*qwen*|*agentflan*|*alpha_umi*", training.fused_loss: false}
  # So does sequence parallelism. In slices it overwrites them with their gradient (ChunkedCrossEntropyLoss).
  - {when: "sequence_parallel_size>1 !rlhf_type environment/celoss_parallel_size deepspeed", training.fused_loss: true, training.loss_chunks: 1}
  - {when: "sequence_parallel_size>1 !rlhf_type environment/celoss_parallel_size", training.fused_loss: on_fp32_logits}
  - {when: "use_liger_kernel sequence_parallel_size>1", training.fused_loss: false}
  - {when: enable_dft_loss, training.fused_loss: false, unpriced: true}
  - {when: "use_liger_kernel rlhf_type !rlhf_type=grpo|gkd", training.fused_loss: false}
  - {when: router_aux_loss_coef, $_balances_routers: true}  # trainers/seq2seq_trainer.py
  - {when: packing|padding_free, $_drops_padding_mask: true}
  - {when: "optimizer=muon|muonclip", training.optimizer: muon}

  # With data to evaluate on, it evaluates whenever it saves (sft_args.py).
  - {when: "val_dataset|split_dataset_ratio !eval_strategy=no", $eval_strategy: steps}
  # Release 4 installs Transformers 5, whose evaluation leaves Liger's loss fused where it needs no predictions.
  - {when: "use_liger_kernel !_has_older_names !predict_with_generate !eval_metric", $_evaluates_fused: true}
  - {when: "tuner_type=lora quant_method=bnb quant_bits=4", training.lora.base_dtype: nf4}
  - {when: "tuner_type=lora quant_method=hqq quant_bits=4", training.lora.base_dtype: nf4, training.lora.double_quant: false}  # as many bytes
  - {when: "tuner_type=lora quant_method=bnb quant_bits=8", training.lora.base_dtype: int8}
  - {when: "tuner_type=lora quant_method=gptq|awq quant_bits=4", training.lora.base_dtype: int4}
  - {when: "quant_bits !quant_method", warn: has no effect without quant_method}
  - {when: tuner_backend=unsloth, refuse_word: replaces layers of the model}
  - {when: "optimizer !optimizer=muon|muonclip|default|lorap", refuse_word: keeps a state whose size is not known}

renames: {target_parameters: lora_target_parameters, zero_hpz_partition_size: hpz_parallel_size}

lacks: use_liger_loss liger_* activation_offloading load_in_* use_peft attn_implementation use_flash_* loss_type vllm_enable_sleep_mode

details: adalora_* llamapro_* reft_* boft_* vera_* lisa_step_interval

unpriced: experts_impl

harmless: use_logits_to_keep predict_with_generate extra_eval_args max_new_tokens tuner_backend optimizer

files:
  deepspeed:
    zero0: {zero_optimization: {stage: 0}}
    zero1: {zero_optimization: {stage: 1, overlap_comm: false, reduce_bucket_size: 2e8}}
    zero2: {zero_optimization: {stage: 2, overlap_comm: false, reduce_bucket_size: 2e8}}
    zero3: {zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: false, reduce_bucket_size: auto}}
    zero2_offload: {zero_optimization: {stage: 2, overlap_comm: false, reduce_bucket_size: 2e8, offload_optimizer: {device: cpu}}}
    zero3_offload:
      zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: false, reduce_bucket_size: auto, offload_optimizer: {device: cpu}, offload_param: {device: cpu}}
  fsdp:
    fsdp2:
      fsdp: full_shard auto_wrap
      fsdp_config: {fsdp_version: 2, cpu_ram_efficient_loading: true, activation_checkpointing: true, state_dict_type: SHARDED_STATE_DICT}
