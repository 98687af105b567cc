#include "launch/recipe/checkpoint.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/ascii.h"
#include "base/document.h"
#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "launch/shell/evaluate.h"
#include "launch/table.h"
#include "model/hugging_face/hub.h"
#include "model/hugging_face/quantization_config.h"
#include "model/hugging_face/reader.h"
#include "model/transformer_presets.h"
#include "model/transformer_reader.h"

namespace rankcast::launch {
namespace {

constexpr std::string_view kQuantMethod = "model.quantization.quant_method";

/// The last part of a path or of a name on the hub.
std::string last_part(const Node& name) {
  const std::vector<std::string_view> parts = split_words(name.scalar(), "/");
  return parts.empty() ? "" : std::string(parts.back());
}

/// torchtune's builder of a model: torchtune.models.llama3_2.lora_llama3_2_1b is llama3.2-1b. An underscore
/// between two digits is a point, unless the size follows it, as in llama3_8b and qwen2_5_1_5b.
std::optional<Transformer> preset_of_builder(std::string_view path) {
  std::string name(path.substr(path.rfind('.') + 1));
  for (const std::string_view adapters : {"lora_", "qlora_"}) {
    if (name.starts_with(adapters)) name.erase(0, adapters.size());
  }
  std::vector<std::size_t> joints;
  for (std::size_t at = 1; at + 1 < name.size() && joints.size() < 4; ++at) {
    if (name[at] == '_' && is_digit(name[at - 1]) && is_digit(name[at + 1])) joints.push_back(at);
  }
  for (unsigned points = 0; points < 1U << joints.size(); ++points) {
    std::string spelt = name;
    for (std::size_t i = 0; i < joints.size(); ++i) spelt[joints[i]] = (points >> i & 1U) != 0 ? '.' : '-';
    if (auto preset = find_preset_of_repository(spelt)) return preset;
  }
  return std::nullopt;
}

/// A name on the hub or a path stays with the shape, as an export starts from it.
Node stated_as(const Transformer& model, const Node& name) {
  Node shape = to_node(model);
  const std::string& text = name.scalar();
  if (text.find('/') != std::string::npos && !shell::is_open(text) && !text.ends_with(".json"))
    shape.set_path("constants.checkpoint", Node::text(text));
  return placed(shape, name.place());
}

/// Nothing where the key is left open. A path on the cluster is not on this machine, but its last part often
/// names the model.
std::optional<Node> shape_of(const Node& name, std::string_view key, const Path& folder, Findings& findings) {
  const std::string& text = as_text(name);
  std::string reason = fmt::format("{}: {} is {}", name.place().text(), excerpt(name.key()), excerpt(text));
  const bool is_builder = text.starts_with("torchtune.");
  if (!is_builder && !shell::is_open(text)) {
    try {
      return stated_as(read_transformer(name, folder, findings.warnings), name);
    } catch (const InputError& error) {
      reason = error.what();
    }
  }
  const auto preset = is_builder ? preset_of_builder(text) : find_preset_of_repository(last_part(name));
  if (!preset) {
    findings.leave_open(key, std::move(reason));
    return std::nullopt;
  }
  if (!is_builder) {
    findings.warnings.push_back(
        fmt::format("{}: {} is not here; going by its name, it is taken as the preset {}",
                    name.place().text(), excerpt(text), preset->name));
  }
  return stated_as(*preset, name);
}

/// The config.json of a checkpoint on this machine; null where there is none.
Node config_of_checkpoint(const Node* name, const Path& folder) {
  if (name == nullptr || !name->is_scalar() || name->scalar().empty()) return {};
  const Path path = folder / name->scalar();
  for (const Path& file : {path / "config.json", path}) {
    if (file.name.extension() == ".json" && file.is_regular_file()) return load_document(file);
  }
  const std::optional<std::filesystem::path> cached = find_cached_config(name->scalar());
  return cached ? load_document(folder.with_name(*cached)) : Node();
}

/// A config that stands in the recipe itself, under the class that builds it:
/// transformers.models.qwen3_moe.configuration_qwen3_moe.Qwen3MoeConfig has the model_type qwen3_moe.
void read_inline_model(std::string_view section, Settings& settings, Findings& findings) {
  const Node* builder = section.empty() ? nullptr : settings.peek(fmt::format("{}._target_", section));
  if (builder == nullptr) return;
  const std::vector<std::string_view> path = split(builder->scalar(), '.');
  const auto models = std::ranges::find(path, "models");
  if (std::distance(models, path.end()) < 2) return;
  Node config = Node::map(builder->place());
  config.set("model_type", Node::text(std::string(models[1]), builder->place()));
  for (const auto& [name, entry] : settings.entries()) {
    if (name.starts_with(fmt::format("{}.", section)))
      config.set_path(name.substr(section.size() + 1), entry.value);
  }
  findings.fix_all("model", placed(to_node(read_hugging_face(config, findings.warnings)), builder->place()));
  settings.supply("_has_own_shape", Node::boolean(true));
}

/// Tools pick their kernels by it, so their tables may ask.
void supply_model_type(Settings& settings, const Findings& findings) {
  const Node* constants = findings.find("model.constants");
  const Node* stated = constants != nullptr ? constants->find("model_type") : nullptr;
  const std::string name = word_of(findings, "model.name");
  const std::string_view type =
      model_type_of(stated != nullptr ? stated->scalar() : std::string_view(), name);
  if (!type.empty()) settings.supply("_model_type", Node::text(std::string(type)));
  if (!liger_patches(type)) settings.supply("_lacks_liger", Node::boolean(true));
}

/// For a checkpoint whose config is not here.
void read_quantization_in_name(const Node& name, Findings& findings) {
  constexpr std::string_view kBase = "training.lora.base_dtype";
  const std::string last = lower(last_part(name));
  const std::vector<std::string_view> words = split_words(last, "-_");
  const auto says = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
  std::string_view type;
  if (says("awq") || says("gptq")) type = says("int8") || says("8bit") ? "int8" : "int4";
  if (says("bnb") && says("4bit")) type = "nf4";
  if (has_lora(findings) && !word_of(findings, kBase).empty()) return;
  if (has_lora(findings) && !type.empty())
    return findings.fix(kBase, called(name.key(), Node::plain(std::string(type), name.place())));
  for (const std::string_view word : words) {
    if (word == "fp8" && !has_lora(findings)) continue;  // what is trained is dequantized
    if (!is_one_of(word, {"awq", "gptq", "aqlm", "hqq", "fp8", "nvfp4", "4bit", "8bit"})) continue;
    findings.unmodelled(word, name.place(),
                        "going by its name the checkpoint is quantized, and its config.json, which says how, "
                        "is not here");
  }
}

}  // namespace

Node read_trained_model(Sources& sources, Findings& findings) {
  Settings& settings = sources.trainer;
  const Settings::Entry* name = settings.read(sources.tables.text("model"));
  const Settings::Entry* shape = settings.read(sources.tables.text("config"));
  if (shape == nullptr || is_off(shape->value)) shape = name;
  if (shape == nullptr && findings.find("model.layers") == nullptr)
    read_inline_model(sources.tables.text("inline_config"), settings, findings);
  if (shape != nullptr && findings.find("model.layers") == nullptr) {
    if (const auto model = shape_of(shape->value, "model", sources.folder, findings))
      findings.fix_all("model", *model);
  }
  supply_model_type(settings, findings);
  return name != nullptr ? name->value : Node();
}

void read_stored_type(const Node& name, Sources& sources, Findings& findings) {
  if (findings.find(kQuantMethod) != nullptr) return;
  Node config = sources.checkpoint;
  if (config.is_null()) config = config_of_checkpoint(findings.overrides.find("model"), {});
  if (config.is_null()) config = config_of_checkpoint(&name, sources.folder);
  if (config.is_null()) return read_quantization_in_name(name, findings);
  const auto layers = static_cast<int>(findings.integer("model.layers").value_or(1));
  if (const auto stored = hugging_face::quantization_of(config, std::max(layers, 1)))
    findings.fix_all("model.quantization", placed(to_node(*stored), config.place()));
}

void read_companion(std::string_view key, const Node& name, const Sources& sources, Findings& findings) {
  if (findings.overrides.find_path(key) != nullptr) return;
  const Node* trained = nullptr;
  for (const std::string_view one : split(sources.tables.text("model"), '|')) {
    if (trained == nullptr) trained = sources.trainer.peek(one);
  }
  // A companion without a model has that of the job, which the command line may have replaced.
  if (trained != nullptr && trained->scalar() == name.scalar())
    return findings.fix(key.substr(0, key.rfind('.')), Node::map(name.place()));
  if (const auto model = shape_of(name, key, sources.folder, findings)) findings.fix(key, *model);
}

}  // namespace rankcast::launch
