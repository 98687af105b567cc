// The walk: every class of ranks through its stage's script.
#pragma once

#include <vector>

#include "sim/estimate.h"
#include "sim/walk/journal.h"
#include "sim/walk/steps.h"

namespace rankcast {

struct Timeline {
  Seconds step_time;
  std::vector<RankTime> classes;  // `by_axis` is by the labels of the lowered program
  Seconds kernels;                // on all classes together
  Seconds measured;               // the part of them that comes from measurements
};

/// Refuses a step whose transfers would not fit in memory. It costs nothing, so it comes before all else.
void check_walkable(const Workload& workload, const Schedule& schedule);

/// A journal's entries refer to the script.
Timeline walk(const Job& job, const Workload& workload, const Script& script, Merging merging,
              Journal* journal = nullptr);

}  // namespace rankcast
