# Megatron-Core's options, as the tools that build on it pass them to TransformerConfig and OptimizerConfig (core_v0.16). Each
# tool's own table has its defaults. launch/megatron/pipeline.cpp cuts the stages.
code: megatron
when: "!@training.engine=fsdp"  # verl has both engines

rules:
  - parallel.tp: $tensor_model_parallel_size
    parallel.pp: $pipeline_model_parallel_size
    parallel.cp: $context_parallel_size
  - {when: "@parallel.tp>1 sequence_parallel", parallel.sequence_parallel: true}
  - {when: "@parallel.tp>1 tensor_model_parallel_size", parallel.sequence_parallel: false}
  - {when: "@parallel.tp>1 tp_comm_overlap", parallel.overlap.tp: true}
  - {when: "@parallel.cp>1 cp_comm_type=a2a", parallel.cp_comm: all_to_all}
  - {when: "@parallel.cp>1 cp_comm_type=all*gather", parallel.cp_comm: all_gather}
  - {when: "@model.moe.experts", parallel.ep: $expert_model_parallel_size, parallel.etp: $expert_tensor_parallel_size}
  - {when: expert_model_parallel_size>1, parallel.ep: $expert_model_parallel_size}
  - {when: "@model.moe.experts", training.moe_capacity_factor: $moe_expert_capacity_factor}
  - {when: "@model.moe.experts moe_enable_deepep", parallel.moe_dispatcher: deepep}
  - {when: "@model.moe.experts moe_token_dispatcher_type=flex", parallel.moe_dispatcher: deepep}
  - {when: "@model.moe.experts moe_token_dispatcher_type=allgather", parallel.moe_dispatcher: all_gather}
  - {when: "@model.moe.experts moe_permute_fusion", training.fused.permute: true}
  - {when: "@model.moe.experts moe_permute_fusion=false", training.fused.permute: false}
  - {when: mtp_num_layers, model.mtp_layers: $mtp_num_layers}

  - {when: "use_megatron_fsdp data_parallel_sharding_strategy=optim_grads", parallel.zero: 2}
  - {when: "use_megatron_fsdp !data_parallel_sharding_strategy=no_shard|optim", parallel.zero: 3}
  - {when: use_distributed_optimizer, parallel.zero: 1}
  - {when: use_distributed_optimizer=false, parallel.zero: 0}
  - {when: overlap_grad_reduce, parallel.overlap.grad_reduce: true}
  - {when: overlap_grad_reduce=false, parallel.overlap.grad_reduce: false}
  - {when: overlap_param_gather, parallel.overlap.param_gather: true}
  - {when: overlap_param_gather=false, parallel.overlap.param_gather: false}

  - {when: "recompute_granularity=full recompute_method=uniform recompute_num_layers=1", training.recompute: full}
  - {when: "recompute_granularity=full recompute_method=block", training.recompute_layers: $recompute_num_layers}
  - when: "recompute_granularity=full !recompute_method=block recompute_num_layers>1"
    refuse: recomputes several layers at once, and holds the activations of them all
  - {when: recompute_granularity=full, training.recompute: full}
  - {when: "recompute_granularity=selective !recompute_modules", training.recompute: selective}
  - {when: "recompute_granularity=selective recompute_modules~core_attn", training.recompute: selective}
  - {when: "recompute_granularity=selective recompute_modules~mlp", training.recompute_modules+: mlp}
  - {when: "recompute_granularity=selective recompute_modules~moe", training.recompute_modules+: moe}
  - {when: "recompute_granularity=selective recompute_modules~moe_act", training.recompute_modules+: moe_act}
  - {when: "recompute_granularity=selective recompute_modules~layernorm", training.recompute_modules+: layernorm}
  - {when: "recompute_granularity=selective recompute_modules~mla_up_proj", training.recompute_modules+: mla_up_proj}
  - {when: moe_layer_recompute, training.recompute_modules+: moe}
  - {when: recompute_granularity=none, training.recompute: none}

  - {when: fp4_format, training.precision: fp4}
  - {when: fp8_format, training.precision: fp8, training.fp8_recipe: $fp8_recipe, training.fp8_weights: $fp8_param_gather}
  - {when: fp16, training.precision: fp16}
  - {when: "cross_entropy_loss_fusion cross_entropy_fusion_impl=te", training.fused_loss: true}
  - {when: cross_entropy_loss_fusion, training.fused_loss: native}
  - {when: cross_entropy_loss_fusion=false, training.fused_loss: false}
  - {when: attention_backend=flash, training.attention: flash2}
  - {when: attention_backend=fused, training.attention: cudnn}
  - {when: "attention_backend=unfused|local", training.attention: unfused}
  - {when: apply_rope_fusion=false, training.fused.rope: false}
  - {when: bias_activation_fusion=false, training.fused.activation: false}
  - {when: gradient_accumulation_fusion=false, training.fused.accumulation: false}

  - {when: "optimizer=*muon", training.optimizer: muon}
  - {when: optimizer=sgd, training.optimizer: sgd}
  - {when: "optimizer !optimizer=adam|*muon|sgd", refuse_word: keeps a state whose size is not known}
  - {when: optimizer_cpu_offload, training.offload+: optimizer}
  - {when: "optimizer_cpu_offload optimizer_offload_fraction=0.*", training.offload_share: $optimizer_offload_fraction}
  - {when: "exp_avg_dtype=*16 exp_avg_sq_dtype=*16", training.optimizer_state_dtype: bf16}
  - {when: main_grads_dtype=bf16, training.grad_dtype: bf16, training.grad_reduce_dtype: bf16}

refuses:
  - {settings: dist_ckpt_optim_fully_reshardable, why: "gathers the optimizer's state on every rank to save it"}
  - {settings: "*cuda_graph*", why: "captures CUDA graphs, which hold memory of their own"}
  - {settings: cpu_offloading* fine_grained_activation_offloading, why: moves activations to the host}
  - {settings: main_params_dtype=fp32, why: narrows the master weights}

unpriced: moe_grouped_gemm=true

harmless: >
  *_parallel_size sequence_parallel tp_comm_overlap cp_comm_type recompute_* moe_*_coeff moe_router_* moe_permute_fusion moe_enable_deepep
  moe_token_* moe_shared_expert_overlap moe_expert_capacity_factor *_fusion cross_entropy_fusion_impl persist_layer_norm
  deallocate_pipeline_outputs optimizer optimizer_offload_fraction overlap_cpu_optimizer_d2h_h2d use_precision_aware_optimizer
  data_parallel_sharding_strategy account_for_* decoder_*_pipeline_num_layers fp8_* lr lr_* min_lr weight_decay adam_* clip_grad seed
  save_* no_save_* no_load_* finetune logging_* log_* eval_* output_dir report_to run_name *wandb* *swanlab*
