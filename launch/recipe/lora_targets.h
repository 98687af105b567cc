// The modules that a recipe adapts, as the job's matrices.
#pragma once

#include <string_view>

#include "launch/findings.h"

namespace rankcast::launch {

inline constexpr std::string_view kLoraTargets = "training.lora.targets";
inline constexpr std::string_view kSavedModules = "training.lora.modules_to_save";

/// Adds to the job's targets. `modules` is a list of names or of patterns, or one regular expression.
void read_lora_targets(const Node& modules, Findings& findings);

/// The modules that are trained whole beside the adapters.
void read_saved_modules(const Node& modules, Findings& findings);

/// Axolotl's patterns of the parameters that are trained, as a count of layers and the parts that are frozen.
void read_unfrozen(const Node& patterns, Findings& findings);

}  // namespace rankcast::launch
