// Megatron-Bridge as a launch format: a recipe by its name or a saved configuration, under a command's
// overrides.
#include "launch/format.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "launch/bridge/parts.h"
#include "launch/frameworks.h"
#include "launch/megatron/parts.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

constexpr auto kBridgeRows = std::to_array<Row>({
    {"cluster.nodes", "cluster.nodes"},
    {"cluster.gpus", "cluster.gpus"},
    {"cluster.gpus_per_node", "cluster.gpus_per_node"},
    {"dataset.enable_offline_packing", "training.packing", "", "true>packed false>"},
    {"dataset.enable_in_batch_packing", "training.packing", "", "true>padding_free false>"},
});

constexpr auto kBridgeGaps = std::to_array<Gap>({
    {"model.vision_config.* model.vision_transformer_config.*", "adds a vision tower"},
    {"model.teacher.* model.kd_config.*", "distils from a teacher"},
    {"model.quant_recipe*", "sets the precision layer by layer"},
    {"use_tokendrop first_k_dense_replace",
     "changes the recipe in a way that only its saved configuration shows"},
});

/// The classes of models that their fields describe in full. Others, such as Gemma's, add parts in code.
constexpr std::string_view kPlainProviders =
    "*.GPTModelProvider* *.MLAModelProvider *Mamba* *Hybrid* *.Llama[23M]* "
    "*.Qwen[23]*ModelProvider* *.DeepSeek*Provider *.GPTOSS* *.GLM45* *.Nemotron*";

/// Fields that a recipe may set in the shape of the model that it names.
constexpr auto kShapeFields = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"model.num_layers", "layers"},
    {"model.hidden_size", "hidden"},
    {"model.vocab_size", "vocab"},
    {"model.num_moe_experts", "moe.experts"},
    {"model.mtp_num_layers", "mtp_layers"},
});

/// They count as dumped, since the user chose none of them.
Settings carried_settings(const Node& map, const std::string& prefix = "") {
  const Settings all = Settings::from_document(map, prefix);
  Settings settings;
  for (const auto& [name, entry] : all.entries()) {
    if (!entry.value.is_null()) settings.set(name, entry.value, /*dumped=*/true);
  }
  return settings;
}

/// `mixed_precision=NAME` replaces the whole section.
void replace_precision(Settings& config, const Node& name, Findings& findings) {
  const Node section = carried_bridge_precision(name);
  if (section.is_null())
    return Reading(config, findings).refuse(name, "is a recipe of precisions that is not known");
  const Settings before = config;
  for (const auto& [field, entry] : before.entries()) {
    if (field.starts_with("mixed_precision.")) config.rename(field, "");
  }
  config.set("mixed_precision.grad_reduce_in_fp32", Node::plain("true", name.place()), /*dumped=*/true);
  config.overlay(carried_settings(section, "mixed_precision."));
}

/// The GPUs that the launch takes, where it says.
std::optional<std::int64_t> gpu_count(Sources sources, Findings findings) {
  read_allocation(sources, findings);
  const auto count = [&](std::string_view key) {
    const Node* stated = findings.overrides.find_path(key);
    const auto value = stated != nullptr ? parse_integer(stated->scalar()) : findings.integer(key);
    return value > 0 && value < (1 << 24) ? value : std::nullopt;
  };
  const auto nodes = count("cluster.nodes");
  const auto per_node = count("cluster.gpus_per_node");
  if (const auto gpus = count("cluster.gpus"); gpus || !nodes) return gpus;
  return *nodes * per_node.value_or(8);
}

std::int64_t replica_gpus(Reading in) {
  std::int64_t gpus = 1;
  for (const std::string_view name : {"model.tensor_model_parallel_size",
                                      "model.pipeline_model_parallel_size", "model.context_parallel_size"})
    gpus *= in.integer(name, "training.global_batch").value_or(1);
  return gpus;
}

/// A name such as llama3_8b_pretrain_8gpu_h100_bf16_config tells the hardware. A benchmark keeps each
/// replica's batch on any other count of GPUs.
void read_hardware(const Node& name, Settings recipe, Settings& config, const Sources& sources,
                   Findings& findings) {
  const std::vector<std::string_view> words = split(name.scalar(), '_');
  const auto count =
      std::ranges::find_if(words, [](std::string_view word) { return shell::matches("[1-9]*gpu", word); });
  if (count == words.end()) return;
  const std::int64_t usual = parse_integer(count->substr(0, count->size() - 3)).value_or(1);
  const std::optional<std::int64_t> gpus = gpu_count(sources, findings);
  if (!gpus) findings.assume("cluster.gpus", placed(Node::integer(usual), name.place()));
  if (!sources.slurm.has("gres") && sources.machine.is_null())
    findings.assume("cluster.gpu", Node::plain(std::string(count[1]), name.place()));
  if (!recipe.has("benchmark") || sources.bridge.has("train.global_batch_size")) return;
  Settings degrees = config;
  const std::int64_t replicas = gpus.value_or(usual) / replica_gpus({degrees, findings});
  const std::int64_t batch = as_integer(*recipe.peek("train.global_batch_size")) * replicas /
                             (usual / replica_gpus({recipe, findings}));
  if (batch > 0) config.replace("train.global_batch_size", placed(Node::integer(batch), name.place()));
}

/// A saved configuration needs no recipe.
Settings whole_config(Sources& sources, Findings& findings) {
  Settings& stated = sources.bridge;
  const Settings::Entry* name = stated.read("recipe");
  const bool is_saved = stated.has("model._target_");
  const Node recipe = name != nullptr && !is_saved ? carried_bridge_recipe(name->value) : Node();
  if (!is_saved && recipe.is_null()) {
    findings.unmodelled(
        "recipe", name != nullptr ? name->value.place() : stated.file(),
        fmt::format("{} is Python, and none of the recipes of Megatron-Bridge that rankcast carries; give "
                    "the run_config.yaml "
                    "of a checkpoint, or the ConfigContainer.yaml that --dry-run writes",
                    name != nullptr ? excerpt(text_of(name->value)) : "the recipe under these settings"));
  }
  const Settings carried = recipe.is_null() ? Settings() : carried_settings(recipe);
  Settings config = carried;
  const Node usual = Node::plain("bf16_mixed", stated.file());
  const Node* precision = stated.peek("mixed_precision");
  if (precision != nullptr || (recipe.is_null() && !is_saved))
    replace_precision(config, precision != nullptr ? *precision : usual, findings);
  // A recipe's layout is for its own pipeline, and Bridge works out another in Python.
  constexpr std::string_view kLayout = "model.pipeline_model_parallel_layout";
  for (const std::string_view size :
       {"model.pipeline_model_parallel_size", "model.virtual_pipeline_model_parallel_size"}) {
    const Node* other = stated.peek(size);
    const Node* own = carried.peek(size);
    if (other == nullptr || !carried.has(kLayout) || stated.has(kLayout) ||
        (own != nullptr && same_value(*own, *other)))
      continue;
    config.rename(kLayout, "");
    if (other->scalar() != "1")
      Reading(config, findings).cannot_derive("parallel.layers_per_stage", *other, kLayout);
  }
  config.overlay(stated);
  if (const Node* gpu = stated.peek("cluster.gpu")) findings.assume("cluster.gpu", *gpu);
  Reading(config, findings).apply(kBridgeRows);
  if (!recipe.is_null()) read_hardware(name->value, carried, config, sources, findings);
  return config;
}

/// The data set has the last word (scripts/training/recipe_runner.py).
void settle_length(Settings& config, const Settings& stated, Findings& findings) {
  const Settings::Entry* length = config.read("dataset.seq_length|dataset.sequence_length");
  if (length == nullptr) return;
  if (const Node* own = stated.peek("model.seq_length"); own != nullptr && !same_value(*own, length->value)) {
    findings.warnings.push_back(
        fmt::format("{}: Megatron-Bridge replaces model.seq_length with dataset.seq_length, which is {}",
                    own->place().text(), excerpt(text_of(length->value))));
  }
  config.set("model.seq_length", Node(length->value));
}

void read_named_model(Settings& config, Findings& findings) {
  Reading in(config, findings);
  const Node* name = in.find("model.hf_model_id", "model");
  const Node* provider = config.peek("model._target_");
  const auto is_of = [&](std::string_view pattern) { return shell::matches(pattern, provider->scalar()); };
  if (provider != nullptr && std::ranges::any_of(split_words(kPlainProviders), is_of)) {
    if (name != nullptr) findings.assume("model.name", *name);
    return;
  }
  if (name == nullptr && provider != nullptr)
    in.refuse(*provider, "builds parts of the model that its fields do not show");
  if (name == nullptr || findings.find("model.layers") != nullptr) return;
  Node model = Node::map(name->place());
  model.set("base", *name);
  for (const auto& [field, key] : kShapeFields) {
    if (const Node* size = in.find(field, fmt::format("model.{}", key));
        size != nullptr && !is_one_of(size->scalar(), {"null", "None"}))
      model.set_path(key, *size);
  }
  findings.fix_model(model, findings.working_folder);
  if (provider == nullptr) return;
  config.read(
      "model.num_attention_heads|model.ffn_hidden_size|model.kv_channels|model.num_query_groups|model.window_"
      "size|model.qk_layernorm|model.activation_func._target_");
}

/// Bridge's LoRA adapts Megatron's fused matrices (peft/lora.py).
void read_adapters(Settings& config, Reading& in) {
  static constexpr auto kModules = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"linear_qkv", "q,k,v"}, {"linear_proj", "o"}, {"linear_fc1", "gate,up"}, {"linear_fc2", "down"}});
  constexpr std::string_view kTargets = "training.lora.targets";
  const Node* rank = in.find("peft.dim", "training.lora.rank");
  if (rank == nullptr) return;
  in.findings().fix("training.lora.rank", *rank);
  for (const Node* kind : {config.peek("scheme"), config.peek("peft._target_")}) {
    if (kind != nullptr && lower(kind->scalar()).ends_with("dora"))
      in.findings().unmodelled("dora", kind->place(), "DoRA also trains each matrix's magnitudes");
  }
  if (const Node* dropout = in.find("peft.dropout", "training.lora.dropout");
      dropout != nullptr && !is_off(*dropout))
    in.fix("training.lora.dropout", "true", *dropout);
  const Node* modules = in.find("peft.target_modules", kTargets);
  if (modules == nullptr) return in.assume(kTargets, "all");
  std::vector<std::string> targets;
  for (const std::string& module : items_of(*modules)) {
    const auto* known =
        std::ranges::find_if(kModules, [&](const auto& pair) { return module.ends_with(pair.first); });
    if (known == kModules.end()) return in.refuse(*modules, "names a matrix that is not known");
    targets.emplace_back(known->second);
  }
  in.fix(kTargets, joined(targets, ","), *modules);
}

void read_bridge(Sources& sources, Findings& findings) {
  if (sources.bridge.empty()) return;
  Settings config = whole_config(sources, findings);
  config.tool = sources.bridge.tool;
  Reading in(config, findings);
  in.assume("training.framework", "megatron-bridge");
  settle_length(config, sources.bridge, findings);
  in.refuse(kBridgeGaps);
  read_named_model(config, findings);
  read_adapters(config, in);
  read_megatron_save(in, "checkpoint.");
  if (config.has("benchmark")) in.assume("training.save", "none");
  constexpr std::string_view kBridgeVariables = "env_vars.";
  for (const auto& [name, entry] : config.entries()) {
    const std::string_view variable =
        std::string_view(name).substr(std::min(kBridgeVariables.size(), name.size()));
    if (name.starts_with(kBridgeVariables) && !sources.environment.has(variable))
      sources.environment.set(variable, entry.value);
  }
  sources.megatron.merge(as_megatron_flags(std::move(config)));
  sources.megatron.tool = sources.bridge.tool;
  sources.launcher.rename("program", "");  // whose name tells the kind of model only in Megatron-LM
}

/// Releases up to 0.3 print it at start-up, and later ones in a dry run.
std::string_view bridge_config_in(std::string_view log) {
  const std::size_t start = log.find("_target_: megatron.bridge.training.config.ConfigContainer");
  const bool follows_other_lines = start != std::string_view::npos &&
                                   log.substr(0, start).find_first_not_of(" \n-") != std::string_view::npos;
  return follows_other_lines ? log.substr(start) : std::string_view();
}

}  // namespace

constexpr auto kBridgeTools = std::to_array<Tool>({
    {.name = "Megatron-Bridge",
     .commands = R"(run_recipe.py setup_experiment.py run_script.py+--model_recipe_name megatron.bridge.*
                    train.sh+--recipe+--nodes train.sh+--model+--mode+--nodes)",
     .keys =
         "_target_=megatron.bridge.* model.*_model_parallel_size train.global_batch_size train.train_iters",
     .settings = &Sources::bridge,
     .marks = Marks::Wrapper,
     .read_command = bridge_command,
     .config_in_log = bridge_config_in},
});

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constinit
constinit const LaunchFormat kBridge{.name = "megatron-bridge", .tools = kBridgeTools, .read = read_bridge};

}  // namespace rankcast::launch
