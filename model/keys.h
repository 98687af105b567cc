// The keys of a job's `model`, for the reader, the flags and the JSON Schema.
#pragma once

#include <span>

#include "base/key_info.h"

namespace rankcast {

/// Every key under "model.", a map before its own keys.
std::span<const KeyInfo> model_keys();

}  // namespace rankcast
