// Finds a config's family, and reads the sizes that all families share.
#include "model/hugging_face/reader.h"

#include <algorithm>

#include "base/document.h"
#include "base/embedded.h"
#include "base/text.h"
#include "base/values.h"
#include "model/hugging_face/layer_lists.h"
#include "model/hugging_face/quantization_config.h"
#include "model/hugging_face/rules.h"
#include "model/hugging_face/towers.h"
#include "model/transformer_check.h"
#include "model/transformer_map.h"

namespace rankcast {
namespace {

using hugging_face::Config;
using hugging_face::Key;

constexpr std::string_view kFamilies = "configs/models/hugging_face";

/// The family's file, over that of its `base`. The text model of a multimodal family goes by the same file.
Node family_of(const Node& type) {
  constexpr std::string_view kTextModel = "_text";
  std::string name = lower(as_text(type));
  if (name.ends_with(kTextModel)) name.resize(name.size() - kTextModel.size());
  const Node* family = embedded_document(fmt::format("{}/{}.yaml", kFamilies, name));
  if (family == nullptr) {
    fail(type.place(),
         "model_type {} is not supported; use one of {}, or state a transformer's shape as a map",
         excerpt(type.scalar()), listed(embedded_names(kFamilies)));
  }
  const Node* base = family->find("base");
  return base != nullptr ? merged(family_of(*base), *family) : *family;
}

/// A family's `shape`, with the config's own switch in place of each "$name".
Node with_switches(const Node& shape, const Config& config) {
  Node filled = shape;
  for (const Node& value : shape.children()) {
    if (value.is_map()) filled.set(value.key(), with_switches(value, config));
    if (!value.scalar().starts_with('$')) continue;
    // A number, such as the height of a cap, switches the feature on.
    const std::string key = value.scalar().substr(1);
    const Node* stated = config.find(key.c_str());
    const std::optional<double> number = stated != nullptr ? parse_number(stated->scalar()) : std::nullopt;
    filled.set(value.key(), Node::boolean(number ? *number > 0 : config.flag(key.c_str())));
  }
  return filled;
}

bool has_dropout(const Config& config) {
  return std::ranges::any_of(std::array{"attention_dropout", "hidden_dropout", "residual_dropout", "dropout",
                                        "attn_pdrop", "resid_pdrop", "attn_config.attn_pdrop",
                                        "attention_probs_dropout_prob", "hidden_dropout_prob"},
                             [&](const char* key) {
                               const Node* rate = config.find(key);
                               return rate != nullptr && as_number(*rate, 0, 1) > 0;
                             });
}

/// A size that a config should state, but that transformers would fill in without a word.
std::int64_t main_size(const Config& config, const Key& key, std::int64_t most) {
  const Node& node = config.required(key);
  if (config.stated(key) == nullptr) {
    config.warn(
        fmt::format("{} is missing; like transformers, rankcast takes {}", node.key(), node.scalar()));
  }
  return as_integer(node, 1, most);
}

Transformer read_common(const Config& config) {
  Transformer model;
  if (!config.flag("layers_follow_pattern")) {
    model.layers =
        static_cast<int>(main_size(config, {"num_hidden_layers", "n_layer", "n_layers"}, kMostLayers));
  }
  model.hidden = main_size(config, {"n_embed", "hidden_size", "n_embd", "d_model"}, kMostHidden);
  model.heads = config.size({"num_attention_heads", "n_head", "n_heads"}, kMostHeads);
  model.vocab = config.size("vocab_size", kMostVocab);
  model.kv_heads = config.is_null("num_key_value_heads")
                       ? model.heads
                       : config.size_or("num_key_value_heads", kMostHeads, model.heads);
  model.head_dim = model.hidden / model.heads;
  if (!config.is_null("head_dim")) model.head_dim = config.size_or("head_dim", kMostHeadDim, model.head_dim);
  model.ffn_hidden =
      config.size_or({"intermediate_size", "ffn_dim", "ffn_hidden_size"}, kMostFfnHidden, 4 * model.hidden);
  model.mlp = Mlp::Swiglu;
  model.norm = Norm::RmsNorm;
  model.position = Position::Rope;
  model.tied_embeddings = config.flag("tie_word_embeddings");
  model.dropout = has_dropout(config);
  return model;
}

/// Megatron-Bridge maps either key to mtp_num_layers (models/conversion/model_bridge.py). It drops the
/// modules of GLM-5 and ERNIE, and Megatron-Core has none beside hyper-connections.
void settle_mtp_layers(const Config& config, const Node& type, bool are_built, Transformer& model) {
  const bool are_dropped = type.scalar() == "glm_moe_dsa" || type.scalar().starts_with("ernie") ||
                           model.hyper_connections.streams > 1;
  for (const char* key : {"num_nextn_predict_layers", "mtp_num_hidden_layers"}) {
    const std::int64_t modules = config.count(key, kMostMtpLayers);
    if (modules == 0) continue;
    if (are_built && !are_dropped) {
      model.mtp_layers = static_cast<int>(modules);
    } else {
      config.warn(
          fmt::format("{0} = {1} is left out, as in transformers; set model.mtp_layers to {1} to train "
                      "multi-token prediction",
                      key, modules));
    }
  }
}

void warn_of_parts_left_out(const Config& config) {
  if (config.flag("use_mtp")) {
    config.warn(fmt::format(
        "use_mtp is left out, as in transformers; set model.mtp_layers to {} to train multi-token prediction",
        config.size_or("num_mtp_modules", kMostMtpLayers, 1)));
  }
  const Node* classes = config.stated("architectures");
  if (classes == nullptr || as_list(*classes).empty()) return;
  const std::string& name = as_text(classes->children().front());
  if (name.ends_with("Classification") || name.ends_with("QuestionAnswering") ||
      name.ends_with("MultipleChoice") || name == "BertModel") {
    config.warn(fmt::format("{} is estimated with a language model's output head in place of its own",
                            excerpt(name)));
  }
}

Transformer read_text_model(Node file, const Node& type, std::vector<std::string>& warnings,
                            bool builds_mtp_layers) {
  const Node family = family_of(type);
  if (family.find("encoder") != nullptr)
    fail(type.place(), "model_type {} is not supported as the text model of another; name its own config",
         type.scalar());
  Fields parts(family);
  const auto listed_in = [&](std::string_view key) {
    const Node* list = parts.optional(key);
    return list != nullptr ? one_or_many(*list) : std::span<const Node>();
  };
  for (const Node& key : listed_in("ignores")) file.erase(as_text(key));
  const Config config(file, parts.required("defaults"), warnings);
  for (const Node& key : listed_in("refuses")) hugging_face::refuse_if(config, as_text(key).c_str(), true);
  Transformer model = read_common(config);
  for (const Node& rule : listed_in("rules")) hugging_face::apply_rule(rule, config, model);
  const Node* stated = parts.optional("shape");
  const Node shape = stated != nullptr ? with_switches(*stated, config) : Node::map();
  model = read_model_map(placed(shape, file.place()), model);
  parts.optional("base");
  parts.optional("text_type");
  for (const std::string_view section : hugging_face::kTowerSections) parts.optional(section);
  parts.finish();
  settle_mtp_layers(config, type, builds_mtp_layers, model);
  warn_of_parts_left_out(config);
  return model;
}

Transformer read_text_config(const Node& text, const Node& type, std::vector<std::string>& warnings,
                             bool builds_mtp_layers) {
  if (!text.is_map()) fail(text.place(), "text_config must be a map of the text model's keys");
  // A text model that names its own type is read even where the outer one is unknown.
  if (const Node* own_type = text.find("model_type"))
    return read_text_model(text, *own_type, warnings, builds_mtp_layers);
  const Node family = family_of(type);
  const Node* usual_type = family.find("text_type");
  return read_text_model(text, usual_type != nullptr ? *usual_type : type, warnings, builds_mtp_layers);
}

/// With keys in lower case and "_" for "-", as transformers writes them.
Node with_usual_keys(const Node& config, int levels) {
  if (!config.is_map() || levels == 0) return config;
  Node usual = Node::map(config.place());
  for (const Node& value : config.children()) {
    std::string key = lower(value.key());
    std::ranges::replace(key, '-', '_');
    usual.append(key, with_usual_keys(value, levels - 1));
  }
  return usual;
}

}  // namespace

bool is_hugging_face_config(const Node& map) {
  const auto is_type = [](const Node& value) { return same_word(value.key(), "model_type"); };
  if (map.is_map() && std::ranges::any_of(map.children(), is_type)) return true;
  // Without one, a slip such as hidden_size among our own keys deserves the message for an unknown key.
  return map.find("architectures") != nullptr || map.find("_class_name") != nullptr ||
         (map.find("num_hidden_layers") != nullptr && map.find("hidden_size") != nullptr);
}

Transformer read_hugging_face(const Node& stated, std::vector<std::string>& warnings,
                              bool builds_mtp_layers) {
  const Node config = with_usual_keys(stated, /*levels=*/2);
  const Node* type = config.find("model_type");
  if (const Node* diffusers = config.find("_class_name"); diffusers != nullptr && type == nullptr) {
    fail(diffusers->place(),
         "this is the diffusers config of {}, and diffusion models are not read; state its layers as a "
         "program, or capture one from PyTorch with rankcast.torch",
         excerpt(diffusers->scalar()));
  }
  if (type == nullptr) {
    fail(config.place(), "this Hugging Face config has no model_type; add one, such as llama");
  }
  const Node* text = config.find("text_config");
  std::optional<Transformer> both_sides = hugging_face::read_encoder_decoder(config, warnings);
  Transformer model;
  if (both_sides) {
    model = *std::move(both_sides);
  } else if (text != nullptr) {
    model = read_text_config(*text, *type, warnings, builds_mtp_layers);
    model.tied_embeddings = hugging_face::ties_embeddings(config, model.tied_embeddings, warnings);
  } else {
    model = read_text_model(config, *type, warnings, builds_mtp_layers);
  }
  model.constants = constants_of_config(text != nullptr ? *text : config);
  model.constants.values["model_type"] = type->scalar();
  model.quantization = hugging_face::quantization_of(config, model.layers);
  hugging_face::read_config_towers(config, model, warnings);
  return model;
}

}  // namespace rankcast
