// The ways to set up the engine that generates a step's samples. Its speed does not depend on the trainer's
// layout, so they are weighed once, before any layout is.
#pragma once

#include <vector>

#include "job/threads.h"
#include "plan/settings.h"

namespace rankcast {

/// A value for each of `rollout.tp` and `rollout.memory_share` that the job leaves open.
using RolloutChoice = std::vector<const SettingValue*>;

/// For each share at which the engine starts, the fastest tp, from the smallest share up. A share that gains
/// nothing on a smaller one is left out. Empty where there is nothing to choose.
std::vector<RolloutChoice> rollout_choices(const ResolvedSpec& sample, const OpenSettings& open,
                                           const ThreadLimit& threads);

}  // namespace rankcast
