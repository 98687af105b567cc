// The memory of every class of ranks: allocation and last use, replayed in the order in which the stage runs.
#pragma once

#include <vector>

#include "sim/estimate.h"
#include "sim/walk/script.h"

namespace rankcast {

/// By class. Unless the workload is folded, every event of every rank is replayed.
std::vector<RankMemory> replay_memory(const Job& job, const Workload& workload, const Script& script);

/// The events of an item that is no loop marker.
std::vector<MemoryEvent> events_of(const Lowered& lowered, const Item& item);

}  // namespace rankcast
