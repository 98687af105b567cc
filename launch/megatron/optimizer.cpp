// Megatron's flags for the optimizer, and for how its state, the gradients and the weights are sharded.
#include <array>

#include "base/values.h"
#include "launch/megatron/parts.h"

namespace rankcast::launch {
namespace {

/// Muon whose state is dealt out layer by layer over the data-parallel ranks.
constexpr std::string_view kShardedMuon = "dist_muon";

constexpr auto kOptimizer = std::to_array<Row>({
    {"optimizer", "training.optimizer", "adam", "adam=adam sgd=sgd muon=muon adamw>adam *muon>muon lion>lion",
     true},
    {"optimizer_cpu_offload|cpu_optimizer", "training.offload", "", "true>optimizer"},
});

constexpr auto kShardingStrategy =
    std::to_array<Row>({{"data_parallel_sharding_strategy", "parallel.zero", "",
                         "no_shard=0 optim=1 optim_grads=2 optim_grads_params=3"}});

constexpr auto kMoments = std::to_array<Row>({
    {"exp_avg_dtype", "training.optimizer_state_dtype", "",
     "bf16=bf16 fp16=fp16 bfloat16>bf16 float16>fp16 fp32> float32>", true},
});

void read_state(Reading& in) {
  const Node* first = in.find("exp_avg_dtype", "training.optimizer_state_dtype");
  const Node* second = in.find("exp_avg_sq_dtype", "training.optimizer_state_dtype");
  const auto is_narrow = [](const Node* type) { return type != nullptr && !type->scalar().ends_with("32"); };
  if (is_narrow(first) == is_narrow(second)) {
    in.apply(kMoments);
  } else {
    in.refuse(is_narrow(first) ? *first : *second, "narrows only one of Adam's two moments");
  }
  const Node* share = in.find("optimizer_offload_fraction", "training.offload");
  if (share != nullptr && as_number(*share) != 1 && in.findings().find("training.offload") != nullptr)
    in.refuse(*share, "keeps a part of the optimizer's state on the GPU");
}

/// Off the meta device, get_model in megatron/training/training.py builds a rank's model whole before FSDP
/// shards it.
void read_startup(Reading& in, bool moves_to_gpu) {
  if (in.on("init_model_with_meta_device", "training.startup") == nullptr)
    in.assume("training.startup", moves_to_gpu ? "gpu" : "host");
}

void read_sharding(Reading& in, const Sources& sources) {
  constexpr std::string_view kKey = "parallel.zero";
  const Node* distributed = in.on("use_distributed_optimizer|use_layer_wise_distributed_optimizer", kKey);
  const Node* optimizer = in.find("optimizer", "training.optimizer");
  if (optimizer != nullptr && optimizer->scalar() == kShardedMuon) distributed = optimizer;
  if (const Node* fsdp = in.on("use_torch_fsdp2", kKey)) {
    in.fix(kKey, 3, *fsdp);
    if (const Node* keeps = in.on("torch_fsdp2_no_reshard_after_forward", kKey))
      in.fix("parallel.reshard_after_forward", "false", *keeps);
    read_startup(in, /*moves_to_gpu=*/in.on("use_cpu_initialization", "training.startup") == nullptr);
  } else if (const Node* own = in.on("use_megatron_fsdp|use_custom_fsdp", kKey)) {
    in.apply(kShardingStrategy);
    read_startup(in, /*moves_to_gpu=*/true);
    // Its default has gone from no sharding to full sharding.
    if (!in.has("data_parallel_sharding_strategy"))
      in.cannot_derive(kKey, *own, "--data-parallel-sharding-strategy");
  } else if (distributed != nullptr) {
    in.fix(kKey, 1, *distributed);
  }
  // DeepSpeed's own file has the last word on the stage.
  const auto stage = in.integer("zero_stage", kKey, 0);
  if (!has_deepspeed_engine(in, sources)) in.assume(kKey, 0);
  if (stage) in.assume(kKey, *stage);
  // A file that the script names has had its own warning.
  if (const Node* engine = in.on("deepspeed", kKey);
      engine != nullptr && sources.deepspeed.empty() &&
      (!in.has("deepspeed_config") || in.has("params_dtype"))) {
    in.findings().warnings.push_back(
        engine->place().text() + ": DeepSpeed's JSON decides ZeRO and offload; name it as a further file");
  }
  // Its FSDP hides the reduction from stage 2 on whatever the flags say, and the gather at stage 3.
  const std::int64_t zero = in.findings().integer(kKey).value_or(3);
  if (zero < 2) in.assume("parallel.overlap.grad_reduce", "false");
  if (zero < (runs_megatron_core(in.findings()) ? 3 : 2)) in.assume("parallel.overlap.param_gather", "false");
  if (const Node* instances = in.find("num_distributed_optimizer_instances", "parallel.shard_group");
      instances != nullptr && as_int(*instances, 1) > 1) {
    in.findings().hybrid = {as_int(*instances), instances->place()};
  }
}

}  // namespace

bool has_deepspeed_engine(Reading& in, const Sources& sources) {
  return in.on("deepspeed", "training.framework") != nullptr || !sources.deepspeed.empty();
}

// generate_state_dict in megatron/training/checkpointing.py, and get_parameter_state_dp_zero in
// megatron/core/optimizer/distrib_optimizer.py.
void read_megatron_save(Reading& in, std::string_view section) {
  constexpr std::string_view kKey = "training.save";
  const auto named = [&](std::string_view flag) { return fmt::format("{}{}", section, flag); };
  const auto left_out = [&](std::string_view part) {
    const Node* saves = in.find(named(fmt::format("save_{}", part)), kKey);
    return saves != nullptr && is_off(*saves) ? saves : in.on(named(fmt::format("no_save_{}", part)), kKey);
  };
  const std::int64_t zero = in.findings().integer("parallel.zero").value_or(1);
  if (const Node* lean = left_out("optim")) {
    // A script may get its --save as an argument, so only one that asks for nothing else is taken to have
    // none.
    if (!in.has(named("save")) && section.empty() && left_out("rng") != nullptr)
      return in.fix(kKey, "none", *lean);
    if (zero < 2) return in.fix(kKey, "weights", *lean);
  }
  // Without the distributed optimizer there is nothing to gather.
  if (zero != 1) return;
  const Node* format = in.find(named("ckpt_format"), kKey);
  if (format != nullptr && format->scalar() == "torch") return in.fix(kKey, "full", *format);
  const Node* whole = in.on(named("dist_ckpt_optim_fully_reshardable"), kKey);
  if (whole == nullptr) return;
  if (in.on(named("distrib_optim_fully_reshardable_mem_efficient"), kKey) != nullptr)
    return in.fix(kKey, "full", *whole);
  in.refuse(*whole, "gathers the optimizer's state on every rank to save it, through the GPU");
}

void read_megatron_optimizer(Reading& in, const Sources& sources) {
  in.apply(kOptimizer);
  read_state(in);
  read_sharding(in, sources);
  if (!has_deepspeed_engine(in, sources)) read_megatron_save(in, "");
}

void write_megatron_optimizer(const Job& job, Writing& out) {
  const Parallel& p = job.parallel;
  const Training& t = job.training;
  out.apply(kOptimizer);
  if (t.offload.contains(Offload::Optimizer)) out.put("optimizer_cpu_offload", "true");
  if (p.zero > 0) out.put("use_distributed_optimizer", "true");
  if (p.zero > 1) {
    out.put("use_megatron_fsdp", "true");
    out.apply(kShardingStrategy);
    if (t.startup != Startup::Gpu) out.put("init_model_with_meta_device", "true");
    out.put("ckpt_format", "fsdp_dtensor");
  }
  if (p.zero == 1 && t.save == Save::Full) out.put("ckpt_format", "torch");
  if (t.save == Save::None || (t.save == Save::Weights && p.zero < 2)) out.put("no_save_optim", "true");
  if (t.save == Save::None) out.put("no_save_rng", "true");
  if (p.shard_group != p.dp * p.cp)
    out.put("num_distributed_optimizer_instances", p.dp * p.cp / p.shard_group);
  out.apply(kMoments);
  const bool narrows_state = t.optimizer_state_dtype != DType::Fp32;
  if (narrows_state) out.put("exp_avg_sq_dtype", name_of(t.optimizer_state_dtype));
  if (narrows_state || t.offload.contains(Offload::Optimizer))
    out.put("use_precision_aware_optimizer", "true");
}

}  // namespace rankcast::launch
