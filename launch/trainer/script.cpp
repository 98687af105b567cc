// Writes the command that starts a script of TRL's on a job.
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/ascii.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "job/methods/batches.h"
#include "launch/frameworks.h"
#include "launch/trainer/parts.h"
#include "launch/trainer/peft_modules.h"
#include "model/transformer_presets.h"

namespace rankcast::launch {
namespace {

// The script writes these into the working folder, so they bear names that no file of the user's has.
constexpr std::string_view kDeepSpeedFile = "ds_config.json";
constexpr std::string_view kLigerFile = "rankcast_liger.yaml";

constexpr auto kTrainerFlags = std::to_array<Row>({
    {"per_device_train_batch_size", "training.micro_batch"},
    {"gradient_accumulation_steps", "training.grad_accum"},
    {"attn_implementation", "training.attention", "",
     "flash_attention_2=flash2 flash_attention_3=flash3 sdpa=sdpa eager=unfused"},
    {"torch_compile", "training.compile", "", kSwitch},
    {"optim", "training.optimizer", "",
     "adamw_torch_fused=adam adamw_bnb_8bit=adam-8bit adafactor=adafactor sgd=sgd lion_32bit=lion"},
});

bool is_narrow(DType precision) { return precision == DType::Bf16 || precision == DType::Fp16; }

/// DeepSpeed casts the whole model to 16 bits.
bool has_fp32_base(const Training& t) {
  return t.lora->base_dtype == DType::Fp32 && is_narrow(t.precision) && t.engine != Engine::DeepSpeed;
}

void write_types(const Training& t, Writing& out) {
  // Under autocast FSDP would widen the weights, so a run without fp32 weights goes without it.
  const bool autocasts = t.master_weights || t.lora || t.engine != Engine::Fsdp;
  // TRL turns bf16 on unless told otherwise.
  out.put("bf16", Node::boolean(autocasts && t.precision == DType::Bf16));
  if (autocasts && t.precision == DType::Fp16) out.put("fp16", "true");
  if (t.precision == DType::Tf32) out.put("tf32", "true");
  const bool starts_narrow =
      (t.startup != Startup::Sharded || (t.startup_dtype && t.engine == Engine::Fsdp)) &&
      t.startup_dtype != DType::Fp32;
  const bool loads_narrow = t.lora ? !has_fp32_base(t) : !t.master_weights || starts_narrow;
  out.put("dtype", torch_type_name(loads_narrow ? t.precision : DType::Fp32));
}

/// The user may have a file of this name already.
std::string keeping_a_copy(std::string_view path) {
  return fmt::format("cp --backup=numbered {0} {0}.old 2>/dev/null || true\n", path);
}

std::string here_document(std::string_view path, std::string_view text) {
  return fmt::format("cat > {} <<'END'\n{}END\n", path, text);
}

/// Liger's switch turns on all of its kernels. Its config turns single ones off again, but cannot be given as
/// a flag, so this returns the lines that write it to a file.
std::string write_kernels(const Job& job, Writing& out) {
  const Training& t = job.training;
  // The norm is fused anyway where it is PyTorch's own LayerNorm, or compiled.
  const bool needs_norm = t.fused_norm && job.model->norm == Norm::RmsNorm && !t.compile;
  const bool needs_loss = t.fused_loss != FusedLoss::Off;
  if (!needs_loss && !needs_norm && t.fused.rope != true && t.fused.activation != true) return "";
  out.put("use_liger_kernel", "true");
  std::vector<std::string> unwanted;
  if (!needs_loss) unwanted.emplace_back("fused_linear_cross_entropy: false");
  if (!t.fused_norm) unwanted.emplace_back("rms_norm: false");
  if (unwanted.empty()) return "";
  out.put("config", kLigerFile);
  return here_document(kLigerFile, fmt::format("liger_kernel_config: {{{}}}\n", joined(unwanted, ", ")));
}

void write_lora(const Job& job, Writing& out) {
  const Lora& lora = *job.training.lora;
  out.put("use_peft", "true");
  out.put("lora_r", lora.rank);
  std::vector<std::string> modules = peft_modules(job);
  if (lora.targets.contains(LoraTarget::Head)) modules.emplace_back("lm_head");
  // TRL passes a lone name on as a string, which PEFT takes as a regular expression for the whole path.
  if (modules.size() == 1) modules.front().insert(0, ".*\\.");
  out.put("lora_target_modules", list_of(modules));
  out.put("lora_dropout", lora.dropout ? "0.05" : "0");
  std::vector<std::string> saved;
  for (const auto& [module, name] :
       {std::pair{SavedModule::Embedding, "embed_tokens"}, {SavedModule::Head, "lm_head"}}) {
    if (lora.modules_to_save.contains(module)) saved.emplace_back(name);
  }
  if (lora.modules_to_save.contains(SavedModule::Norms))
    saved.insert(saved.end(), {"input_layernorm", "post_attention_layernorm", "norm"});
  if (!saved.empty()) out.put("lora_modules_to_save", list_of(saved));
  // A checkpoint that is quantized already says so itself.
  if (job.model->quantization && job.model->quantization->dtype() == lora.base_dtype) return;
  if (lora.base_dtype == DType::Int8) out.put("load_in_8bit", "true");
  if (lora.base_dtype != DType::Nf4) return;
  // FSDP shards only floating types.
  if (job.training.engine == Engine::Fsdp)
    out.put("bnb_4bit_quant_storage", torch_type_name(job.training.precision));
  out.put("load_in_4bit", "true");
  if (lora.double_quant) out.put("use_bnb_nested_quant", "true");
}

/// Only FSDP1 has strategies that shard within a node, or not at all.
void write_fsdp(const Job& job, Writing& out) {
  const Parallel& p = job.parallel;
  const Training& t = job.training;
  const bool hybrid = p.shard_group != p.dp;
  std::string strategy = hybrid ? "hybrid_shard" : "full_shard";
  if (!p.reshard_after_forward) strategy = hybrid ? "hybrid_shard_zero2" : "shard_grad_op";
  if (p.zero == 0) strategy = "no_shard";
  const bool is_first = t.fsdp_version == 1;
  Node config = Node::map();
  config.set("version", Node::integer(is_first ? 1 : 2));
  config.set("reshard_after_forward",
             is_first ? Node::text(strategy) : Node::boolean(p.reshard_after_forward));
  if (t.offload.contains(Offload::Parameters)) config.set("cpu_offload", Node::boolean(true));
  if (p.shard_unit == ShardUnit::Model) config.set("auto_wrap_policy", Node::text("NO_WRAP"));
  if (is_first) config.set("backward_prefetch", Node::text("backward_pre"));
  config.set("cpu_ram_efficient_loading", Node::boolean(t.startup == Startup::Sharded));
  if (t.save == Save::Sharded || t.save == Save::Async)
    config.set("state_dict_type", Node::text("SHARDED_STATE_DICT"));
  if (t.save == Save::Weights) out.put("save_only_model", "true");
  out.put("fsdp", Node::list());  // a flag without a value
  out.put("fsdp_config", Node::text(JsonWriter().value(config).text()));
}

/// OptimizerNames in training_args.py.
void write_optimizer(const Training& t, Writing& out) {
  if (t.optimizer == Optimizer::Adam && t.optimizer_kernel == OptimizerKernel::Foreach)
    out.put("optim", "adamw_torch");
  if (!t.paged_optimizer) return;
  if (t.optimizer == Optimizer::Lion) return out.put("optim", "paged_lion_32bit");
  out.put("optim", t.optimizer == Optimizer::Adam ? "paged_adamw_32bit" : "paged_adamw_8bit");
}

}  // namespace

std::string_view torch_type_name(DType precision) {
  if (!is_narrow(precision)) return "float32";
  return precision == DType::Bf16 ? "bfloat16" : "float16";
}

std::string checkpoint_flag(std::string_view flag, std::string_view variable, const Transformer& model) {
  const auto is_plain = [](char c) {
    return is_alphanumeric(c) || std::string_view("/.-_").find(c) != std::string_view::npos;
  };
  std::string usual(model.constants["checkpoint"]);
  if (!std::ranges::all_of(usual, is_plain)) usual.clear();
  if (const auto preset = find_model_preset(model.name);
      usual.empty() && preset && shape_keys(*preset) == shape_keys(model))
    usual = preset->name;
  return fmt::format(R"(--{} "${{{}:{}}}")", flag, variable,
                     usual.empty() ? "?name the checkpoint" : "-" + usual);
}

void drop_idle_trl_keys(const Job& job, KeyValues& keys) {
  const Training& t = job.training;
  // TRL chooses these itself: its slices of 256 tokens, and as many sequences at once as a rollout has.
  if (t.loss_chunks > 1) keys["training.loss_chunks"] = "above 1";
  keys.erase("rollout.max_seqs");
  // Liger's switch brings these, and a job that does without them only takes more.
  keys.erase("training.fused.rope");
  keys.erase("training.fused.activation");
  if (t.fused.grouped_mlp.value_or(true)) keys.erase("training.fused.grouped_mlp");  // the release's default
  if (t.packing == Packing::MaxLength && keys.contains("training.packing")) keys["training.packing"] = "none";
  if (t.packing != Packing::Packed || rows_attended_as_one(t) == 1) keys.erase("training.joins_rows");
  if (t.update_epochs == 1) keys.erase("training.update_epochs");
  if (t.mini_batch == t.global_batch) keys.erase("training.mini_batch");
  if (t.recompute == Recompute::None) keys.erase("training.reentrant");
  if (t.engine != Engine::Fsdp) keys.erase("training.fsdp_version");
  if (!job.rollout) return;
  if (job.rollout->engine == RolloutEngine::Transformers || job.rollout->gpus > 0) {
    for (const char* key : {"rollout.memory_share", "rollout.sleep", "rollout.cuda_graphs"}) keys.erase(key);
  }
}

void drop_idle_trainer_keys(const Job& job, KeyValues& keys) {
  const Training& t = job.training;
  keys.erase("training.lora.quantize_experts");  // the release of Transformers decides it
  if (t.fsdp_version == 1) keys.erase("training.fsdp_version");
  if (job.parallel.zero < 3) keys.erase("parallel.shard_unit");
  if (!t.lora) return;
  keys["training.lora.targets"] = joined(adapted_matrices(job), ",");
  if (t.lora->base_dtype == DType::Nf4) return;
  keys.erase("training.lora.double_quant");
  if (!has_fp32_base(t) && !is_low_bit(t.lora->base_dtype))
    keys["training.lora.base_dtype"] = name_of(Lora().base_dtype);
}

std::string write_trainer(const Job& job) {
  const Training& t = job.training;
  Writing out(job);
  out.apply(kTrainerFlags);
  const TrlProgram program = write_method(job, out);
  write_optimizer(t, out);
  if (t.label_smoothing) out.put("label_smoothing_factor", "0.1");
  if (const auto steps = steps_of(t)) out.put("max_steps", *steps);
  // The one flash kernel that Transformers takes for attention sinks (modeling_gpt_oss.py).
  if (job.model->attention_sinks && t.attention == AttentionKernel::Flash3)
    out.put("attn_implementation", "kernels-community/vllm-flash-attn3");
  // Its default is 8, which would count as soon as an argument turns evaluation on.
  out.put("per_device_eval_batch_size", t.micro_batch);
  // TRL turns this on unless told otherwise.
  out.put("gradient_checkpointing", Node::boolean(t.recompute == Recompute::Full));
  if (t.recompute == Recompute::Full && t.reentrant)
    out.put("gradient_checkpointing_kwargs",
            Node::text(fmt::format(R"({{"use_reentrant": {}}})", *t.reentrant)));
  write_types(t, out);
  std::string setup = write_kernels(job, out);
  if (t.lora) write_lora(job, out);
  if (t.engine == Engine::Fsdp) {
    write_fsdp(job, out);
    // Transformers 5 loads on one rank of a node only where this is set, and no longer sets it itself.
    setup += "export ACCELERATE_USE_FSDP=true\n";
  } else if (t.engine == Engine::DeepSpeed) {
    out.put("deepspeed", kDeepSpeedFile);
    setup += keeping_a_copy(kDeepSpeedFile) + here_document(kDeepSpeedFile, kDeepSpeed.write(job));
  } else if (const auto bucket = job.parallel.bucket_size) {
    const bool is_wide = t.master_weights || t.lora || !is_narrow(t.precision);
    out.put("ddp_bucket_cap_mb", ceil_div(*bucket, kMiB.value / (is_wide ? 4 : 2)));
  }

  if (!program.script.empty()) setup += here_document(program.command, program.script);
  std::vector<std::string> flags{checkpoint_flag("model_name_or_path", "MODEL", *job.model)};
  flags.insert(flags.end(), program.models.begin(), program.models.end());
  for (const Node& value : out.settings().children()) flags.push_back(shell_flag("--" + value.key(), value));
  return fmt::format(
      "#!/usr/bin/env bash\n"
      "# For {}. Set MODEL to the checkpoint, and pass the data and output flags as arguments.\n{}{}{}",
      kTransformers.release, program.advice, setup, torchrun_command(job, program.command, flags));
}

}  // namespace rankcast::launch
