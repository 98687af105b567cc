// An epoch's dealing of data shards: by rank and node for people, by worker for scripts.
#pragma once

#include <string>

#include "reports/table.h"
#include "runs/shards/shard_plan.h"

namespace rankcast {

/// Tables list workers where `per_worker` is set, or where the plan holds items or resume points.
std::string render_shards(const ChunkIndex& index, const ShardPlan& plan, Format format,
                          bool per_worker = false);

}  // namespace rankcast
