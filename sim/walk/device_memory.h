// From live tensors to what the device must hold: the caching allocator's reserve, the context and NCCL's
// buffers.
#pragma once

#include "sim/estimate.h"
#include "sim/walk/script.h"

namespace rankcast {

/// `step` is the summary of the whole step on that class of ranks.
RankMemory device_memory(const Job& job, const Workload& workload, const Script& script, int stage, int lane,
                         const MemorySummary& step);

}  // namespace rankcast
