// Copies of a value that messages call by another key, or blame on another place.
#pragma once

#include <string_view>

#include "base/node.h"

namespace rankcast {

Node called(std::string_view key, Node value);

/// What the value holds stands at `place` too.
Node placed(const Node& value, const Place& place);

}  // namespace rankcast
