// What a framework does that bears on time and memory: the `behaviour` map of its profile.
#pragma once

#include <cstdint>

#include "base/node.h"

namespace rankcast {

struct Behaviour {
  bool ideal = false;
  std::int64_t vocab_multiple = 1;  // the vocabulary is padded to this times tp
};

/// Sets the fields that `map` names and keeps the others.
void apply_behaviour(const Node& map, Behaviour& behaviour);

}  // namespace rankcast
