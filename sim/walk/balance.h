// `layers_per_stage: balanced`.
#pragma once

#include <vector>

#include "sim/schedule/schedule.h"
#include "sim/workload.h"

namespace rankcast {

/// Layers for each chunk such that the slowest stage is as fast as it can be, with the embedding and the head
/// counted.
std::vector<int> balance_layers(const Job& job, const Workload& workload, const Schedule& schedule);

/// A block's forward and backward for one microbatch, with its exposed transfers, on the first class of
/// ranks.
Seconds block_time(const Workload& workload, BlockId block);

}  // namespace rankcast
