// Megatron's arguments that have no key, by what they cost. They follow megatron/training/arguments.py and
// the config classes from which it takes flags, from core_v0.16 to the release after 0.19, and those of
// Megatron-DeepSpeed.
#include <array>

#include "launch/megatron/parts.h"

namespace rankcast::launch {
namespace {

constexpr auto kMegatronGaps = std::to_array<Gap>({
    // Other models.
    {"is_hybrid_model hybrid_attention_ratio hybrid_mlp_ratio",
     "makes a hybrid without --hybrid-layer-pattern"},
    {"decoder_seq_length decoder_num_layers", "makes an encoder-decoder"},
    {"vision_pretraining vision_model_type", "adds a vision encoder"},
    {"retro_add_retriever", "adds a retriever"},
    {"heterogeneous_layers_config*", "gives each layer a shape of its own"},
    {"spec=local yaml_cfg", "defines the layers outside these flags"},
    {"mlp_type=standard", "adds a dense MLP beside the experts"},
    {"enable_mhc_connections enable_hyper_connections", "keeps several residual streams"},
    {"mtp_use_repeated_layer", "shares one prediction layer between all depths"},
    // Other methods.
    {"perform_rl_step", "generates rollouts between its steps"},
    {"kd mos export_kd_teacher_* logits_load_dir teacher* load_teacher", "distils from a teacher"},
    {"lora_rank lora_r enable_lora freeze_all_layers freeze_lm freeze_vit",
     "trains only a part of the weights"},
    {"export_quant_cfg export_real_quant_cfg compression_training", "trains a compressed model"},
    // Other number formats.
    {"te_precision_config_file kitchen_config_file kitchen_recipe_number",
     "sets the precision layer by layer"},
    {"fp32_residual_connection", "keeps the hidden states in fp32"},
    {"*logit_dtype=bf16", "computes the logits in fp32"},
    // Memory that is held, or given up, beyond what an estimate counts.
    {"optimizer_cuda_graph", "captures the update in a CUDA graph, which holds memory of its own"},
    {"fine_grained_activation_offloading cpu_offloading cpu_offloading_num_layers checkpoint_in_cpu",
     "keeps some activations in host memory"},
    {"moe_expert_rank_capacity_factor", "gives each rank's experts buffers of a fixed size"},
    {"no_fp8_wgrad", "saves the inputs of fp8 matmuls in 16 bits"},
    {"keep_fp8_transpose_cache", "keeps a transposed copy of each gathered fp8 weight"},
    {"ddp_reduce_scatter_with_fp32_accumulation", "holds a second copy of each bucket while it is reduced"},
    {"moe_router_force_biased", "sends more tokens to some experts than to others"},
    {"mlp_chunks_for_training=1", "runs the MLP on slices of the tokens"},
    {"num_microbatches_with_partial_activation_checkpoints", "recomputes some microbatches less than others"},
    // Other layouts.
    {"standalone_embedding_stage", "leaves the first pipeline stage without layers"},
    {"hybrid_context_parallel", "sizes context parallelism sample by sample"},
    {"ds_sequence_parallel_fpdt", "runs attention on slices of the sequence"},
    {"enable_full_sharding_in_hsdp outer_dp_sharding_strategy=no_shard",
     "shards the optimizer's state over the replicas too"},
    {"*gtp_weight_remat_size=1", "shards weights beyond tensor parallelism"},
});

constexpr Leftovers kMegatronLeftovers{.costly = R"(
        rampup_batch_size step_batch_size_schedule make_vocab_size_divisible_by=128 pad_vocab_size_to
        fp4_param_gather fp16_lm_cross_entropy activation_func_fp8_input_store
        deterministic_mode batch_invariant_mode empty_unused_memory_level
        distribute_*_activations partition_activations no_bias_dropout_fusion no_masked_softmax_fusion disable_jit_fuser qk_clip
        ddp_num_buckets mla_down_proj_fusion
        use_sharp use_nccl_ub nccl_ub fsdp_double_buffer
        hierarchical_context_parallel_sizes overlap_param_gather_with_optimizer_step pp_partition_method
        use_transformer_engine_op_fuser moe_shared_expert_overlap moe_extended_tp moe_use_legacy_grouped_gemm
        moe_router_topk_limited_devices reset_attention_mask
        variable_seq_lengths curriculum_learning* random_ltd)",
                                       .harmless = R"(
        *lr* *warmup* *decay* adam_* sgd_* muon_* lion_* clip_grad *seed* *init* *loss_scale* hysteresis
        log_* *_log *_log_* *logging* *logger* *dataset* dataloader_* *_data *_data_*
        *tensorboard* wandb* *save* load* *_load *_load_* *ckpt* *checkpoint_args use_checkpoint_*
        override_* finetune pretrained_checkpoint exit_* eval_* *validation* data_* split *tokenizer*
        tiktoken_* vocab_file merge_file vocab_extra_ids num_workers *mmap* eod_mask_loss reset_position_ids
        *rotary* *rope* *yarn_* verify_integrity error_injection_* mscale* *norm_eps* apply_layernorm_1p apply_query_key_layer_scaling
        no_query_key_layer_scaling attention_softmax_in_fp32 max_position_embeddings num_query_groups
        original_max_position_embeddings distributed_* timing_* *profile* manual_gc* no_manual_gc_eval
        use_mcore_models enable_experimental *check_* rerun_* *straggler* *one_logger* *ft_* local_rank rank
        node_rank master_* rdzv_* nnodes nproc_per_node mtp_loss_* mtp_detach_heads fp8_amax_* fp8_margin
        fp8_interval tp_only_amax_red calculate_per_token_loss use_precision_aware_optimizer deepspeed*
        ddp_impl ddp_average_in_collective ddp_pad_buckets_* no_pipeline_parallel *te_rng_tracker
        disable_gloo_* openai_gelu trust_remote_code test_mode use_flash_attn* fp8_recipe cp_comm_type topk
        expert_interval *expert*_parallel_size no_overlap_p2p_communication overlap_p2p_communication_*
        recompute_* checkpoint_num_layers *_lora_rank *head_dim fp8_param_gather
        reuse_grad_buf_for_mxfp8_param_ag apply_wd_* apply_residual_connection_post_layernorm
        activation_func_clamp_value glu_linear_offset softmax_scale use_mup mup_* qk_clip_* fim_* sft*
        inprocess_* adlr_* app_tag_* otel_* flight_recorder_* non_persistent_* replication* async_* *_msc
        record_* memory_snapshot_path nvtx_ranges iterations_to_skip train_sync_interval object_storage_*
        allow_ambiguous_pad_tokens high_priority_* no_align_* no_async_tensor_model_parallel_allreduce
        no_persist_layer_norm disable_bf16_reduced_precision_matmul tp_comm_bootstrap_backend inference_*
        cuda_graph_* fp4_* linear_* dsa_* mamba_* mhc_* offload_modules wgrad_deferral_limit
        moe_router_* moe_*loss_coeff moe_input_jitter_eps moe_token_* moe_permute_fusion* moe_grouped_gemm
        moe_pad_* moe_enable_deepep moe_flex_* moe_*_num_sms moe_hybridep_* moe_shared_expert_* moe_layer_*
        moe_ffn_hidden_size moe_expert_* moe_apply_probs_on_input moe_*upcycling* moe_min_capacity
        moe_eval_capacity_factor moe_paged_stash_*
        num_layers_at_*_in_bf16 microbatch_group_size_* no_*_fusion moe_mlp_glu_interleave_size
        use_fused_weighted_squared_relu first_last_layers_bf16 fp8_*_attention fp8_output_proj
        defer_embedding_wgrad_compute cpu_offloading_*)"};

}  // namespace

void judge_megatron_leftovers(Reading& in) {
  in.refuse(kMegatronGaps);
  in.list(kMegatronLeftovers);
}

}  // namespace rankcast::launch
