// The parts of a Hugging Face model that take more than a switch to read, after the modelling code of
// transformers. A family's file in configs/models/hugging_face names the rules that hold for it.
#pragma once

#include "base/node.h"
#include "model/hugging_face/config.h"
#include "model/transformer.h"

namespace rankcast::hugging_face {

/// `model` has the sizes that every family has, and starts as a Llama.
void apply_rule(const Node& name, const Config& config, Transformer& model);

}  // namespace rankcast::hugging_face
