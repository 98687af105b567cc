#include "model/hugging_face/towers.h"

#include <algorithm>
#include <memory>

#include "base/document.h"
#include "base/embedded.h"
#include "base/text.h"
#include "base/values.h"
#include "model/hugging_face/formula.h"
#include "model/hugging_face/reader.h"
#include "model/tower_map.h"
#include "model/transformer_map.h"
#include "model/transformer_reader.h"

namespace rankcast::hugging_face {
namespace {

constexpr std::string_view kTowerFiles = "configs/models/hugging_face/towers";

/// A section of the family's own file. It is not inherited: a `base` lends only its text model.
const Node* family_section(const Node& config, std::string_view name) {
  const Node* family = embedded_document(
      fmt::format("configs/models/hugging_face/{}.yaml", lower(as_text(*config.find("model_type")))));
  return family != nullptr ? family->find(name) : nullptr;
}

/// The section over its `base`: the file of a tower that several families use, which the config may choose.
Node over_tower_file(const Node& section, const Config& config) {
  const Node* base = section.find("base");
  if (base == nullptr) return section;
  const Node type = evaluated(*base, config);
  const Node* file = embedded_document(fmt::format("{}/{}.yaml", kTowerFiles, lower(as_text(type))));
  if (file == nullptr) {
    fail(type.place(), "a tower of model_type {} is not modelled; those that are: {}", excerpt(type.scalar()),
         listed(embedded_names(kTowerFiles), "and"));
  }
  return merged(*file, section);
}

/// The map of a model or a tower that a section makes of `file`.
Node section_shape(const Node& own, const Node& file, std::vector<std::string>& warnings) {
  static const Node kNoDefaults = Node::map();
  const auto defaults_of = [](const Node& section) -> const Node& {
    const Node* defaults = section.find("defaults");
    return defaults != nullptr ? *defaults : kNoDefaults;
  };
  const Node section = over_tower_file(own, Config(file, defaults_of(own), warnings));
  const Node defaults = placed(defaults_of(section), file.place());
  return evaluated(placed(*section.find("shape"), file.place()), Config(file, defaults, warnings));
}

struct TowerKind {
  std::string_view name;
  std::shared_ptr<const Tower> Towers::* member;
  std::string_view signs;  // words in the name of a key that describes such a tower
};

constexpr auto kTowerKinds =
    std::to_array<TowerKind>({{"vision", &Towers::vision, "vision visual vit image img"},
                              {"audio", &Towers::audio, "audio speech sound"}});

/// The first key that describes a tower: a map, or the name of another checkpoint.
const Node* sign_of_tower(const Node& config, const TowerKind& kind) {
  const std::vector<std::string_view> signs = split(kind.signs, ' ');
  for (const Node& value : config.children()) {
    const std::vector<std::string_view> words = split(value.key(), '_');
    const bool describes =
        value.is_map() ? !value.children().empty() : !value.is_null() && value.key().ends_with("_tower");
    if (describes && std::ranges::find_first_of(words, signs) != words.end()) return &value;
  }
  return nullptr;
}

/// The map of the config's tower; null where it has none. The tower's keys see the whole config as `outer`.
Node tower_shape(const Node& config, const TowerKind& kind, std::vector<std::string>& warnings) {
  const Node* section = family_section(config, kind.name);
  if (section == nullptr) {
    const Node* sign = sign_of_tower(config, kind);
    if (sign == nullptr) return {};
    fail(sign->place(), "{} describes a tower, and that of model_type {} is not modelled",
         excerpt(sign->key()), excerpt(config.find("model_type")->scalar()));
  }
  const Node* stated = config.find(fmt::format("{}_config", kind.name));
  if (stated == nullptr) stated = section->find("absent");
  if (stated == nullptr) return {};
  as_map(*stated);
  Node file = stated == section->find("absent") ? placed(*stated, config.place()) : *stated;
  file.set("outer", config);
  Node shape = section_shape(*section, file, warnings);
  // A tower that was cut short often keeps its whole list of layers.
  if (const Node* listed_layers = shape.find("full_attention_at")) {
    Node within = Node::list(listed_layers->place());
    for (const Node& layer : listed_layers->children()) {
      if (as_integer(layer) < as_integer(*shape.find("layers"))) within.push(layer);
    }
    shape.set("full_attention_at", std::move(within));
  }
  return shape;
}

/// One side of an encoder-decoder, as a map. A side with a `family` is that family's model, with the config
/// that stands under the side's name.
Node side_shape(const Node& config, std::string_view side, std::vector<std::string>& warnings) {
  Node section = *family_section(config, side);
  if (const Node* defaults = family_section(config, "defaults")) section.set("defaults", *defaults);
  section.set("shape", merged(*family_section(config, "both"), *section.find("shape")));
  Node shape = section_shape(section, config, warnings);
  // T5's model goes by this switch, whatever the name of its activation says.
  if (const Node* gated = config.find("is_gated_act");
      gated != nullptr && shape.find("mlp") != nullptr &&
      as_bool(*gated) != shape.find("mlp")->scalar().ends_with("glu"))
    shape.set("mlp", Node::plain(as_bool(*gated) ? "geglu" : "gelu", gated->place()));
  const Node* family = section.find("family");
  if (family == nullptr) return shape;
  const Node* stated = config.find(side);
  Node inner = stated != nullptr ? *stated : Node::map(config.place());
  as_map(inner);
  inner.set("model_type", *family);
  Node stack = to_node(read_hugging_face(inner, warnings));
  stack.erase("constants");  // no export writes a tower
  return merged(placed(std::move(stack), inner.place()), shape);
}

/// A rate of dropout above 0 switches it on.
Node with_dropout_switch(Node shape) {
  if (const Node* rate = shape.find("dropout"); rate != nullptr && parse_number(rate->scalar()))
    shape.set("dropout", Node::boolean(as_number(*rate, 0, 1) > 0));
  return shape;
}

}  // namespace

std::optional<Transformer> read_encoder_decoder(const Node& config, std::vector<std::string>& warnings) {
  if (family_section(config, "encoder") == nullptr) return std::nullopt;
  Node shape = with_dropout_switch(side_shape(config, "decoder", warnings));
  Node encoder = with_dropout_switch(side_shape(config, "encoder", warnings));
  for (const std::string_view key : {"parallel_block", "mtp_layers", "logit_soft_cap", "bidirectional"})
    encoder.erase(key);
  shape.set("encoder", std::move(encoder));
  return read_model_map(shape, std::nullopt);
}

bool ties_embeddings(const Node& config, bool text_ties, std::vector<std::string>& warnings) {
  const Node* ties = family_section(config, "ties");
  const std::string rule = ties != nullptr ? ties->scalar() : "";
  if (rule == "as_text" || (rule == "either" && text_ties)) return text_ties;
  if (const Node* outer = config.find("tie_word_embeddings")) return as_bool(*outer);
  if (rule != "by_default" && rule != "if_stated") return text_ties;
  const bool tied = rule == "by_default";
  if (tied != text_ties) {
    Config(config, config, warnings)
        .warn(fmt::format(
            "tie_word_embeddings is missing beside text_config; like transformers, rankcast takes {}. Set "
            "model.tied_embeddings to {} if the checkpoint has {} output head of its own",
            tied, !tied, tied ? "an" : "no"));
  }
  return tied;
}

void read_config_towers(const Node& config, Transformer& model, std::vector<std::string>& warnings) {
  for (const TowerKind& kind : kTowerKinds) {
    try {
      const Node shape = called(kind.name, with_dropout_switch(tower_shape(config, kind, warnings)));
      const auto stated = [&](std::string_view key) {
        return key == kind.name && !shape.is_null() ? &shape : nullptr;
      };
      read_towers(stated, config.place(), model);
    } catch (const InputError& error) {
      auto unread = std::make_shared<Tower>();
      unread->refusal = error.what();
      model.towers.*kind.member = std::move(unread);
    }
  }
}

}  // namespace rankcast::hugging_face
