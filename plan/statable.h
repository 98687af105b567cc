// What the user's tool can be told. A recipe reaches only a part of what its framework runs: LLaMA-Factory
// ships files for DeepSpeed's stages 0, 2 and 3, and none for stage 1.
#pragma once

#include <functional>
#include <span>

#include "job/document.h"
#include "job/spec.h"

namespace rankcast {

/// Whether the tool has settings that give these keys these values at once. It is called from any thread.
/// An empty one stands for a job that is no recipe, and so can state anything.
using StateTest = std::function<bool(std::span<const Override>)>;

/// Of the keys that plans choose. `job` is what `spec` resolves to.
bool can_state(const StateTest& test, const JobSpec& spec, const Job& job);

}  // namespace rankcast
