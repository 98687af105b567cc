// Item order and resume, as in streaming/dataset.py of litdata.
#include "runs/shards/reading_order.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "runs/shards/numpy_random.h"

namespace rankcast {
namespace {

RandomState item_random(const ChunkIndex& index, const DataLoader& loader, const WorkerShare& share,
                        std::size_t position) {
  using enum ShardRule::ItemSeed;
  const std::int64_t slices = std::ssize(share);
  const auto place = static_cast<std::int64_t>(position);
  if (loader.rule.item_seed == Product)
    return RandomState::from_array({loader.seed, slices * loader.epoch, place});
  if (loader.rule.item_seed == Position)
    return RandomState::from_array({loader.seed, slices, loader.epoch, place});
  const auto chunk = static_cast<std::int64_t>(share[position].chunk);
  return RandomState::from_array({loader.seed, std::ssize(index.chunks()), loader.epoch, chunk});
}

std::int64_t consumed_by(std::int64_t worker, std::int64_t samples, const DataLoader& loader) {
  const std::int64_t round = loader.workers * loader.batch_size;
  const std::int64_t in_last_round = (samples % round) - (worker * loader.batch_size);
  return (samples / round * loader.batch_size) +
         std::clamp<std::int64_t>(in_last_round, 0, loader.batch_size);
}

}  // namespace

std::vector<std::int64_t> item_order(const ChunkIndex& index, const DataLoader& loader,
                                     const WorkerShare& share, std::size_t position) {
  const ChunkSlice& slice = share[position];
  if (slice.items() > kMostListedItems) {
    fail({}, "a worker reads {} items of chunk {}, and at most {} can be put in order; use smaller chunks",
         format_count(slice.items()), slice.chunk, format_count(kMostListedItems));
  }
  std::vector<std::int64_t> items(slice.items());
  std::iota(items.begin(), items.end(), slice.begin);
  if (loader.shuffle) item_random(index, loader, share, position).shuffle(items);
  return items;
}

std::vector<std::int64_t> item_order(const ChunkIndex& index, const DataLoader& loader,
                                     const WorkerShare& share) {
  std::vector<std::int64_t> items;
  for (std::size_t position = 0; position < share.size(); ++position) {
    const std::vector<std::int64_t> more = item_order(index, loader, share, position);
    items.insert(items.end(), more.begin(), more.end());
  }
  return items;
}

std::vector<ResumePoint> resume_points(const ChunkIndex& index, const DataLoader& loader,
                                       const Dealing& dealing, std::int64_t samples) {
  std::vector<ResumePoint> points;
  for (const WorkerShare& share : dealing.shares) {
    const std::int64_t consumed = consumed_by(std::ssize(points) % loader.workers, samples, loader);
    ResumePoint point{.consumed = consumed, .offset = consumed};
    while (point.slice < share.size() && point.offset >= share[point.slice].items()) {
      point.offset -= share[point.slice++].items();
    }
    if (point.slice < share.size()) {
      point.next_item = item_order(index, loader, share, point.slice)[point.offset];
      point.remaining = count_items(share) - consumed;
    }
    points.push_back(point);
  }
  return points;
}

}  // namespace rankcast
