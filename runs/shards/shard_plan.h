// An epoch's dealing with what it means for the job: the load of each rank and node, and what goes wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runs/shards/dealing.h"
#include "runs/shards/reading_order.h"

namespace rankcast {

struct RankReading {
  std::int64_t items = 0;
  std::int64_t batches = 0;  // short ones included
  std::int64_t idle_workers = 0;

  bool operator==(const RankReading&) const = default;
};

struct NodeStorage {
  std::int64_t chunks = 0;  // distinct
  Bytes held;
  Bytes downloaded;  // at least: the chunks that the node did not read in the epoch before
};

struct ItemCoverage {
  std::int64_t read = 0;  // repeats included
  std::int64_t never_read = 0;
  std::int64_t read_more_than_once = 0;  // distinct items
};

struct ShardRequest {
  DataLoader loader;
  bool list_items = false;
  std::optional<std::int64_t> resume_samples;
};

struct ShardPlan {
  DataLoader loader;
  Dealing dealing;
  ItemCoverage coverage;
  std::vector<RankReading> ranks;
  std::vector<NodeStorage> nodes;
  std::vector<std::vector<std::int64_t>> items;  // by worker, where asked for
  std::vector<ResumePoint> resume;               // by worker, where asked for
  std::vector<std::string> warnings;
};

ShardPlan plan_shards(const ChunkIndex& index, const ShardRequest& request);

}  // namespace rankcast
