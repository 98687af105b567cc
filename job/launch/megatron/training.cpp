// Megatron's flags for batches, precision and sharding, and which of its dialects a launch is in.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/values.h"
#include "job/launch/export.h"
#include "job/launch/frameworks.h"
#include "job/launch/megatron/parts.h"
#include "job/limits.h"

namespace rankcast::launch {
namespace {

constexpr auto kTraining = std::to_array<Row>({
    {"seq_length|encoder_seq_length", "training.seq_len"},
    {"micro_batch_size", "training.micro_batch"},
    {"global_batch_size", "training.global_batch"},

    {"skip_train", "training.mode", "", "true=eval"},
    {"optimizer", "training.optimizer", "adam",
     "adam=adam sgd=sgd muon=muon adamw>adam *muon>muon lion>lion"},
    {"exp_avg_dtype", "training.optimizer_state_dtype", "",
     "bf16=bf16 fp16=fp16 bfloat16>bf16 float16>fp16 fp32> float32>"},
    {"optimizer_cpu_offload|cpu_optimizer", "training.offload", "", "true=optimizer"},
    {"attention_backend", "training.attention", "",
     "flash=flash2 fused=cudnn unfused=unfused local>fused_softmax"},
    {"cross_entropy_loss_fusion", "training.fused_loss", "false", kSwitch},
    {"tensor_model_parallel_size", "parallel.tp", "1"},
    {"pipeline_model_parallel_size", "parallel.pp", "1"},
    {"context_parallel_size", "parallel.cp"},
    {"overlap_grad_reduce", "parallel.overlap.grad_reduce", "", kSwitch},
    {"overlap_param_gather", "parallel.overlap.param_gather", "", kSwitch},
    {"tp_comm_overlap", "parallel.overlap.tp", "false", kSwitch},
    {"use_tp_pp_dp_mapping", "parallel.order", "", "true=tp-cp-ep-pp-dp"},
});

constexpr auto kContextParallel =
    std::to_array<Row>({{"cp_comm_type", "parallel.cp_comm", "p2p",
                         "p2p=ring all_gather=all_gather a2a=all_to_all allgather>all_gather"}});
constexpr auto kFp8 =
    std::to_array<Row>({{"fp8_recipe", "training.fp8_recipe", "delayed",
                         "tensorwise=tensorwise blockwise=blockwise mxfp8=mx delayed>tensorwise"},
                        {"fp8_param_gather", "training.fp8_weights", "false", kSwitch}});

constexpr auto kExpertParallel = std::to_array<Row>({
    {"expert_model_parallel_size|moe_expert_parallel_size", "parallel.ep", "1"},
    {"expert_tensor_parallel_size", "parallel.etp"},
    {"moe_token_dispatcher_type", "parallel.moe_dispatcher", "",
     "allgather=all_gather alltoall=all_to_all flex=deepep alltoall_seq>all_to_all"},
    {"moe_expert_capacity_factor", "training.moe_capacity_factor"},
    {"overlap_moe_expert_parallel_comm", "parallel.overlap.ep", "false", kSwitch},
});

/// What only a log tells.
constexpr auto kResolved =
    std::to_array<Row>({{"world_size", "cluster.gpus"}, {"data_parallel_size", "parallel.dp"}});

constexpr auto kShardingStrategy =
    std::to_array<Row>({{"data_parallel_sharding_strategy", "parallel.zero", "",
                         "no_shard=0 optim=1 optim_grads=2 optim_grads_params=3"}});

constexpr Leftovers kLeftovers{.costly = R"(
        rampup_batch_size step_batch_size_schedule make_vocab_size_divisible_by=128 pad_vocab_size_to fp4
        fp4_format first_last_layers_bf16 fp32_residual_connection fp16_lm_cross_entropy
        enable_cuda_graph external_cuda_graph cuda_graph_impl deterministic_mode empty_unused_memory_level
        distribute_*_activations partition_activations checkpoint_in_cpu cpu_offloading_num_layers
        fine_grained_activation_offloading optimizer_offload_fraction=1 no_gradient_accumulation_fusion
        no_*_fusion defer_embedding_wgrad_compute delay_wgrad_compute ddp_bucket_size ddp_num_buckets
        use_sharp use_nccl_ub nccl_ub hierarchical_context_parallel_sizes microbatch_group_size_per_v*
        overlap_param_gather_with_optimizer_step standalone_embedding_stage pp_partition_method
        moe_shared_expert_overlap moe_permute_fusion moe_router_fusion moe_router_dtype moe_extended_tp
        moe_latent_size moe_router_topk_limited_devices reset_attention_mask variable_seq_lengths
        curriculum_learning* random_ltd heterogeneous_layers_config* experimental_attention_variant yaml_cfg)",
                               .harmless = R"(
        *lr* *warmup* *decay* adam_* sgd_* muon_* clip_grad *seed* *init* *loss_scale* hysteresis *log*
        *tensorboard* wandb* *save* load* *_load *_load_* *ckpt* *checkpoint_args use_checkpoint_*
        override_* finetune pretrained_checkpoint exit_* eval_* *data* split *tokenizer* tiktoken_*
        vocab_file merge_file vocab_extra_ids num_workers *mmap* eod_mask_loss reset_position_ids *rotary*
        *rope* mscale* *norm_eps* apply_layernorm_1p apply_query_key_layer_scaling
        no_query_key_layer_scaling attention_softmax_in_fp32 max_position_embeddings num_query_groups
        distributed_* timing_* *profile* manual_gc* use_mcore_models enable_experimental *check_* rerun_*
        *straggler* *one_logger* *ft_* local_rank rank node_rank master_* rdzv_* nnodes nproc_per_node moe_*
        mtp_loss_* fp8_amax_* fp8_margin fp8_interval calculate_per_token_loss spec
        use_precision_aware_optimizer exp_avg_sq_dtype cross_entropy_fusion_impl deepspeed* ddp_impl
        no_pipeline_parallel te_rng_tracker disable_gloo_* openai_gelu trust_remote_code test_mode
        use_flash_attn* fp8_recipe cp_comm_type topk expert_interval *expert*_parallel_size
        no_overlap_p2p_communication recompute_* checkpoint_num_layers *lora_rank *head_dim
        fp8_param_gather reuse_grad_buf_for_mxfp8_param_ag)"};

bool has_engine(Reading& in, const Sources& sources) {
  return in.on("deepspeed", "training.framework") != nullptr || !sources.deepspeed.empty();
}

/// Flags that only the fork, or only old releases, have. A log of any later release lists transformer_impl.
std::string_view dialect_of(Reading& in, const Sources& sources) {
  if (has_engine(in, sources) || in.has("zero_stage")) return "megatron-deepspeed";
  const Node* layers = in.find("transformer_impl", "training.framework");
  const bool is_old =
      in.has("checkpoint_activations|ddp_impl|no_pipeline_parallel") && !in.has("context_parallel_size");
  const bool is_old_log = in.has("params_dtype") && !in.has("transformer_impl");
  if (in.on("use_legacy_models", "training.framework") != nullptr || is_old || is_old_log)
    return "megatron-legacy";
  if (layers != nullptr && !same_word(layers->scalar(), "transformer_engine")) in.ignore(*layers);
  return "megatron";
}

void read_precision(Reading& in) {
  const Node* bf16 = in.on("bf16", "training.precision");
  const Node* fp8 = in.find("fp8_format|fp8", "training.precision");
  if (fp8 == nullptr) fp8 = in.on("fp8_hybrid|fp8_e4m3", "training.precision");
  if (fp8 != nullptr) {
    in.fix("training.precision", "fp8", *fp8);
    in.apply(kFp8);
  } else if (bf16 != nullptr) {
    in.fix("training.precision", "bf16", *bf16);
  }
  if (const Node* fp16 = in.on("fp16", "training.precision"); fp16 != nullptr && fp8 == nullptr)
    in.fix("training.precision", "fp16", *fp16);
  in.assume("training.precision", "fp32");

  const Node* narrow = in.on("grad_reduce_in_bf16", "training.grad_dtype");
  if (const Node* main = in.find("main_grads_dtype", "training.grad_dtype");
      main != nullptr && main->scalar().starts_with('b'))
    narrow = main;
  const Node* wide = in.on("accumulate_allreduce_grads_in_fp32", "training.grad_dtype");
  for (const std::string_view key : {"training.grad_dtype", "training.grad_reduce_dtype"}) {
    if (narrow != nullptr && bf16 != nullptr) {
      in.fix(key, "bf16", *narrow);
    } else if (wide != nullptr) {
      in.fix(key, "fp32", *wide);
    } else if (bf16 != nullptr && in.findings().is("training.framework", "megatron")) {
      in.assume(key, "fp32");
    }
  }
}

/// Only Megatron's own layers heed these flags. Transformer Engine goes by --attention-backend.
void read_own_attention(Reading& in) {
  const Node* unfused = in.on("no_masked_softmax_fusion", "training.attention");
  if (in.findings().is("training.framework", "megatron")) return;
  if (const Node* first = in.on("use_flash_attn_v1|use_flash_attn_triton", "training.attention");
      first != nullptr && in.on("use_flash_attn_v2", "training.attention") == nullptr) {
    in.assume("training.attention", "flash1");
  } else if (in.on("use_flash_attn_v2|use_flash_attn", "training.attention") != nullptr) {
    in.assume("training.attention", "flash2");
  } else if (unfused != nullptr) {
    in.assume("training.attention", "unfused");
  }
}

void read_sharding(Reading& in, const Sources& sources) {
  constexpr std::string_view kKey = "parallel.zero";
  const Node* distributed = in.on("use_distributed_optimizer", kKey);
  if (const Node* fsdp = in.on("use_torch_fsdp2", kKey)) {
    in.fix(kKey, 3, *fsdp);
    if (const Node* keeps = in.on("torch_fsdp2_no_reshard_after_forward", kKey))
      in.fix("parallel.reshard_after_forward", "false", *keeps);
  } else if (const Node* own = in.on("use_megatron_fsdp|use_custom_fsdp", kKey)) {
    in.apply(kShardingStrategy);
    // Its default has gone from no sharding to full sharding.
    if (!in.has("data_parallel_sharding_strategy"))
      in.cannot_derive(kKey, *own, "--data-parallel-sharding-strategy");
  } else if (distributed != nullptr) {
    in.fix(kKey, 1, *distributed);
  }
  // DeepSpeed's own file has the last word on the stage.
  const auto stage = in.integer("zero_stage", kKey, 0);
  if (!has_engine(in, sources)) in.assume(kKey, 0);
  if (stage) in.assume(kKey, *stage);
  if (const Node* engine = in.on("deepspeed", kKey); engine != nullptr && sources.deepspeed.empty()) {
    in.findings().warnings.push_back(
        engine->place().text() + ": DeepSpeed's JSON decides ZeRO and offload; name it as a further file");
  }
  for (const std::string_view key : {"parallel.overlap.grad_reduce", "parallel.overlap.param_gather"}) {
    if (in.findings().integer(kKey).value_or(2) < 2) in.assume(key, "false");
  }
  if (const Node* instances = in.find("num_distributed_optimizer_instances", "parallel.shard_group");
      instances != nullptr && as_int(*instances, 1) > 1) {
    in.findings().hybrid = {as_int(*instances), instances->place()};
  }
}

void read_layout(Reading& in) {
  Findings& findings = in.findings();
  if (const Node* ulysses = in.find("ds_sequence_parallel_size", "parallel.cp");
      ulysses != nullptr && as_int(*ulysses, 1) > 1) {
    findings.fix("parallel.cp", *ulysses);
    in.fix("parallel.cp_comm", "all_to_all", *ulysses);
  }
  in.assume("parallel.cp", 1);
  if (findings.integer("parallel.cp") != 1) in.apply(kContextParallel);
  const Node* sequence = in.on("sequence_parallel", "parallel.sequence_parallel");
  // Megatron switches it off at tp 1.
  const Node* tp = findings.overrides.find_path("parallel.tp");
  if (sequence != nullptr &&
      (tp != nullptr ? parse_integer(tp->scalar()) : findings.integer("parallel.tp")) != 1)
    in.fix("parallel.sequence_parallel", "true", *sequence);
  in.assume("parallel.sequence_parallel", "false");
  read_megatron_pipeline(in);
  const Node* blocking = in.on("no_overlap_p2p_communication", "parallel.overlap.pp");
  if (blocking != nullptr && findings.is("parallel.schedule", "interleaved"))
    in.fix("parallel.overlap.pp", "false", *blocking);

  if (findings.find("model.moe.experts") == nullptr) {
    if (in.integer("expert_tensor_parallel_size", "parallel.etp") == 1) in.assume("parallel.etp", 1);
    return in.assume("parallel.ep", 1);
  }
  in.apply(kExpertParallel);
  if (!findings.is("training.framework", "megatron")) return;
  in.assume("parallel.moe_dispatcher", "all_gather");
  if (in.on("moe_grouped_gemm", "model.moe.experts") == nullptr) {
    findings.ignored.push_back(findings.find("model.moe.experts")->place().text() +
                               ": experts without --moe-grouped-gemm");
  }
}

/// Megatron-DeepSpeed also stops at --train-tokens, and its scripts give more samples than that takes.
void read_run_length(Reading& in) {
  constexpr std::string_view kKey = "training.steps";
  Findings& findings = in.findings();
  const auto batch = findings.integer("training.global_batch");
  const auto length = findings.integer("training.seq_len");
  const Node* source = in.find("train_iters", kKey);
  std::int64_t steps = source != nullptr ? as_amount(*source) : kLargestCount;
  if (const Node* samples = in.find("train_samples", kKey); samples != nullptr && source == nullptr) {
    if (!batch) return findings.fix("training.samples", *samples);
    steps = std::max<std::int64_t>(1, as_amount(*samples, 0) / *batch);
    source = samples;
  }
  if (const Node* tokens = in.find("train_tokens", kKey); tokens != nullptr && batch && length) {
    const std::int64_t enough = ceil_div(as_amount(*tokens, 1, kLongestRun), *batch * *length);
    if (enough < steps) source = tokens;
    steps = std::min(steps, enough);
  }
  if (source != nullptr) in.fix(kKey, steps, *source);
}

void write_precision(const Training& t, Writing& out) {
  if (t.precision == DType::Bf16 || t.precision == DType::Fp8) out.put("bf16", "true");
  if (t.precision == DType::Fp16) out.put("fp16", "true");
  if (t.precision == DType::Fp8) out.put("fp8_format", "hybrid");
  out.apply(kFp8);
  if (t.precision == DType::Fp8 && t.fp8_weights && t.fp8_recipe == Fp8Recipe::Mx)
    out.put("reuse_grad_buf_for_mxfp8_param_ag", "true");
  if (t.grad_dtype == DType::Bf16) out.put("grad_reduce_in_bf16", "true");
  if (t.grad_dtype == DType::Fp32 && t.precision == DType::Fp16)
    out.put("accumulate_allreduce_grads_in_fp32", "true");
}

void write_sharding(const Job& job, Writing& out) {
  const Parallel& p = job.parallel;
  const Training& t = job.training;
  if (p.zero > 0) out.put("use_distributed_optimizer", "true");
  if (p.zero > 1) {
    out.put("use_megatron_fsdp", "true");
    out.apply(kShardingStrategy);
    out.put("ckpt_format", "fsdp_dtensor");
  }
  if (p.shard_group != p.dp * p.cp)
    out.put("num_distributed_optimizer_instances", p.dp * p.cp / p.shard_group);
  const bool narrows_state = t.optimizer_state_dtype != DType::Fp32;
  if (narrows_state) out.put("exp_avg_sq_dtype", name_of(t.optimizer_state_dtype));
  if (narrows_state || !t.offload.empty()) out.put("use_precision_aware_optimizer", "true");
  // Its Muon runs neither sharded nor overlapped.
  if (t.optimizer == Optimizer::Muon && (p.zero > 0 || p.overlap.grad_reduce)) out.put("optimizer", "false");
  // Only the distributed optimizer keeps its state narrow, or on the host.
  if (p.zero == 0) {
    for (const std::string_view name : {"exp_avg_dtype", "optimizer_cpu_offload"}) out.put(name, "false");
  }
}

/// A switch is its name alone, or nothing where it is off.
std::vector<std::string> as_flags(const Node& settings) {
  std::vector<std::string> flags;
  for (const Node& value : settings.children()) {
    if (value.scalar() == "false") continue;
    std::string flag = "--" + value.key();
    std::ranges::replace(flag, '_', '-');
    flags.push_back(value.scalar() == "true" ? flag : shell_flag(flag, value));
  }
  return flags;
}

}  // namespace

void read_megatron(Sources& sources, Findings& findings) {
  if (sources.megatron.empty()) return;
  Reading in(sources.megatron, findings);
  in.assume("training.framework", dialect_of(in, sources));
  read_megatron_model(in);
  if (const auto* program = sources.launcher.read("program");
      program != nullptr && program->value.scalar().ends_with("pretrain_bert.py")) {
    in.fix("model.bidirectional", "true", program->value);
    in.fix("model.masked_lm_head", "true", program->value);
  }
  in.apply(kTraining);
  in.apply(kResolved);
  read_run_length(in);
  read_precision(in);
  read_own_attention(in);
  read_megatron_recompute(in);
  read_sharding(in, sources);
  read_layout(in);
  in.list(kLeftovers);
}

std::string write_megatron(const Job& job) {
  const Parallel& p = job.parallel;
  Writing out(job);
  write_megatron_model(job, out);
  out.apply(kTraining);
  if (const auto steps = steps_of(job.training)) out.put("train_iters", *steps);
  if (p.tp > 1 && p.sequence_parallel) out.put("sequence_parallel", "true");
  out.apply(kContextParallel);
  out.apply(kExpertParallel);
  if (job.model->moe && p.moe_dispatcher == MoeDispatcher::DeepEp) out.put("moe_enable_deepep", "true");
  if (job.model->moe && job.training.moe_capacity_factor) out.put("moe_pad_expert_input_to_capacity", "true");
  write_megatron_pipeline(job, out);
  write_sharding(job, out);
  write_precision(job.training, out);
  write_megatron_recompute(job.training, out);
  // Before Blackwell, Megatron insists on one queue with tp or cp, and its FSDP on several.
  const bool needs_one_queue = p.tp * p.cp > 1 && p.zero < 2 && !p.overlap.ep;
  return fmt::format(
      "#!/usr/bin/env bash\n"
      "# For {}. Pass {}the data, tokenizer and learning-rate flags as arguments.\n"
      "# Also pass what changes the model and is not in a job, or Megatron takes its own defaults:\n"
      "# --norm-epsilon and, for rotary positions, --rotary-base and any rope scaling.\n{}{}",
      release_of(Target::Megatron), steps_of(job.training) ? "" : "--train-iters and ",
      needs_one_queue ? "export CUDA_DEVICE_MAX_CONNECTIONS=1\n" : "",
      torchrun_command(job, "pretrain_gpt.py", as_flags(out.settings())));
}

}  // namespace rankcast::launch
