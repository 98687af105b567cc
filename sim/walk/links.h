// Transfers between stages.
#pragma once

#include "sim/walk/script.h"

namespace rankcast {

struct StageTransfer {
  Collective collective;
  Seconds time;
  Footprint links;
};

/// A hidden state, or its gradient, between two stages.
StageTransfer hop(const Job& job, const Workload& workload, int from, int to, int lane);

/// The all-reduce of the gradients that two stages share.
StageTransfer tie_reduction(const Job& job, const Workload& workload, const Script& script, const Tie& tie,
                            int lane);

/// The all-reduce of the gradient norm, for which every rank waits.
Seconds norm_reduction(const Job& job, const Workload& workload);

}  // namespace rankcast
