// The names of a model's constants, and where a config.json has them.
#include "model/constants.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"

namespace rankcast {
namespace {

struct ConstantKey {
  enum class Kind : std::uint8_t { Number, Switch, Word };

  std::string_view name;
  std::string_view in_config;  // its names in a config.json, between blanks
  Kind kind = Kind::Number;
};

constexpr auto kConstantKeys = std::to_array<ConstantKey>({
    {"checkpoint", "", ConstantKey::Kind::Word},
    {"model_type", "", ConstantKey::Kind::Word},
    {"context", "max_position_embeddings"},
    {"norm_epsilon", "rms_norm_eps layer_norm_epsilon layer_norm_eps layernorm_epsilon norm_eps"},
    {"norm_from_zero", "", ConstantKey::Kind::Switch},
    {"activation_limit", "swiglu_limit"},
    {"activation_offset", ""},
    {"rope_base", "rope_theta rotary_emb_base"},
    {"rope_share", "partial_rotary_factor rotary_pct"},
    {"rope_scaling", "rope_type type", ConstantKey::Kind::Word},
    {"rope_factor", "factor"},
    {"rope_original_length", "original_max_position_embeddings"},
    {"rope_mscale", "mscale"},
    {"rope_mscale_all_dim", "mscale_all_dim"},
    {"rope_truncates", "truncate", ConstantKey::Kind::Switch},
    {"router_score", "scoring_func", ConstantKey::Kind::Word},
    {"router_normalizes", "norm_topk_prob", ConstantKey::Kind::Switch},
    {"router_scale", "routed_scaling_factor"},
    {"router_expert_bias", "", ConstantKey::Kind::Switch},
    {"router_balancing", "", ConstantKey::Kind::Word},
    {"router_loss_weight", "aux_loss_alpha router_aux_loss_coef"},
});

/// In one spelling for each value.
std::string constant_text(const ConstantKey& key, const Node& value) {
  if (key.kind == ConstantKey::Kind::Word) return as_text(value);
  return key.kind == ConstantKey::Kind::Switch ? fmt::format("{}", as_bool(value))
                                               : fmt::format("{}", as_number(value));
}

/// A config's faults here are no reason to refuse it, as a step's cost does not depend on these.
const Node* find_constant(const ConstantKey& key, const Node& config) {
  for (const Node* map : {config.find("rope_parameters"), config.find("rope_scaling"), &config}) {
    for (const std::string_view name : split_words(key.in_config)) {
      const Node* value = map != nullptr && map->is_map() ? map->find(name) : nullptr;
      if (value == nullptr || !value->is_scalar()) continue;
      const double number = parse_number(value->scalar()).value_or(-1);
      const bool is_switch = value->scalar() == "true" || value->scalar() == "false";
      if (key.kind == ConstantKey::Kind::Word ||
          (key.kind == ConstantKey::Kind::Switch ? is_switch : number >= 0 && number < 1e30))
        return value;
    }
  }
  return nullptr;
}

const Node& constants_section(std::string_view name) {
  return *embedded_document("configs/model-constants.yaml")->find(name);
}

/// A listed name that ends in * stands for all that start so.
bool lists_name(const Node& list, std::string_view name) {
  return std::ranges::any_of(list.children(), [&](const Node& listed) {
    const std::string_view text = listed.scalar();
    return text.ends_with('*') ? name.starts_with(text.substr(0, text.size() - 1)) : name == text;
  });
}

/// Of the first entry that lists `name`.
Constants listed_constants(std::string_view section, std::string_view name) {
  for (const Node& entry : constants_section(section).children()) {
    if (lists_name(*entry.find("for"), name)) return read_constants(*entry.find("constants"), {});
  }
  return {};
}

std::string_view preset_behind(std::string_view name) {
  constexpr std::string_view kModified = "modified ";
  while (name.starts_with(kModified)) name.remove_prefix(kModified.size());
  return name;
}

}  // namespace

std::string_view Constants::operator[](std::string_view name) const {
  const auto found = values.find(name);
  return found != values.end() ? found->second : std::string_view();
}

Constants read_constants(const Node& map, Constants base) {
  Fields fields(map);
  for (const ConstantKey& key : kConstantKeys) {
    if (const Node* value = fields.optional(key.name))
      base.values[std::string(key.name)] = constant_text(key, *value);
  }
  fields.finish();
  return base;
}

Node to_node(const Constants& constants) {
  Node map = Node::map();
  for (const ConstantKey& key : kConstantKeys) {
    const std::string value(constants[key.name]);
    if (!value.empty())
      map.append(key.name, key.kind == ConstantKey::Kind::Word ? Node::text(value) : Node::plain(value));
  }
  return map;
}

Constants constants_of_config(const Node& config) {
  const Node* type = config.find("model_type");
  Constants constants = listed_constants("families", type != nullptr ? type->scalar() : "");
  for (const ConstantKey& key : kConstantKeys) {
    if (const Node* value = find_constant(key, config))
      constants.values[std::string(key.name)] = constant_text(key, *value);
  }
  if (constants["rope_scaling"] == "default") constants.values.erase("rope_scaling");
  return constants;
}

std::string_view model_type_of(std::string_view stated, std::string_view name) {
  for (const Node& type : constants_section("types").children()) {
    if (stated.empty() && lists_name(type, preset_behind(name))) return type.key();
  }
  return stated;
}

bool liger_patches(std::string_view model_type) {
  return model_type.empty() || lists_name(constants_section("liger"), model_type);
}

Constants constants_of_preset(std::string_view name) {
  name = preset_behind(name);
  Constants constants = listed_constants("presets", name);
  constants.values.merge(listed_constants("contexts", name).values);
  return constants;
}

}  // namespace rankcast
