// Which items each data-loader worker reads in an epoch: litdata's plan, bit for bit.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runs/shards/chunk_index.h"
#include "runs/shards/loader.h"

namespace rankcast {

/// Items [begin, end) of one chunk, as positions in the whole dataset.
struct ChunkSlice {
  std::size_t chunk = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t items() const { return end - begin; }
  bool operator==(const ChunkSlice&) const = default;
};

/// What one worker reads, in order.
using WorkerShare = std::vector<ChunkSlice>;

std::int64_t count_items(std::span<const ChunkSlice> slices);

struct Dealing {
  std::vector<WorkerShare> shares;  // by global worker number: rank * workers + worker
  bool cache_overflowed = false;    // so that rule 0.2.71 gave up keeping chunks on their nodes

  /// The shares of the `index`th group of `workers`: those of a rank, or of a node.
  [[nodiscard]] std::span<const WorkerShare> group(std::int64_t index, std::int64_t workers) const {
    return std::span(shares).subspan(index * workers, workers);
  }
};

Dealing deal_epoch(const ChunkIndex& index, const DataLoader& loader);

}  // namespace rankcast
