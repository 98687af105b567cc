// A job's `model`: a preset, a hub name, a Hugging Face config.json or its folder, or a map.
#pragma once

#include <string>
#include <vector>

#include "base/node.h"
#include "base/path.h"
#include "model/transformer.h"

namespace rankcast {

/// Relative paths start from `folder`. `max_positions` stays 0 where the model leaves it to the sequence
/// length. `builds_mtp_layers` is as for `read_hugging_face`.
Transformer read_transformer(const Node& model, const Path& folder, std::vector<std::string>& warnings,
                             bool builds_mtp_layers = false);

/// A map that reads back as an equal model.
Node to_node(const Transformer& model);

std::vector<std::string> model_presets();

}  // namespace rankcast
