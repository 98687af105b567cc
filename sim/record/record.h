// Walks the step again with a journal, and turns the journal into a recording.
#pragma once

#include "sim/recording.h"
#include "sim/walk/script.h"

namespace rankcast {

Recording record(const Job& job, const Workload& workload, const Script& script, Detail detail);

}  // namespace rankcast
