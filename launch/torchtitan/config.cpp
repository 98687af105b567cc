// torchtitan's settings in the names of its TOML files, after torchtitan/config/job_config.py in release
// 0.2.2 and config/configs.py in 0.3.
#include <algorithm>
#include <array>

#include "base/document.h"
#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "launch/export.h"
#include "launch/frameworks.h"
#include "launch/shell/evaluate.h"
#include "launch/torchtitan/parts.h"
#include "model/transformer_reader.h"

namespace rankcast::launch {
namespace {

constexpr auto kTitanRows = std::to_array<Row>({
    {"checkpoint.async_mode", "training.save", "", "async*>async disabled>"},
    {"training.seq_len", "training.seq_len", "2048"},
    {"training.steps", "training.steps", "10000"},
    {"training.enable_cpu_offload", "training.offload", "", "true=optimizer,parameters"},
    {"training.dtype", "training.master_weights", "", "bfloat16=false float32>"},
    {"training.mixed_precision_reduce", "training.grad_reduce_dtype", "", "float32>fp32 bfloat16>bf16"},
    {"parallelism.tensor_parallel_degree", "parallel.tp", "1"},
    {"parallelism.pipeline_parallel_degree", "parallel.pp", "1"},
    {"parallelism.context_parallel_degree", "parallel.cp", "1"},
    {"parallelism.expert_parallel_degree", "parallel.ep", "1"},
    {"parallelism.fsdp_reshard_after_forward", "parallel.reshard_after_forward", "",
     "always=true never=false default>"},
    {"optimizer.implementation", "training.optimizer_kernel", "", "foreach=foreach fused*> for-loop>foreach"},
});

/// Release 0.3 has these elsewhere, or not at all.
constexpr auto kTomlRows = std::to_array<Row>({
    {"optimizer.name", "training.optimizer", "AdamW", "AdamW=adam Adam>adam", true},
    {"parallelism.enable_async_tensor_parallel", "parallel.overlap.tp", "false", kSwitch},
    {"parallelism.context_parallel_rotate_method", "parallel.cp_comm", "",
     "allgather=all_gather alltoall=ring"},
    {"parallelism.expert_parallel_comm_backend", "parallel.moe_dispatcher", "",
     "standard=all_to_all deepep=deepep hybridep>hybridep", true},
});

/// Without expert parallelism torchtitan splits the experts over tp, whatever this says.
constexpr auto kExpertSplit =
    std::to_array<Row>({{"parallelism.expert_tensor_parallel_degree", "parallel.etp", "1"}});

constexpr auto kTitanGaps = std::to_array<Gap>({
    {"optimizer.early_step_in_backward", "updates weights during backward, and keeps no gradients"},
    {"parallelism.pipeline_parallel_schedule_csv", "names a pipeline schedule of its own"},
    {"model_spec.tp_gemm_backend=default", "keeps buffers for matmuls that hide their collectives"},
    {"fault_tolerance.semi_sync_method", "keeps further copies of the weights to average them"},
});

constexpr Leftovers kTitanLeftovers{.costly = R"(
        override.imports parallelism.enable_fsdp_symm_mem debug.detect_anomaly
        parallelism.context_parallel_load_balancer=headtail *.emulate
        *.deterministic *.enable_compiled_autograd compile.backend=inductor fault_tolerance.enable)",
                                    .harmless = R"(
        job.* profiling.* metrics.* checkpoint.* lr_scheduler.* validation.* comm.* debug.* optimizer.*
        model.*_path model.norm_type model.print_* training.data* training.max_norm training.warmup_steps
        training.gc_* training.seed float8.* mx.* quantize.* compile.components activation_checkpoint.*
        memory_estimation.* fault_tolerance.* parallelism.pipeline_parallel_schedule
        parallelism.pipeline_parallel_*_layers parallelism.*_microbatch_size
        parallelism.pipeline_parallel_expert_parallel_overlap parallelism.expert_tensor_parallel_degree
        *_called_ model_spec.* hf_assets_path dump_folder profiler.* tokenizer.* dataloader.* validator.* loss.*
        parallelism.spmd_backend parallelism.context_parallel_ptrr_mask_key parallelism.enable_sequence_parallel
        training.disable_cuda_graphs)"};

/// Early releases had the degrees under [training] and [experimental].
Settings with_current_names(const Settings& settings) {
  Settings current = settings;
  for (const auto& [name, entry] : settings.entries()) {
    if (!shell::matches("training.*_parallel_*", name) && !shell::matches("experimental.*_parallel*", name) &&
        name != "training.fsdp_reshard_after_forward")
      continue;
    current.read(name);
    Settings moved;
    moved.set("parallelism" + name.substr(name.find('.')), entry.value);
    current.merge(std::move(moved));
  }
  return current;
}

void read_model(Reading& in) {
  const Node* name = in.find("model.name", "model");
  const Node* flavor = in.find("model.flavor", "model");
  const Node* layers = in.find("model.layers", "model.layers");
  const Node* modules = in.find("model.mtp_layers", "model.mtp_layers");
  if (modules != nullptr) in.findings().fix("model.mtp_layers", *modules);
  if (flavor == nullptr || in.findings().find("model.layers") != nullptr) return;
  // A fork's own prefix, as in simple_fsdp.llama3, leaves the shape alone. So does a variant of attention.
  const std::string family =
      name != nullptr ? as_text(*name).substr(name->scalar().rfind('.') + 1) : "llama3";
  const Node* known = titan_flavors().find(family == "llama" ? "llama3" : family);
  const std::string& text = as_text(*flavor);
  const std::string plain = text.substr(0, std::min(text.find("_flex"), text.find("_varlen")));
  const Node* shape = known != nullptr ? known->find(plain) : nullptr;
  if (shape == nullptr) {
    return in.findings().leave_open(
        "model", fmt::format("{}: the shape of flavor {} of {} is not known", flavor->place().text(),
                             excerpt(text), excerpt(family)));
  }
  if (plain != text) in.ignore(*flavor);
  Node model = Node::map(flavor->place());
  model.set("base", placed(*shape, flavor->place()));
  if (layers != nullptr) model.set("layers", *layers);
  if (modules != nullptr) model.set("mtp_layers", *modules);
  in.findings().fix_model(model, {});
}

/// From 0.3 on, the optimizer is a list of groups of parameters, each with its own.
void read_optimizer(Reading& in) {
  const Node* kernel = in.find("optimizer.implementation", "training.optimizer_state_dtype");
  if (kernel != nullptr && kernel->scalar() == "fused_opt_states_bf16")
    in.fix("training.optimizer_state_dtype", "bf16", *kernel);
  const Node* groups = in.find("optimizer.param_groups", "training.optimizer");
  if (groups != nullptr && text_of(*groups).find("optimizer_name=DistMuon") != std::string::npos)
    in.fix("training.optimizer", "muon", *groups);
}

void read_sharding(Reading& in) {
  Findings& findings = in.findings();
  const auto size = [&](std::string_view key) { return findings.integer(key).value_or(1); };
  constexpr std::string_view kShard =
      "parallelism.data_parallel_shard_degree|parallelism.data_parallel_degree";
  constexpr std::string_view kReplicate = "parallelism.data_parallel_replicate_degree";
  const std::int64_t shard = in.integer(kShard, "parallel.dp", -1).value_or(-1);
  const std::int64_t replicate = in.integer(kReplicate, "parallel.shard_group").value_or(1);
  const std::int64_t model_ranks = size("parallel.tp") * size("parallel.pp");
  const bool is_ddp = shard == 1 && size("parallel.cp") == 1 && (replicate > 1 || model_ranks == 1);
  in.assume("parallel.zero", is_ddp ? 0 : 3);
  if (size("parallel.tp") > 1) {
    in.carry("parallelism.enable_sequence_parallel", "parallel.sequence_parallel");
    in.assume("parallel.sequence_parallel", "true");
  }
  if (const Node* even = in.on("debug.moe_force_load_balance|training.debug_moe_force_load_balance",
                               "training.moe_imbalance"))
    in.fix("training.moe_imbalance", 1, *even);
  if (size("parallel.ep") > 1) in.apply(kExpertSplit);
  const Node* whole_logits =
      in.on("parallelism.disable_loss_parallel|training.disable_loss_parallel", "parallel.tp");
  if (whole_logits != nullptr && size("parallel.tp") > 1)
    in.refuse(*whole_logits, "gathers the whole logits on every tensor-parallel rank");
  if (shard < 1) {
    if (replicate > 1) findings.hybrid = {replicate, in.find(kReplicate, "parallel.shard_group")->place()};
    return;
  }
  const Node& source = *in.find(kShard, "parallel.dp");
  in.fix("parallel.dp", shard * replicate, source);
  if (replicate > 1 && !is_ddp) in.fix("parallel.shard_group", shard * size("parallel.cp"), source);
  if (std::int64_t gpus = 0;
      !__builtin_mul_overflow(shard * replicate * size("parallel.cp"), model_ranks, &gpus))
    in.fix("cluster.gpus", gpus, source);
}

/// Under a pipeline, the local batch is cut into microbatches.
void read_batches(Reading& in, bool pipelined) {
  Findings& findings = in.findings();
  constexpr std::string_view kLocal = "training.local_batch_size|training.batch_size";
  constexpr std::int64_t kUsualLocal = 8;
  const Node* local = in.find(kLocal, pipelined ? "training.grad_accum" : "training.micro_batch");
  const std::int64_t sequences = in.integer(kLocal, "training.grad_accum").value_or(kUsualLocal);
  if (const Node* global = in.find("training.global_batch_size", "training.global_batch");
      global != nullptr && as_integer(*global, -1) > 0) {
    findings.fix("training.global_batch", *global);
    if (pipelined && findings.integer("parallel.dp").value_or(0) * sequences != as_integer(*global) &&
        local != nullptr)
      in.ignore(*local);
  } else if (const auto dp = findings.integer("parallel.dp")) {
    in.assume("training.global_batch", *dp * sequences);
  } else if (pipelined) {
    const std::int64_t micro = findings.integer("training.micro_batch").value_or(1);
    if (sequences % micro != 0)
      refuse_value(*findings.find("training.micro_batch"),
                   fmt::format("does not divide the local batch of {}", sequences), "change either");
    in.assume("training.grad_accum", sequences / micro);
  }
  if (pipelined) return;
  if (local != nullptr) findings.fix("training.micro_batch", *local);
  in.assume("training.micro_batch", sequences);
}

/// Up to release 0.2 validation has a batch and a length of its own (Validation in config/job_config.py).
void read_validation(Reading& in) {
  const Node* enabled = in.on("validation.enable|validation.enabled", "training.micro_batch");
  if (enabled == nullptr) return;
  in.findings().evaluation = {
      .micro_batch = in.integer("validation.local_batch_size", "training.micro_batch").value_or(8),
      .flag = "validation.local_batch_size",
      .place = enabled->place(),
      .seq_len = in.integer("validation.seq_len", "training.seq_len").value_or(2048)};
}

}  // namespace

const Node& titan_flavors() { return *embedded_document("configs/launch/torchtitan-flavors.yaml"); }

Flavor flavor_of(Transformer model, std::initializer_list<std::string_view> absent) {
  model.mtp_layers = 0;
  const KeyValues wanted = shape_keys(model);
  std::vector<std::string> warnings;
  for (const Node& family : titan_flavors().children()) {
    for (const Node& flavor : family.children()) {
      if (is_one_of(family.key(), absent) || is_one_of(flavor.key(), absent)) continue;
      if (shape_keys(read_transformer(flavor, {}, warnings)) == wanted) return {family.key(), flavor.key()};
    }
  }
  fail({},
       "torchtitan cannot express the model {}: it takes a model by the name of a flavor, and none has this "
       "shape; use one such as llama-3-8b, qwen3-32b or deepseek-v3{}",
       excerpt(model.name),
       model.name.starts_with("llama-4") ? ". Llama 4 needs the target torchtitan-0.2" : "");
}

void read_torchtitan(Sources& sources, Findings& findings) {
  if (sources.torchtitan.empty()) return;
  Settings settings = with_current_names(sources.torchtitan);
  const bool is_current = rename_torchtitan_configuration(settings, findings);
  Reading in(settings, findings);
  in.assume("training.framework", "torchtitan");
  read_model(in);
  read_optimizer(in);
  in.apply(kTitanRows);
  in.apply(kTomlRows);
  const bool pipelined = findings.integer("parallel.pp") > 1;
  if (pipelined) read_torchtitan_pipeline(in, is_current);
  read_sharding(in);
  read_batches(in, pipelined);
  if (!pipelined) read_validation(in);
  read_torchtitan_kernels(in, is_current);
  in.refuse(kTitanGaps);
  in.list(kTitanLeftovers);
}

void write_torchtitan_layout(const Job& job, std::string_view head, Writing& out) {
  const Training& t = job.training;
  const Parallel& p = job.parallel;
  out.put("training.local_batch_size", p.pp > 1 ? t.micro_batch * t.grad_accum : t.micro_batch);
  out.put("training.global_batch_size", t.global_batch);
  const std::int64_t shard = p.zero == 0 ? 1 : std::max<std::int64_t>(1, p.shard_group / p.cp);
  out.put("parallelism.data_parallel_replicate_degree", p.dp / shard);
  out.put("parallelism.data_parallel_shard_degree", p.zero > 0 && job.cluster->ranks() == 1 ? -1 : shard);
  out.apply(kTitanRows);
  if (t.precision == DType::Fp32) out.put("training.dtype", "float32");
  if (t.master_weights && t.optimizer_state_dtype == DType::Bf16)
    out.put("optimizer.implementation", "fused_opt_states_bf16");
  if (forces_even_routing(job)) out.put("debug.moe_force_load_balance", "true");
  if (p.pp > 1) write_torchtitan_pipeline(p, head, out);
  write_torchtitan_kernels(job, out);
}

void write_toml_only_settings(const Job& job, Writing& out) {
  out.apply(kTomlRows);
  if (job.parallel.ep > 1) out.apply(kExpertSplit);
  if (job.parallel.schedule == ScheduleKind::DualPipeV)
    out.put("parallelism.pipeline_parallel_expert_parallel_overlap", Node::boolean(job.parallel.overlap.ep));
}

}  // namespace rankcast::launch
