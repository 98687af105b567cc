// The towers and encoders of Hugging Face configs, from the sections `vision`, `audio`, `encoder` and
// `decoder` of their family's file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "model/transformer.h"

namespace rankcast::hugging_face {

/// The keys of a text family's file that are read here.
inline constexpr auto kTowerSections = std::to_array<std::string_view>({"vision", "audio", "ties"});

/// None unless the config's family is an encoder-decoder.
std::optional<Transformer> read_encoder_decoder(const Node& config, std::vector<std::string>& warnings);

/// Whether a config with a `text_config` ties its embeddings. The family's `ties` says how its two switches
/// combine: `either`, `as_text`, or the outer one, which is on `by_default` or only `if_stated`.
bool ties_embeddings(const Node& config, bool text_ties, std::vector<std::string>& warnings);

/// Gives `model` the config's towers. One that cannot be counted carries its refusal, which takes effect only
/// if the job keeps it.
void read_config_towers(const Node& config, Transformer& model, std::vector<std::string>& warnings);

}  // namespace rankcast::hugging_face
