// The engine below the Trainer: DDP, FSDP or DeepSpeed, as accelerate's settings or the Trainer's choose it.
#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <vector>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "launch/frameworks.h"
#include "launch/trainer/parts.h"

namespace rankcast::launch {
namespace {

constexpr auto kEngineGaps = std::to_array<Gap>({
    {"*parallelism_config_[tcs]p_size=1", "splits the model or the sequence over GPUs"},
    {"*fsdp_ignored_modules", "leaves modules whole on every GPU"},
    {"use_megatron_lm", "hands the job to Megatron-LM"},
});

constexpr Leftovers kEngineLeftovers{.costly = "fp8_config.* *fsdp_min_num_params", .harmless = R"(
        program launcher* unset_flags ? compute_environment debug downcast_bf16 enable_cpu_affinity
        gpu_ids machine_rank main_* num_* rdzv_* same_network tpu_* multi_gpu config_file
        accelerate_config quiet nnodes nproc_per_node node_rank master_* standalone max_restarts
        monitor_interval tee redirects log_dir role local_* start_method run_path module no_python
        no_local_rank use_env hostfile include *ssh* force_multi bind_* save_pid enable_each_rank_log
        *deepspeed_*file *deepspeed_multinode_launcher *gradient_clipping *gradient_accumulation_steps
        *zero3_* *nvme_path *moe_layer_cls_names *dynamo_* *dp_shard_size *parallelism_config_cp_*
        *fsdp_version *fsdp_auto_wrap_policy *fsdp_*_prefetch* *fsdp_state_dict_type
        *fsdp_cpu_ram_efficient_loading *fsdp_sync_module_states *fsdp_use_orig_params *_cls_to_wrap)"};

/// accelerate's setting, as a flag or in the section of its file.
std::string either(std::string_view section, std::string_view name) {
  return fmt::format("{1}|{0}_config.{1}", section, name);
}

/// A key of the Trainer's `fsdp_config`, which may have accelerate's prefix.
std::string in_fsdp_config(std::string_view name) {
  return fmt::format("fsdp_config.{0}|fsdp_config.fsdp_{0}", name);
}

/// FSDP's strategies, which older files of accelerate give by number. FSDP2 has true and false instead.
void read_strategy(Reading& in, std::string_view strategy, const Node& source) {
  const std::string word = lower(strategy);
  const bool unsharded = word == "no_shard" || word == "3";
  const bool hybrid = word.starts_with("hybrid_shard") || word == "4" || word == "5";
  const bool keeps =
      word == "shard_grad_op" || word.ends_with("zero2") || word == "2" || word == "5" || word == "false";
  if (!unsharded && !hybrid && !keeps && word != "full_shard" && word != "1" && word != "true") {
    refuse_value(source, "is no strategy of FSDP",
                 "use full_shard, shard_grad_op, hybrid_shard, hybrid_shard_zero2 or no_shard");
  }
  in.fix("parallel.zero", unsharded ? 0 : 3, source);
  if (keeps) in.fix("parallel.reshard_after_forward", "false", source);
  if (hybrid) in.findings().hybrid = {.place = source.place()};
}

void read_accelerate_fsdp(Reading& in) {
  const Node* strategy =
      in.find(either("fsdp", "fsdp_sharding_strategy") + '|' + either("fsdp", "fsdp_reshard_after_forward"),
              "parallel.zero");
  if (strategy != nullptr) read_strategy(in, as_text(*strategy), *strategy);
  in.assume("parallel.zero", 3);
  const Node* offload = in.on(either("fsdp", "fsdp_offload_params"), "training.offload");
  fix_offload(in, offload, offload);
  if (const Node* full = in.on(either("fsdp", "fsdp_activation_checkpointing"), "training.recompute"))
    in.fix("training.recompute", "full", *full);
  const Node* replicas =
      in.find(either("parallelism", "parallelism_config_dp_replicate_size"), "parallel.shard_group");
  if (replicas != nullptr && as_int(*replicas, 1) > 1)
    in.findings().hybrid = {as_int(*replicas), replicas->place()};
}

void read_accelerate(Settings& settings, Findings& findings) {
  Reading in(settings, findings);
  const Node* type = in.find("distributed_type", "training.engine");
  const auto chosen = [&](std::string_view engine, std::string_view flag) {
    return type != nullptr && same_word(type->scalar(), engine) ? type : in.on(flag, "training.engine");
  };
  if (const Node* fsdp = chosen("fsdp", "use_fsdp")) {
    in.fix("training.engine", "fsdp", *fsdp);
    read_accelerate_fsdp(in);
  } else if (const Node* deepspeed = chosen("deepspeed", "use_deepspeed")) {
    in.fix("training.engine", "deepspeed", *deepspeed);
    in.carry(either("deepspeed", "zero_stage"), "parallel.zero");
    fix_offload(in, offload_device(in, either("deepspeed", "offload_optimizer_device")),
                offload_device(in, either("deepspeed", "offload_param_device")));
  } else if (type != nullptr && !is_one_of(lower(type->scalar()), {"multi_gpu", "no", "false"})) {
    in.refuse(*type, "runs the job on neither DDP, FSDP nor DeepSpeed");
  }
  // The Trainer's own flags overrule these.
  if (const Node* precision = in.find("mixed_precision", "training.precision");
      precision != nullptr && !is_off(*precision)) {
    findings.assume("training.precision", *precision);
  }
  if (const Node* backend = in.find(either("dynamo", "dynamo_backend"), "training.compile");
      backend != nullptr && !is_off(*backend)) {
    in.fix("training.compile", "true", *backend);
  }
  in.refuse(kEngineGaps);
}

/// The words of the Trainer's `fsdp`, in lower case; none where it is off.
std::vector<std::string> fsdp_options(Reading& in) {
  const Node* options = in.find("fsdp", "parallel.zero");
  return options == nullptr || is_off(*options) ? std::vector<std::string>()
                                                : items_of(Node::plain(lower(text_of(*options))));
}

void read_trainer_fsdp(Settings& settings, Findings& findings) {
  Reading in(settings, findings);
  const std::vector<std::string> options = fsdp_options(in);
  if (options.empty()) {
    if (settings.peek("fsdp_config*") != nullptr && !in.findings().is("training.engine", "fsdp"))
      in.findings().warnings.push_back(settings.file().text() + ": fsdp_config has no effect without fsdp");
    return;
  }
  const Node& source = *in.find("fsdp", "parallel.zero");
  in.fix("training.engine", "fsdp", source);
  for (const std::string& option : options) {
    if (option == "offload") {
      fix_offload(in, &source, &source);
    } else if (!is_one_of(option, {"auto_wrap", "true"})) {
      read_strategy(in, option, source);
    }
  }
  // Transformers 5 takes `fsdp: true`, and the rest in its config.
  if (const Node* strategy = in.find(in_fsdp_config("reshard_after_forward"), "parallel.zero"))
    read_strategy(in, as_text(*strategy), *strategy);
  const Node* offload = in.on(in_fsdp_config("cpu_offload"), "training.offload");
  fix_offload(in, offload, offload);
  in.assume("parallel.zero", 3);
}

/// With no engine named, the Trainer runs DDP. But the engine may stand in a file that was not given.
void read_unsharded(Sources& sources, Findings& findings) {
  const bool is_chosen = findings.searches || !word_of(findings, "training.offload").empty() ||
                         !word_of(findings, "training.engine").empty();
  const bool has_file = sources.launcher.has("distributed_type");
  if (const Node& missing = sources.launcher_file; !missing.is_null() && !has_file && !is_chosen) {
    return findings.leave_open(
        "parallel.zero", fmt::format("{}: the sharding stands in {}, which is not here; give that file too",
                                     missing.place().text(), excerpt(missing.scalar())));
  }
  if (sources.launcher.empty() && !is_chosen && word_of(findings, "cluster.gpus") != "1") {
    return findings.leave_open(
        "parallel.zero", sources.recipe.text() +
                             ": a recipe leaves the sharding to its launcher; give accelerate's file or the "
                             "launch script too, or --zero 0 for plain DDP");
  }
  const Settings::Entry* launcher = sources.launcher.read("launcher");
  if (launcher != nullptr && launcher->value.scalar().ends_with("accelerate") && !has_file && !is_chosen &&
      !sources.launcher.has("multi_gpu") && findings.overrides.find_path("parallel.zero") == nullptr) {
    findings.warnings.push_back(
        launcher->value.place().text() +
        ": accelerate takes its engine from its default_config.yaml; without that file "
        "the job is read as DDP");
  }
  // DDP stays unnamed: it follows from zero 0, and would stand in the way of any other stage.
  Reading(sources.trainer.empty() ? sources.launcher : sources.trainer, findings).assume("parallel.zero", 0);
}

/// The Trainer wraps layers only with `auto_wrap`, until release 5 brought `fsdp: true` and `version`.
/// accelerate needs a policy.
bool wraps_layers(Reading& trainer, Reading& launcher) {
  const std::vector<std::string> options = fsdp_options(trainer);
  const Node* policy = trainer.find(in_fsdp_config("auto_wrap_policy"), "parallel.shard_unit");
  const Node* launchers = launcher.find(either("fsdp", "fsdp_auto_wrap_policy"), "parallel.shard_unit");
  if (policy == nullptr) policy = launchers;
  if (policy != nullptr && same_word(policy->scalar(), "no_wrap")) return false;
  return launchers != nullptr || trainer.has(in_fsdp_config("version")) ||
         std::ranges::any_of(
             options, [](const std::string& option) { return is_one_of(option, {"auto_wrap", "true"}); });
}

/// `cpu_ram_efficient_loading` leaves the loading to one rank of a node. It is off by default in the Trainer,
/// and on in accelerate's launcher.
bool loads_once(Reading& trainer, Reading& launcher) {
  if (!fsdp_options(trainer).empty())
    return trainer.on(in_fsdp_config("cpu_ram_efficient_loading"), "training.startup") != nullptr;
  const Node* efficient = launcher.find(either("fsdp", "fsdp_cpu_ram_efficient_loading"), "training.startup");
  return efficient == nullptr || as_bool(*efficient);
}

/// An estimate pays for a setting that the files lack. A plan is for a new script, so it only says that it
/// assumes the setting. Returns whether the job pays.
bool pays_for(std::string_view setting, const Node& engine, Findings& findings) {
  if (!findings.searches) return true;
  findings.warnings.push_back(
      fmt::format("{}: the plans assume {}, which these files lack and an export writes",
                  engine.place().text(), setting));
  return false;
}

/// Without zero.Init, which cannot take quantized weights, stage 3 moves the whole model to the GPU first.
void read_deepspeed_startup(Sources& sources, Findings& findings, const Node& engine) {
  const Settings::Entry* stage = sources.deepspeed.read("zero_optimization.stage");
  std::string zero = word_of(findings, "parallel.zero");
  if (zero.empty() && stage != nullptr) zero = stage->value.scalar();
  if (zero != "3") return;
  Reading in(sources.launcher, findings);
  const Node* init = in.find(either("deepspeed", "zero3_init_flag"), "training.startup");
  if (has_quantized_base(findings) ||
      (init != nullptr && !as_bool(*init) && pays_for("zero.Init", engine, findings)))
    in.fix("training.startup", "gpu", engine);
}

void read_fsdp_startup(Sources& sources, Findings& findings, const Node& engine) {
  Reading trainer(sources.trainer, findings);
  Reading launcher(sources.launcher, findings);
  // PEFT brings a policy of its own.
  if (!has_lora(findings) && !wraps_layers(trainer, launcher) &&
      pays_for("a wrapping policy", engine, findings)) {
    trainer.fix("parallel.shard_unit", "model", engine);
    trainer.fix("training.startup", "gpu", engine);  // FSDP moves a unit to the GPU before it shards it
    findings.warnings.push_back(engine.place().text() +
                                ": without a wrapping policy FSDP gathers the whole model at once; add "
                                "auto_wrap to --fsdp, or fsdp_auto_wrap_policy to accelerate's file");
  } else if (!loads_once(trainer, launcher) && pays_for("cpu_ram_efficient_loading", engine, findings)) {
    // bitsandbytes quantizes on the GPU, and leaves the weights there.
    trainer.fix("training.startup", has_quantized_base(findings) ? "gpu" : "host", engine);
  }
}

/// Without an optimizer to save, and without checkpoints, the script still gathers the weights at its end.
void read_fsdp_save(Reading& trainer, Reading& launcher) {
  constexpr std::string_view kKey = "training.save";
  const Node* type = trainer.find(in_fsdp_config("state_dict_type"), kKey);
  if (type == nullptr) type = launcher.find(either("fsdp", "fsdp_state_dict_type"), kKey);
  if (type != nullptr && !is_one_of(lower(type->scalar()), {"full_state_dict", "1"})) {
    const Node* last = trainer.find(in_fsdp_config("final_state_dict_type"), kKey);  // Axolotl's
    const bool gathers = last != nullptr && same_word(last->scalar(), "full_state_dict");
    return trainer.fix(kKey, gathers ? "weights" : "sharded", gathers ? *last : *type);
  }
  const Node* strategy = trainer.find("save_strategy", kKey);
  const Node* only =
      strategy != nullptr && is_off(*strategy) ? strategy : trainer.on("save_only_model", kKey);
  if (only != nullptr) trainer.fix(kKey, "weights", *only);
}

}  // namespace

void read_engine(Sources& sources, Findings& findings) {
  Reading in(sources.trainer, findings);
  read_accelerate(sources.launcher, findings);
  // A command such as `trl sft` takes the flags of both in one list, and the Trainer's reader judges those.
  for (const Settings* own : {&sources.trainer, &sources.unknown}) {
    for (const std::string& name : std::views::keys(own->entries())) sources.launcher.read(name);
  }
  Reading(sources.launcher, findings).list(kEngineLeftovers);
  read_trainer_fsdp(sources.trainer, findings);
  const Node* config = in.find("deepspeed", sources.deepspeed.empty() ? "parallel.zero" : "training.engine");
  if (config != nullptr && !is_off(*config)) in.fix("training.engine", "deepspeed", *config);
  if (config == nullptr)
    config = Reading(sources.launcher, findings)
                 .find(either("deepspeed", "deepspeed_config_file"), "training.engine");
  if (config != nullptr && !is_off(*config) && sources.deepspeed.empty())
    in.cannot_derive("parallel.zero", *config, "the file that it names");
  std::erase_if(findings.open, [](const OpenKey& one) { return one.key == "training.engine"; });
  const bool is_variable = config == nullptr && sources.trainer.read("deepspeed") != nullptr;
  if (!sources.deepspeed.empty() || is_variable)
    Reading(sources.trainer.empty() ? sources.launcher : sources.trainer, findings)
        .assume("training.engine", "deepspeed");
  if (findings.find("training.engine") == nullptr) read_unsharded(sources, findings);
  Reading launcher(sources.launcher, findings);
  if (findings.is("training.engine", "deepspeed") && findings.is("parallel.zero", "3")) {
    if (const Node* gathers = launcher.on(either("deepspeed", "zero3_save_16bit_model"), "training.save"))
      launcher.fix("training.save", "full", *gathers);
  }
  if (word_of(findings, "training.engine") != "fsdp") return;
  read_fsdp_save(in, launcher);
  in.carry("fsdp_version|" + in_fsdp_config("version"), "training.fsdp_version");
  if (findings.find("training.fsdp_version") == nullptr)
    launcher.carry(either("fsdp", "fsdp_version"), "training.fsdp_version");
}

void read_startup(Sources& sources, Findings& findings, bool loads_fp32) {
  const Node* engine = findings.find("training.engine");
  // Where the command line chooses another engine, the files say nothing of how that one starts.
  if (engine == nullptr || word_of(findings, "training.engine") != engine->scalar()) return;
  const Node source = *engine;
  if (source.scalar() == "deepspeed") return read_deepspeed_startup(sources, findings, source);
  if (word_of(findings, "parallel.zero") != "3") return;
  read_fsdp_startup(sources, findings, source);
  const bool is_mixed = !is_one_of(word_of(findings, "training.precision"), {"fp32", "tf32"});
  if (findings.is_stated("training.startup") && loads_fp32 && is_mixed && !has_lora(findings))
    Reading(sources.trainer, findings).fix("training.startup_dtype", "fp32", source);
  // The one rank that loads for its node does so in fp32, unless the script asks for less.
  if (!findings.is_stated("training.startup") && !loads_fp32 && !has_lora(findings) && !findings.searches)
    Reading(sources.trainer, findings).fix("training.startup_dtype", "bf16", source);
}

}  // namespace rankcast::launch
