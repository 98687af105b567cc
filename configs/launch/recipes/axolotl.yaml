# axolotl-ai-cloud/axolotl 0.18, src/axolotl/: utils/schemas/, loaders/, core/builders/ and integrations/.
name: Axolotl
base: [trainer]
commands: axolotl:train axolotl.cli.train
keys: base_model+datasets base_model+sequence_len base_model+micro_batch_size
trains_nothing:
  runs inference: axolotl:inference axolotl:vllm-serve axolotl.cli.inference
  exports a model: axolotl:merge-lora axolotl:quantize axolotl.cli.merge_lora
  prepares data: axolotl:preprocess axolotl.cli.preprocess
model: base_model
config: base_model_config

launch:
  - {$launcher/launcher: axolotl}
  - {when: use_ray, cluster.gpus: $ray_num_workers}

defaults: {sequence_len: 512, micro_batch_size: 1, bf16: auto}

rules:
  - {when: experts_implementation=batched_mm, refuse: "copies an expert's weights for each of its tokens"}
  - {when: "rl=dpo|ipo", training.method: dpo}
  - {when: "rl=orpo|simpo", training.method: orpo}
  - {when: rl=kto, training.method: kto}
  - {when: "rl=grpo|gdpo", training.method: grpo, training.seq_len: $sequence_len}
  - {when: "rl !@training.method", refuse_word: is a method that no job describes}
  - {when: reward_model, training.method: reward}
  - {when: process_reward_model, training.method: classify}
  - {when: "plugins~*KDPlugin kd_trainer", warn: "reads the teacher's top scores from the dataset, so it is priced as plain training"}
  - {training.method: lm, training.seq_len: $sequence_len}
  - {when: batch_size, $gradient_accumulation_steps: $batch_size / $micro_batch_size}
  - {when: sample_packing, training.packing: packed}
  - {when: batch_flattening|dpo_padding_free, training.packing: padding_free}
  - {when: pad_to_sequence_len, training.packing: max_length}
  # Liger's loss is fused only in training, and Cut Cross Entropy also in evaluation.
  - {when: "val_set_size|test_datasets !eval_strategy=no", $do_eval: true, $eval_batch_size: $micro_batch_size}
  - {when: "plugins~*CutCrossEntropyPlugin !cut_cross_entropy=false", $_evaluates_fused: true}
  - {when: "trl.use_vllm !trl.vllm_mode", $trl.vllm_mode: server}

  # The weights load in the type of the run (resolve_dtype in utils/config/__init__.py).
  - {when: fp8, training.precision: fp8}
  - {when: "bf16=auto @cluster.gpu=*v100*|*t4*", training.precision: fp16, $dtype: float16}
  - {when: "bf16=auto|true", training.precision: bf16, $dtype: bfloat16}
  - {when: bfloat16, training.precision: bf16, $dtype: bfloat16}
  - {when: fp16|float16, training.precision: fp16, $dtype: float16}

  # Offloading takes the place of recomputation under LoRA, and joins it otherwise.
  - {when: activation_offloading=hidden_states, training.recompute: full}
  - {when: activation_offloading=disk, refuse: keeps activations on disk}
  - {when: "activation_offloading adapter !fsdp_config.activation_checkpointing", training.recompute: none}
  - {when: activation_offloading, training.recompute: full}
  - {when: "gradient_checkpointing=offload*", training.offload+: activations}

  - {when: "gradient_checkpointing !gradient_checkpointing_kwargs.* !rl !unfrozen_parameters", $gradient_checkpointing_kwargs.use_reentrant: true}

  # Packed samples go to PyTorch's varlen_attn, a copy of FlashAttention 2, unless there is a window (loaders/patch_manager.py).
  - {when: "sample_packing sdp_attention !sdpa_varlen=false !@model.sliding_window", training.attention: flash2}
  - {when: "sample_packing attn_implementation=sdpa !sdpa_varlen=false !@model.sliding_window", training.attention: flash2}
  - {when: "sample_packing !attn_implementation !flash_attention|xformers_attention|flex_attention|sage_attention|eager_attention !@model.attention_sinks", training.attention: sdpa}
  - {when: sdp_attention, training.attention: sdpa}
  - {when: flash_attention, training.attention: flash2}
  - {when: eager_attention, training.attention: unfused}
  - {when: "attn_implementation=xformers|flex_attention|sage", training.attention: flash2, unpriced: true}
  # It fuses the loss of any other model itself (integrations/liger/plugin.py).
  - {when: "plugins~axolotl.integrations.liger.LigerPlugin !_model_type=gemma4* liger_fused_linear_cross_entropy", training.fused_loss: true}
  - {when: "_model_type=gemma4* liger_fused_linear_cross_entropy", warn: "is passed over for Gemma 4, whose loss only Cut Cross Entropy fuses"}
  - {when: "plugins~axolotl.integrations.cut_cross_entropy.CutCrossEntropyPlugin !cut_cross_entropy=false", training.fused_loss: true}
  - {when: "plugins~axolotl.integrations.liger.LigerPlugin !_lacks_liger liger_rms_norm", training.fused_norm: true}
  - {when: "plugins~axolotl.integrations.liger.LigerPlugin liger_rope", training.fused.rope: true}
  - {when: "plugins~axolotl.integrations.liger.LigerPlugin liger_glu_activation", training.fused.activation: true}
  - {when: "rl=dpo dpo_use_liger_kernel", training.fused_loss: true}
  # It keeps whole logits, and widens a slice at a time (monkeypatch/loss/chunked.py).
  - {when: chunked_cross_entropy, training.loss_dtype: bf16}
  # By default a slice holds as many tokens as the model is wide (monkeypatch/tiled_mlp/patch.py).
  - {when: tiled_mlp, training.mlp_chunks: $tiled_mlp_num_shards}
  - {when: tiled_mlp, training.mlp_chunks: ( $sequence_len + @model.hidden - 1 ) / @model.hidden}
  - {when: model_config.output_router_logits|overrides_of_model_config.output_router_logits, $_balances_routers: true}
  - {when: "sample_packing|batch_flattening @training.attention=flash2", $_drops_padding_mask: true}
  - {when: "optimizer=muon", training.optimizer: muon}
  - {when: "optimizer=ao_adamw_8bit|ao_adamw_fp8", training.optimizer: adam-8bit}
  - {when: "optimizer=optimi_adamw|adopt_adamw|schedule_free_adamw", training.optimizer: adam}
  - {when: "plugins~*DiffusionPlugin", refuse: "trains a diffusion model, with another objective and attention mask"}
  - {when: "plugins~*SpectrumPlugin|*LLMCompressorPlugin", refuse: trains only a part of the model}

  - {when: "adapter=lora|qlora", training.lora.rank: $lora_r}
  - {when: "adapter=lora|qlora", training.lora.rank: "? the adapter has no lora_r"}
  - {when: "adapter !adapter=lora|qlora", refuse_word: is neither full tuning nor LoRA}
  - {when: "adapter lora_target_linear", training.lora.targets: all}
  - {when: "adapter=qlora load_in_4bit", training.lora.base_dtype: nf4}
  - {when: "adapter=lora load_in_8bit", training.lora.base_dtype: int8}
  - {when: "adapter=lora load_in_8bit fsdp_version|fsdp_config.fsdp_version=2", training.added_axes+: dp}  # monkeypatch/fsdp2_qlora.py
  - {when: "adapter=lora !gptq load_in_4bit", warn: has no effect unless the adapter is qlora}
  - {when: "adapter gptq", training.lora.base_dtype: int4}
  - {when: "adapter=qlora load_in_4bit !bnb_config_kwargs.bnb_4bit_use_double_quant=false", training.lora.double_quant: true}
  - {when: "@training.lora.base_dtype=nf4|int8 quantize_moe_experts @model.moe.experts", training.lora.quantize_experts: true}
  # PEFT widens all that is not quantized, and Axolotl narrows only the norms and the embeddings again (loaders/model.py).
  - when: "@training.lora.base_dtype=nf4|int8 @model.moe.experts !quantize_moe_experts !fsdp_config.* !fsdp !deepspeed"
    training.lora.upcast: true
  - {when: "adapter lora_mlp_kernel|lora_qkv_kernel|lora_o_kernel", training.fused.lora: true}
  - {$use_peft: false}
  # It widens the embeddings and the norms, and narrows them again only for adapters, FSDP and some kernels (loaders/model.py).
  - when: "!adapter !fsdp_config.* !fsdp !deepspeed !plugins~*CutCrossEntropyPlugin !@training.precision=fp32 !flash_attention !attn_implementation=*fl*|xformers|sage"
    training.fp32_embeddings: true
  - {when: freeze_mm_modules, $freeze_vision_tower: true, $freeze_multi_modal_projector: true}
  - {when: "unfrozen_parameters~*model.language_model.\\* !unfrozen_parameters~*vis*", $freeze_vision_tower: true}
  - {when: "unfrozen_parameters~*model.language_model.\\* !unfrozen_parameters~*vis* !unfrozen_parameters~*projector*", $freeze_multi_modal_projector: true}
  - {when: "!adapter !unfrozen_parameters~*model.language_model.\\*", training.trained_layers: $unfrozen_parameters}
  # These kernels adapt the experts without the full-size copy that PEFT makes.
  - when: "adapter use_scattermoe|use_sonicmoe lora_target_parameters"
    training.lora.targets+: $lora_target_parameters
    training.fused.lora: true
    $_has_expert_kernels: true
  - {when: processor_type, $_takes_images: true}

  # _make_qat_config in utils/quantization.py. A fused loss reads the head's weight, and never calls its module.
  - {when: "qat.weight_dtype=*fp4", training.fake_quant.weights: fp4, training.fake_quant.inputs: fp4}
  - {when: "qat.weight_dtype=int4 qat.activation_dtype=int8", training.fake_quant.weights: int4_range, training.fake_quant.inputs: int8}
  - {when: "qat.weight_dtype=fp8|float8* qat.activation_dtype=fp8|float8*", training.fake_quant.weights: fp8, training.fake_quant.inputs: fp8}
  - {when: "@training.fake_quant.weights @training.fused_loss=true", training.fake_quant.head_copies: 0}
  - {when: "qat.* !@training.fake_quant.weights", refuse: "rounds weights in a form that is not counted, unlike int4 with int8, fp8 and fp4"}
  - {when: qat.quantize_embedding, refuse: rounds the embedding too}

  - {when: fsdp_config.*, $fsdp: auto_wrap}
  - {when: "fsdp !fsdp_config.fsdp_version|fsdp_config.version", $fsdp_version: 1}
  - {when: tensor_parallel_size>1, parallel.tp: $tensor_parallel_size, training.added_axes+: tp}
  - when: context_parallel_size|sequence_parallel_degree>1
    parallel.cp: $context_parallel_size|sequence_parallel_degree
    parallel.cp_comm: all_gather
    training.added_axes+: cp
  - {when: expert_parallel_size>1, parallel.ep: $expert_parallel_size, training.added_axes+: ep}
  - {when: dp_replicate_size>1, parallel.shard_group: "@gpus / ( $dp_replicate_size * $tensor_parallel_size )"}
  - {when: dp_replicate_size>1, parallel.shard_group: "@gpus / $dp_replicate_size", training.added_axes+: dp}

renames:
  micro_batch_size: per_device_train_batch_size
  eval_batch_size: per_device_eval_batch_size
  optimizer: optim
  num_epochs: num_train_epochs
  reward_model: ""
  load_in_4bit: ""
  peft_use_dora: use_dora
  peft_trainable_token_indices: trainable_token_indices
  fsdp_config.offload_params: fsdp_config.cpu_offload
  fsdp_config.fsdp_offload_params: fsdp_config.cpu_offload
  fsdp_config.sharding_strategy: fsdp_config.reshard_after_forward
  fsdp_config.fsdp_sharding_strategy: fsdp_config.reshard_after_forward
  trl.beta: beta
  trl.num_generations: num_generations
  trl.max_completion_length: max_completion_length
  trl.generation_batch_size: generation_batch_size
  trl.num_iterations: num_iterations
  trl.use_liger_loss: use_liger_loss
  trl.use_vllm: use_vllm
  trl.vllm_mode: vllm_mode
  trl.vllm_enable_sleep_mode: vllm_enable_sleep_mode
  vllm.tensor_parallel_size: vllm_tensor_parallel_size
  vllm.gpu_memory_utilization: vllm_gpu_memory_utilization
  vllm.enforce_eager: vllm_enforce_eager

lacks: use_liger* liger_kernel_config.* packing padding_free use_peft use_flash_* loss_type

engine_changes:
  - {fsdp_version: 2, fsdp_config.auto_wrap_policy: TRANSFORMER_BASED_WRAP, fsdp_config.cpu_ram_efficient_loading: true}
  - {with: fsdp_config.auto_wrap_policy, fsdp_config.offload_params: true}
  - {with: fsdp_config.auto_wrap_policy, fsdp_config.offload_params: false}
  - {with: fsdp_config.fsdp_auto_wrap_policy, fsdp_config.fsdp_offload_params: true}
  - {with: fsdp_config.fsdp_auto_wrap_policy, fsdp_config.fsdp_offload_params: false}

details: >
  qat.* trl.* vllm.* ebft.* diffusion.* llmcompressor.* kd_* model_quantization_config* quantization.* quantize_moe_experts bnb_config_kwargs.*
  relora* lisa_step_interval lisa_layers_attribute dp_shard_size dp_replicate_size expert_parallel_* image_resize_algorithm
  fsdp_config.* max_packed_sequence_len gptq_*

refuses:
  - {settings: unfrozen_parameters lisa_n_layers peft_layers_to_transform, why: trains only a part of the model}
  - {settings: use_onebitllms peft_layer_replication overrides_of_model_config.* model_config.num_* model_config.*_size, why: changes the layers of the model}
  - {settings: selective_checkpointing*, why: keeps the output of attention in each recomputed layer, together: true}
  - {settings: layer_offloading lora_on_cpu, why: keeps frozen layers on the host}
  - {settings: dsv4_fp4_grouped_mode nvfp4_*, why: keeps experts in NVFP4 with kernels of their own, together: true}

unpriced: use_scattermoe use_sonicmoe experts_implementation xformers_attention flex_attention deepcompile use_eaft flash_optimum

harmless: >
  model_type cls_model_config model_config.* tokenizer_* processor_* revision_of_model base_model_ignore_patterns strict plugins
  chunked_cross_entropy_* liger_* cut_cross_entropy flash_attn_* flex_attn_* fused_attn_kernel gemma4_hybrid_attn_impl use_kernels use_*_kernels bf16 fp16
  float16 bfloat16 test_datasets pretrain* skip_prepare_dataset val_set_size *_per_epoch streaming_* curriculum_sampling
  min_sample_len train_on_inputs tokens* eot_tokens resize_token_embeddings_to_32x reinit_weights auto_resume_* loss_watchdog_*
  hf_use_auth_token use_tensorboard *mlflow* *comet* *otel* cosine_* eta_min jagged_restart_* rl_beta kto_* dpo_* num_labels
  peft_use_rslora peft.* loraplus_* experimental_skip_move_to_device llama4_linearized_experts heads_k_stride ring_attn_func
  gc_steps eaft_* use_ray ray_* ddp adapter

files:
  deepspeed:
    deepspeed_configs/zero1.json: {zero_optimization: {stage: 1, overlap_comm: true}}
    deepspeed_configs/zero2.json: {zero_optimization: {stage: 2, overlap_comm: true, offload_optimizer: {device: cpu}}}
    deepspeed_configs/zero3_bf16.json: {zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: true, reduce_bucket_size: auto}}
    deepspeed_configs/zero3.json: {zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: true, reduce_bucket_size: auto}}
    deepspeed_configs/zero3_bf16_cpuoffload_params.json:
      zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: true, reduce_bucket_size: auto, offload_param: {device: cpu}}
    deepspeed_configs/zero3_bf16_cpuoffload_all.json:
      zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: true, reduce_bucket_size: auto, offload_optimizer: {device: cpu}, offload_param: {device: cpu}}
