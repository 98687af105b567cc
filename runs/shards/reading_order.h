// The order in which a worker reads its items, and where it goes on after a checkpoint.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runs/shards/dealing.h"

namespace rankcast {

/// The most items that `item_order` lists.
inline constexpr std::int64_t kMostListedItems = 50'000'000;

/// The items of the slice at `position` of a worker's share, in reading order.
std::vector<std::int64_t> item_order(const ChunkIndex& index, const DataLoader& loader,
                                     const WorkerShare& share, std::size_t position);
/// Those of the whole share.
std::vector<std::int64_t> item_order(const ChunkIndex& index, const DataLoader& loader,
                                     const WorkerShare& share);

struct ResumePoint {
  std::int64_t consumed = 0;  // items that the worker is taken to have read
  std::size_t slice = 0;      // the share's size once the worker has finished
  std::int64_t offset = 0;    // into that slice's reading order
  std::optional<std::int64_t> next_item;
  std::int64_t remaining = 0;
};

/// Where each worker goes on once every rank has yielded `samples`. As in litdata, workers are taken to have
/// given full batches in strict rotation.
std::vector<ResumePoint> resume_points(const ChunkIndex& index, const DataLoader& loader,
                                       const Dealing& dealing, std::int64_t samples);

}  // namespace rankcast
