// Finds a config's family, and reads the sizes that all families share.
#include "model/hugging_face/reader.h"

#include <algorithm>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "model/hugging_face/family.h"
#include "model/transformer_check.h"

namespace rankcast {
namespace hugging_face {
namespace {

const Node* find_in(const Node& map, const Key& key) {
  for (const std::string_view name : key.names()) {
    if (const Node* node = map.find_path(name)) return node;
  }
  return nullptr;
}

const Family& family_of(const Node& type) {
  const auto family = std::ranges::find(families(), as_text(type), &Family::model_type);
  if (family != families().end()) return *family;
  std::vector<std::string> known;
  for (const Family& entry : families()) known.emplace_back(entry.model_type);
  fail(type.place(), "model_type {} is not supported; use one of {}, or state a transformer's shape as a map",
       excerpt(type.scalar()), listed(known));
}

const Node& defaults_of(const Family& family) {
  const std::string_view name = family.model_type.substr(0, family.model_type.find("_text"));
  return *embedded_document(fmt::format("configs/models/hugging_face/{}.yaml", name));
}

bool has_dropout(const Config& config) {
  return std::ranges::any_of(
      std::array{"attention_dropout", "hidden_dropout", "dropout", "attn_pdrop", "resid_pdrop",
                 "attn_config.attn_pdrop", "attention_probs_dropout_prob", "hidden_dropout_prob"},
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
  model.layers =
      static_cast<int>(main_size(config, {"num_hidden_layers", "n_layer", "n_layers"}, kMostLayers));
  model.hidden = main_size(config, {"n_embed", "hidden_size", "n_embd", "d_model"}, kMostHidden);
  model.heads = config.size({"num_attention_heads", "n_head", "n_heads"}, kMostHeads);
  model.vocab = config.size("vocab_size", kMostVocab);
  model.kv_heads = config.is_null("num_key_value_heads")
                       ? model.heads
                       : config.size_or("num_key_value_heads", kMostHeads, model.heads);
  model.head_dim = config.size_or("head_dim", kMostHeadDim, model.hidden / model.heads);
  model.ffn_hidden =
      config.size_or({"intermediate_size", "ffn_dim", "ffn_hidden_size"}, kMostFfnHidden, 4 * model.hidden);
  model.mlp = Mlp::Swiglu;
  model.norm = Norm::RmsNorm;
  model.position = Position::Rope;
  model.tied_embeddings = config.flag("tie_word_embeddings");
  model.dropout = has_dropout(config);
  return model;
}

void warn_of_parts_left_out(const Config& config) {
  if (const std::int64_t modules = config.count("num_nextn_predict_layers", kMostMtpLayers); modules > 0) {
    config.warn(
        fmt::format("num_nextn_predict_layers = {0} is left out, as in transformers; set model.mtp_layers to "
                    "{0} to train multi-token prediction",
                    modules));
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

Transformer read_text_model(const Node& file, const Node& type, std::vector<std::string>& warnings) {
  const Family& family = family_of(type);
  const Config config(file, defaults_of(family), warnings);
  Transformer model = read_common(config);
  family.read(config, model);
  check_transformer(model, file);
  warn_of_parts_left_out(config);
  return model;
}

Transformer read_multimodal(const Node& config, Node text, const Node& type,
                            std::vector<std::string>& warnings) {
  if (!text.is_map()) fail(text.place(), "text_config must be a map of the text model's keys");
  const Node* tied = config.find("tie_word_embeddings");
  if (tied != nullptr && text.find("tie_word_embeddings") == nullptr) text.set("tie_word_embeddings", *tied);
  const Node* text_type = text.find("model_type");
  Transformer model = read_text_model(text, text_type != nullptr ? *text_type : type, warnings);
  warnings.push_back(fmt::format(
      "model_type {} is multimodal; only its text model is counted, without the vision or audio parts",
      excerpt(as_text(type))));
  return model;
}

}  // namespace

const Node* Config::stated(const Key& key) const { return find_in(file_, key); }

const Node* Config::find(const Key& key) const {
  const Node* node = stated(key);
  return node != nullptr ? node : find_in(defaults_, key);
}

const Node& Config::required(const Key& key) const {
  const Node* node = find(key);
  if (node == nullptr)
    fail(file_.place(), "{} is missing, and this model_type has no default for it; add it",
         key.names().front());
  return *node;
}

bool Config::is_null(std::string_view key) const {
  return std::ranges::any_of(file_.children(),
                             [&](const Node& node) { return node.key() == key && node.is_null(); });
}

bool Config::flag(const Key& key) const {
  const Node* node = find(key);
  return node != nullptr && as_bool(*node);
}

std::int64_t Config::size(const Key& key, std::int64_t most) const {
  return as_integer(required(key), 1, most);
}

std::int64_t Config::size_or(const Key& key, std::int64_t most, std::int64_t fallback) const {
  return find(key) != nullptr ? size(key, most) : fallback;
}

std::int64_t Config::count(const Key& key, std::int64_t most) const {
  const Node* node = find(key);
  return node != nullptr ? as_integer(*node, 0, most) : 0;
}

void Config::warn(std::string_view message) const {
  const std::string file = file_.place().at_line(0).text();
  warnings_.push_back(fmt::format("{}{}{}", file, file.empty() ? "" : ": ", message));
}

}  // namespace hugging_face

bool is_hugging_face_config(const Node& map) {
  if (map.find("model_type") != nullptr) return true;
  // Without one, a slip such as hidden_size among our own keys deserves the message for an unknown key.
  return map.find("architectures") != nullptr ||
         (map.find("num_hidden_layers") != nullptr && map.find("hidden_size") != nullptr);
}

Transformer read_hugging_face(const Node& config, std::vector<std::string>& warnings) {
  const Node* type = config.find("model_type");
  if (type == nullptr) {
    fail(config.place(), "this Hugging Face config has no model_type; add one, such as llama");
  }
  const Node* text = config.find("text_config");
  return text != nullptr ? hugging_face::read_multimodal(config, *text, *type, warnings)
                         : hugging_face::read_text_model(config, *type, warnings);
}

}  // namespace rankcast
