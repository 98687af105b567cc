// The chain of work that sets the step time, found by walking back from the end and following every wait to
// its cause.
#pragma once

#include "sim/recording.h"
#include "sim/walk/journal.h"

namespace rankcast {

struct CriticalPath {
  std::vector<CriticalStretch> stretches;  // their ranks are classes
  std::vector<CriticalPart> parts;         // longest first
};

CriticalPath find_critical_path(const Workload& workload, const Journal& journal, Seconds step_time);

}  // namespace rankcast
