// A Hugging Face config.json, read as the model that the transformers library builds from it.
#pragma once

#include <string>
#include <vector>

#include "base/node.h"
#include "model/transformer.h"

namespace rankcast {

/// Whether a map has transformers' keys and not ours.
bool is_hugging_face_config(const Node& map);

/// With its towers or its encoder. Refuses an unsupported `model_type` by name. The prediction modules that
/// the config names are left out, as in transformers, unless the framework `builds_mtp_layers`.
Transformer read_hugging_face(const Node& stated, std::vector<std::string>& warnings,
                              bool builds_mtp_layers = false);

}  // namespace rankcast
