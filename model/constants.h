// The numbers and choices of a model that bear on no cost, but without which an export would train another
// model.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/node.h"

namespace rankcast {

/// By name, such as rope_base or router_score. One that is absent is not known.
struct Constants {
  std::map<std::string, std::string, std::less<>> values;

  /// Empty where it is not known.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;
  /// Models that differ only in these cost the same, and so count as equal.
  friend bool operator==(const Constants& /*a*/, const Constants& /*b*/) { return true; }
};

/// A model's map `constants`, laid over those of its base.
Constants read_constants(const Node& map, Constants base);
Node to_node(const Constants& constants);

/// Those that a config.json states, and those that its family's code fixes.
Constants constants_of_config(const Node& config);
/// Those of the preset that a model is named after; none for any other name.
Constants constants_of_preset(std::string_view name);

/// The `stated` constant, or else the type of the preset that a model is named after. Empty where there is
/// neither.
std::string_view model_type_of(std::string_view stated, std::string_view name);
/// Whether Liger's switch in Transformers fuses such a model's loss. A model of no known type is taken for a
/// Llama.
bool liger_patches(std::string_view model_type);

}  // namespace rankcast
