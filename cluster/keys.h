// The keys of a job's `cluster` map.
#pragma once

#include <span>

#include "base/key_info.h"

namespace rankcast {

/// Every key below `cluster`, a map before its own keys. The keys inside `Any`, `List` and `model` values are
/// left to `read_cluster`.
std::span<const KeyInfo> cluster_keys();

}  // namespace rankcast
