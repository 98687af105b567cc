// A transformer in the keys of model/keys.h.
#pragma once

#include <optional>

#include "base/node.h"
#include "model/transformer.h"

namespace rankcast {

/// Lays the keys of `map` over `base`, which the caller has found from the key "base". A size that has its
/// derived value in the base (head_dim, kv_heads, ffn_hidden) is derived anew.
Transformer read_model_map(const Node& map, const std::optional<Transformer>& base);

}  // namespace rankcast
