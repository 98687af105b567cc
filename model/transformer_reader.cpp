// Tells a preset from a hub name, a file and a map, and follows `base` from one to the next.
#include "model/transformer_reader.h"

#include "base/document.h"
#include "base/file.h"
#include "base/text.h"
#include "base/values.h"
#include "model/hugging_face/hub.h"
#include "model/hugging_face/reader.h"
#include "model/tower_map.h"
#include "model/transformer_map.h"
#include "model/transformer_presets.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;

constexpr int kMostBases = 16;

/// A config.json goes by the name of its folder.
std::string title_of(const fs::path& file) {
  if (file.filename() != "config.json") return file.stem().string();
  std::error_code ignored;
  return fs::absolute(file, ignored).lexically_normal().parent_path().filename().string();
}

bool names_a_file(const fs::path& path) {
  return path.extension() == ".json" || path.extension() == ".yaml" || path.extension() == ".yml";
}

/// A name without an owner is more likely a misspelt preset, and one that starts in a folder a misspelt path.
bool is_worth_asking_hub(const std::string& name, const Path& folder) {
  const std::optional<HubModel> model = parse_hub_name(name);
  const std::size_t slash = model ? model->repository.find('/') : std::string::npos;
  return slash != std::string::npos && !names_a_file(name) && !(folder / name.substr(0, slash)).is_folder();
}

/// `problem` is why the hub gave no config, where it was asked.
[[noreturn]] void refuse_name(const Node& name, const Path& file, const std::string& problem) {
  const fs::path& path = file.name;
  const std::string& text = name.scalar();
  if (!text.empty() && file.is_folder()) {
    fail(name.place(),
         "the model folder {} holds no config.json; name the folder or file that has the model's shape",
         path.string());
  }
  if (names_a_file(path)) {
    fail(name.place(), "the model file {} does not exist; check its path", path.string());
  }
  const auto near = misspelt_preset(text.substr(text.rfind('/') + 1));
  fail(name.place(),
       "model {} is not a preset, a file or a model in the local Hugging Face cache{}; {}name a config.json, "
       "or a preset from `rankcast list models`",
       excerpt(text), problem.empty() ? "" : ", and " + problem,
       near ? fmt::format("did you mean {}? Otherwise ", *near) : "");
}

class ModelReader {
 public:
  ModelReader(std::vector<std::string>& warnings, bool builds_mtp_layers)
      : warnings_(warnings), builds_mtp_layers_(builds_mtp_layers) {}

  Transformer read(const Node& model, const Path& folder) {
    if (model.is_scalar()) return read_named(model, folder);
    if (!model.is_map())
      fail(model.place(), "model must be a preset, a path to a config.json, or a map of its sizes");
    if (is_hugging_face_config(model)) return read_hugging_face(model, warnings_, builds_mtp_layers_);
    const Node* base = Fields(model).optional("base");
    if (base == nullptr) return read_model_map(model, std::nullopt);
    if (++bases_ > kMostBases) {
      fail(base->place(),
           "base leads through more than {} models, so it is likely a cycle; end it at a preset or a whole "
           "model",
           kMostBases);
    }
    return read_model_map(model, read(*base, folder));
  }

 private:
  Transformer read_file(const Path& file, std::string title) {
    const Node document = load_document(file);
    if (!document.is_map()) {
      fail(Place::in(file.name.string()),
           "this is not a model: expected a config.json, or a map of the model's keys");
    }
    Transformer model = read(document, file.folder());
    if (document.find("name") == nullptr || model.name.empty()) model.name = std::move(title);
    return model;
  }

  /// As in transformers, what is on disk goes before a name.
  Transformer read_named(const Node& name, const Path& folder) {
    const std::string& text = name.scalar();
    const Path path = folder / text;
    for (const Path& file : {path, path / "config.json"}) {
      if (!text.empty() && file.exists() && !file.is_folder()) return read_file(file, title_of(file.name));
    }
    if (auto preset = find_model_preset(text)) return *std::move(preset);
    if (const auto cached = find_cached_config(text)) return read_file(folder.with_name(*cached), text);
    return read_from_hub(name, folder);
  }

  /// A publisher's own model is its preset, without a word to the hub. Another's only may be, so that guess
  /// comes last.
  Transformer read_from_hub(const Node& name, const Path& folder) {
    const std::string& text = name.scalar();
    const std::size_t slash = text.find('/');
    const bool is_plain_name =
        text.find('@') == std::string::npos && (slash == std::string::npos || parse_hub_name(text));
    auto preset = is_plain_name ? find_preset_of_repository(text.substr(slash + 1)) : std::nullopt;
    if (preset && (slash == std::string::npos || publishes_presets(text.substr(0, slash))))
      return *std::move(preset);

    const Download config =
        is_worth_asking_hub(text, folder) ? folder.files->download_config(text) : Download{};
    if (!config.text.empty()) return read_download(config.text, text);
    if (const auto cached = is_plain_name ? find_latest_cached_config(text) : std::nullopt)
      return read_file(folder.with_name(*cached), text);
    if (!preset) refuse_name(name, folder / text, config.problem);
    warnings_.push_back(
        fmt::format("model {} is neither a file nor in the local Hugging Face cache{}; going by its name, it "
                    "is taken as the preset {}",
                    excerpt(text), config.problem.empty() ? "" : ", and " + config.problem, preset->name));
    return *std::move(preset);
  }

  Transformer read_download(const std::string& bytes, const std::string& hub_name) {
    const std::string file = hub_name + "/config.json";
    Transformer model =
        read_hugging_face(parse_document(decode_text(bytes, file), Place::in(file), Syntax::Json), warnings_,
                          builds_mtp_layers_);
    model.name = hub_name;
    return model;
  }

  std::vector<std::string>& warnings_;
  bool builds_mtp_layers_;
  int bases_ = 0;
};

}  // namespace

Transformer read_transformer(const Node& model, const Path& folder, std::vector<std::string>& warnings,
                             bool builds_mtp_layers) {
  Transformer result = ModelReader(warnings, builds_mtp_layers).read(model, folder);
  refuse_unread_towers(result);
  if (result.moe && expert_layer_count(result) == 0) {
    warnings.push_back(
        fmt::format("moe.dense_layers = {} and moe.every = {} leave none of the {} layers with experts",
                    result.moe->dense_layers, result.moe->every, result.layers));
  }
  return result;
}

}  // namespace rankcast
