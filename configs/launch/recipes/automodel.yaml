# NVIDIA-NeMo/Automodel after 0.3, nemo_automodel/: recipes/llm/train_ft.py and the configs under components/.
name: NeMo Automodel
commands: automodel:*.y*ml automodel:finetune automodel:pretrain --step_scheduler.*
keys: step_scheduler.* *._target_=nemo_automodel.* recipe+dist_env.* recipe+recipe_args.* dist_env.*+recipe_args.* model.pretrained_model_name_or_path
model: model.pretrained_model_name_or_path|model.config.pretrained_model_name_or_path
inline_config: model.config

older:
  autopipeline.pp_schedule: distributed.pipeline.pp_schedule
  autopipeline.pp_microbatch_size: distributed.pipeline.pp_microbatch_size
  autopipeline.layers_per_stage: distributed.pipeline.layers_per_stage
  autopipeline.round_virtual_stages_to_pp_multiple: distributed.pipeline.round_virtual_stages_to_pp_multiple
  parallelizer.activation_checkpointing: distributed.activation_checkpointing

launch:
  - {when: "recipe=*Eagle*|*DFlash*|*DSpark*|*Domino*|*JetSpec*|*Vispec*", stop: "trains a draft model for speculative decoding, which no job describes; give a recipe for a language model"}
  - {when: "recipe=*Diffusion*", stop: "trains by diffusion, which no job describes; give a recipe that predicts the next token"}
  - {when: "inference.* !optimizer.*", stop: "makes NeMo Automodel generate, and train nothing; give a file that trains"}
  - {when: "recipe_args.* !recipe", stop: "prepares the training of a draft model, which no job describes; give a recipe for a language model"}
  - {when: flow_matching.*, stop: "trains a diffusion model of images or video; state such a model as a program"}
  - {when: "recipe=EmbeddingDistill*", stop: "matches the hidden states of a teacher, which no job describes; give a recipe for one model"}
  - {when: "recipe=*Multimodal", stop: "trains a model that also generates images, which no job describes; state such a model as a program"}
  - when: "!@program distributed.dp_size>0"
    $distributed.tp_size: 1
    $distributed.cp_size: 1
    $distributed.pp_size: 1
    cluster.gpus: $distributed.dp_size * $distributed.tp_size * $distributed.cp_size * $distributed.pp_size
  - {$launcher/launcher: automodel}

defaults: {step_scheduler.global_batch_size: 32, step_scheduler.local_batch_size: 1, distributed.pipeline.pp_microbatch_size: 1}

rules:
  - {training.framework: automodel}
  - {when: checkpoint.is_async, training.save: async}
  - {when: teacher_model.*, training.method: distill, models.teacher.model: $teacher_model.pretrained_model_name_or_path}
  - {when: offload_teacher_model, models.teacher.offload_idle: parameters}
  - when: separate_meshes
    $teacher_distributed.tp_size: 1
    $teacher_distributed.cp_size: 1
    $teacher_distributed.pp_size: 1
    models.teacher.gpus: $teacher_distributed.dp_size * $teacher_distributed.tp_size * $teacher_distributed.cp_size * $teacher_distributed.pp_size
    models.teacher.parallel.tp: $teacher_distributed.tp_size
    models.teacher.parallel.cp: $teacher_distributed.cp_size
    models.teacher.parallel.pp: $teacher_distributed.pp_size
  - {when: "separate_meshes !@models.teacher.gpus", refuse: gives the teacher GPUs of its own without saying how many}

  # A query and each of its passages is a row; a cross-encoder joins them (recipes/retrieval/). Both attend in both
  # directions, and have no head for the vocabulary.
  - {when: "recipe=*Encoder*|*SequenceClassification", training.method: classify}
  - {when: "recipe=*Encoder*", $dataset.n_passages: 5, training.causal: false}
  - {when: "recipe=*CrossEncoder*", training.sequences_per_sample: $dataset.n_passages, training.seq_len: $dataloader.collate_fn.rerank_max_length}
  - {when: "recipe=*BiEncoder* dataloader.collate_fn.q_max_len>$dataloader.collate_fn.p_max_len", training.seq_len: $dataloader.collate_fn.q_max_len}
  - when: "recipe=*BiEncoder*"
    training.sequences_per_sample: $dataset.n_passages + 1
    training.seq_len: $dataloader.collate_fn.p_max_len|tokenizer.p_max_length|processor.p_max_length
  - {when: model.drafter_path, refuse: trains a draft model beside the language model}
  - {when: "!_has_own_shape !model.config.hidden_size", model.layers: $model.config.num_hidden_layers}
  - {when: "!_has_own_shape model.config.hidden_size", refuse: changes the shape of the model; --model or --set states that shape}
  - {when: "model.num_nextn_predict_layers|model.config.num_nextn_predict_layers|model.text_config.num_nextn_predict_layers|model.text_config.mtp_num_hidden_layers>0", $_mtp: true}
  - {when: _mtp, model.mtp_layers: $model.num_nextn_predict_layers|model.config.num_nextn_predict_layers|model.text_config.num_nextn_predict_layers|model.text_config.mtp_num_hidden_layers}

  - {when: distributed.tp_size>1, parallel.tp: $distributed.tp_size}
  - {when: "distributed.tp_size>1 distributed.sequence_parallel", parallel.sequence_parallel: true}
  - {when: "distributed.tp_size>1 distributed.enable_async_tensor_parallel", parallel.overlap.tp: true}
  - {parallel.cp: $distributed.cp_size, parallel.pp: $distributed.pp_size, parallel.ep: $distributed.ep_size}
  - {when: distributed.strategy=ddp, parallel.zero: 0}
  - {when: "distributed.strategy=megatron_fsdp", parallel.zero: $distributed.zero_dp_strategy}
  - {when: distributed.dp_replicate_size>1, parallel.shard_group: "@dp * $distributed.cp_size / $distributed.dp_replicate_size"}
  - {when: distributed.offload_policy.*, training.offload+: "optimizer,parameters"}
  - {when: "distributed.ep_size>1 distributed.moe.reshard_after_forward", parallel.reshard_after_forward: true}
  - {when: distributed.ep_size>1, parallel.reshard_after_forward: false}
  - {parallel.reshard_after_forward: $distributed.reshard_after_forward}
  - {when: "distributed.ep_size>1 model.backend.dispatcher=hybridep", parallel.moe_dispatcher: hybridep}
  - {when: "distributed.ep_size>1 model.backend.dispatcher=torch", parallel.moe_dispatcher: all_gather}
  - {when: "distributed.ep_size>1 model.backend.dispatcher=mok", unpriced: true}
  - {when: distributed.ep_size>1, parallel.moe_dispatcher: deepep}
  - {when: "@model.moe.experts model.backend.fake_balanced_gate", training.moe_imbalance: 1}

  # calculate_virtual_stages in components/distributed/pipelining/functional.py.
  - {when: "distributed.pp_size>1 distributed.pipeline.pp_schedule=interleaved1f1b|loopedbfs", $_looped: true}
  - when: _looped
    $_stages: ( @model.layers + $distributed.pipeline.layers_per_stage - 1 ) / $distributed.pipeline.layers_per_stage
  - {when: "_looped distributed.pipeline.round_virtual_stages_to_pp_multiple=up", $_chunks: ( $_stages + $distributed.pp_size - 1 ) / $distributed.pp_size}
  - {when: _looped, $_chunks: $_stages / $distributed.pp_size}
  - {when: _looped, $_chunks: 2}
  - {when: _chunks>1, parallel.schedule: interleaved, parallel.virtual_stages: $_chunks}
  - {when: distributed.pp_size>1, $_chunks: 1, $_odd_layers: "@model.layers % ( $distributed.pp_size * ( $_chunks > 1 ? $_chunks : 1 ) )"}
  - {when: _odd_layers, parallel.layers_per_stage: balanced}
  - {when: "distributed.pp_size>1 distributed.pipeline.pp_schedule=gpipe", parallel.schedule: gpipe}
  - {when: "distributed.pp_size>1 distributed.pipeline.pp_schedule !distributed.pipeline.pp_schedule=1f1b|gpipe|interleaved1f1b", refuse_word: is no schedule that is read; --schedule names one}

  - {training.global_batch: $step_scheduler.global_batch_size, training.steps: $step_scheduler.max_steps}
  - {when: distributed.pp_size>1, training.micro_batch: $distributed.pipeline.pp_microbatch_size}
  - {training.micro_batch: $step_scheduler.local_batch_size}
  - {when: packed_sequence.packed_sequence_size>0, training.seq_len: $packed_sequence.packed_sequence_size, training.packing: packed}
  - {when: packed_sequence.pack_size>0, training.seq_len: $packed_sequence.pack_size, training.packing: packed}
  - {training.seq_len: $dataset.seq_length|dataset.seq_len|dataloader.collate_fn.max_length|dataset.max_length}
  - {training.seq_len: "? the dataset has no seq_length; give the length of the longest sample"}
  - {when: dataset.padding=max_length, training.packing: max_length}

  # torch.optim updates the weights as they were loaded (components/optim/precision_warnings.py).
  - {when: "model.torch_dtype=*float32|fp32", $_wide: true}
  - {when: "teacher_model.* !peft.* !model.torch_dtype optimizer._target_=torch.optim.*", $_wide: true}
  - {when: "_wide !peft.*", training.master_weights: true}
  - {when: "optimizer._target_=*FusedAdam optimizer.master_weights", training.master_weights: true, training.grad_dtype: bf16}
  - {when: "optimizer._target_=*FusedAdam optimizer.exp_avg_dtype=*16 optimizer.exp_avg_sq_dtype=*16", training.optimizer_state_dtype: bf16}
  - {when: "optimizer._target_=*FusedAdam", training.optimizer: adam, training.optimizer_state_dtype: fp32, training.optimizer_kernel: fused}
  - {when: "optimizer._target_=*FlashAdamW", training.optimizer: adam-8bit, training.optimizer_kernel: fused}
  - {when: "optimizer._target_=*FlashAdamW optimizer.master_weight_bits", training.master_weights: true, training.grad_dtype: bf16}
  - {when: "optimizer._target_=torch.optim.AdamW|torch.optim.Adam", training.optimizer: adam}
  - {when: "optimizer._target_=*Muon", training.optimizer: muon}
  - {when: "optimizer._target_ !@training.optimizer", refuse: "keeps a state whose size is not known; --optimizer names another"}
  - {when: optimizer.fused, training.optimizer_kernel: fused}
  - {when: optimizer.foreach=false, training.optimizer_kernel: fused}  # one tensor at a time needs no more
  - {when: "distributed.mp_policy.reduce_dtype=*bfloat16", training.grad_reduce_dtype: bf16}
  - {when: fp8.enabled|model.backend.te_fp8.*, training.precision: fp8}
  - {when: "fp8.enabled fp8.recipe_name=rowwise*", training.fp8_recipe: rowwise}
  - {when: model.backend.te_fp8.recipe=block, training.fp8_recipe: blockwise}
  - {when: model.backend.te_fp8.recipe=mxfp8, training.fp8_recipe: mx}

  - {when: distributed.activation_checkpointing=selective, training.recompute: selective}
  - {when: distributed.activation_checkpointing, training.recompute: full}
  - {training.recompute: none}
  - {when: compile.enabled|distributed.enable_compile, training.compile: true}
  - {when: "model.attn_implementation|model.backend.attn=eager", training.attention: unfused}
  - {when: "model.attn_implementation|model.backend.attn=te", training.attention: cudnn}
  - {when: "model.attn_implementation=flash_attention_3", training.attention: flash3}
  - {when: "model.backend.rms_norm=te|quack", training.fused_norm: true}
  - {when: model.backend.rope_fusion, training.fused.rope: true}
  - {when: "loss_fn._target_=nemo_automodel.components.loss.linear_ce.FusedLinearCrossEntropy|*FusedLinearCrossEntropy", training.fused_loss: true}
  - {when: "loss_fn._target_=*TEParallelCrossEntropy", training.fused_loss: native}
  - {when: "loss_fn._target_=*MaskedCrossEntropy loss_fn.fp32_upcast=false", training.loss_dtype: bf16}
  - {when: "loss_fn._target_=*ChunkedCrossEntropy", training.loss_dtype: bf16}

  - {when: peft.*, $peft.dim: 8, training.lora.rank: $peft.dim}
  - {when: peft.match_all_linear, training.lora.targets: all}
  - {when: peft.*, $peft.target_modules: all, training.lora.targets: $peft.target_modules}
  - {when: peft.dropout, training.lora.dropout: true}
  - {when: "peft.* quantization.load_in_4bit", training.lora.base_dtype: nf4}
  - {when: "peft.* quantization.load_in_8bit", training.lora.base_dtype: int8}
  - {when: "peft.* quantization.load_in_4bit quantization.bnb_4bit_use_double_quant", training.lora.double_quant: true}
  - {when: "peft.* _wide", training.lora.base_dtype: fp32}

  - {when: "peft.* peft.use_dora", training.lora.dora: true}
  - {when: qat.enabled, training.fake_quant.weights: int4}
  - {when: "qat.enabled !qat.qat_config.quantizer_type=int4_weight_only !qat.quantizer._target_=*WeightOnly*", training.fake_quant.inputs: int8}
  - {when: "qat.enabled @training.fused_loss=true", training.fake_quant.head_copies: 0}

  - {when: "recipe=*VLM", $_takes_images: true}
  - {when: freeze_config.*, $freeze_config.freeze_vision_tower: true}
  - {when: "freeze_config.freeze_embeddings !peft.*", training.frozen+: embedding}

renames:
  freeze_config.freeze_vision_tower: freeze_vision_tower
  freeze_config.freeze_audio_tower: freeze_audio_tower
  freeze_config.freeze_language_model: freeze_language_model
  processor.max_pixels: max_pixels
  dataset.image_size: image_size
  dataset.num_images_per_sample: _images_a_sample

refuses:
  - {settings: "quantization.load_in_?bit", why: quantizes the weights in a way that is counted only for the base of LoRA}
  - {settings: model.backend.cuda_graph.modules, why: "captures CUDA graphs, which hold memory of their own"}

unpriced: distributed.defer_fsdp_grad_sync=true distributed.moe.lm_head_precision model.backend.compile_attn

harmless: >
  recipe recipe._target_ ci.* _* *_target_ step_scheduler.* dist_env.* rng.* seed checkpoint.* *dataset.* *dataloader.* tokenizer.*
  processor.* packed_sequence.* optimizer.* lr_scheduler.* clip_grad_norm.* loss_fn.* kd_* teacher_* peft.* quantization.* fp8.* qat.*
  compile.* benchmark.* wandb.* mlflow.* comet.* slurm.* skypilot.* nvtx prewarm.* moe_metrics.* neftune.* tool_call_eval.* autocast.*
  autopipeline.* freeze_config.* distributed.strategy distributed.*_size distributed.pipeline.* distributed.moe.* distributed.mp_policy.*
  distributed.multimodal.* distributed.sequence_parallel distributed.patch_* distributed.*prefetch* model.backend.* model.config.*
  model.text_config.* model.torch_dtype model.trust_remote_code model.attn_implementation model.force_hf model.load_base_model
  model.use_* model.pooling model.l2_normalize model.num_labels model.temperature model.do_distributed_* temperature
  model.output_hidden_states model.mtp_* model.router_aux_loss_coef nproc_per_node nnodes c
