// Deals chunks to workers. The rules are those of streaming/shuffle.py and utilities/shuffle.py in litdata.
#include "runs/shards/dealing.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "runs/shards/numpy_random.h"

namespace rankcast {
namespace {

using Slices = std::vector<ChunkSlice>;
using Quotas = std::vector<std::int64_t>;  // items, by worker

Quotas quotas_by_worker(std::int64_t items, std::int64_t ranks, const DataLoader& loader) {
  const std::int64_t workers = ranks * loader.workers;
  const std::int64_t each = items / workers;
  Quotas quotas(workers, loader.drop_last ? each - (each % loader.batch_size) : each);
  if (!loader.drop_last) quotas.back() += items % workers;
  return quotas;
}

Quotas quotas_by_rank(std::int64_t items, std::int64_t ranks, const DataLoader& loader) {
  const std::int64_t batches = items / loader.batch_size / ranks;
  const std::int64_t left = loader.drop_last ? 0 : items - (ranks * batches * loader.batch_size);
  const std::int64_t next_in_turn = batches % loader.workers;
  const auto extra_of = [&](std::int64_t rank) -> std::int64_t {
    if (loader.rule.quotas == ShardRule::Quotas::Even) return (left / ranks) + (rank < left % ranks ? 1 : 0);
    return rank == ranks - 1 ? left : 0;
  };
  Quotas quotas;
  for (std::int64_t rank = 0; rank < ranks; ++rank) {
    for (std::int64_t worker = 0; worker < loader.workers; ++worker) {
      const std::int64_t own_batches = (batches / loader.workers) + (worker < next_in_turn ? 1 : 0);
      quotas.push_back((own_batches * loader.batch_size) + (worker == next_in_turn ? extra_of(rank) : 0));
    }
  }
  return quotas;
}

/// Lays the slices end to end and cuts them into one run for each quota. What is left over is dropped.
std::vector<WorkerShare> cut(const Slices& slices, const Quotas& quotas) {
  std::vector<WorkerShare> shares(quotas.size());
  std::size_t worker = 0;
  std::int64_t room = quotas.front();
  for (ChunkSlice rest : slices) {
    while (rest.items() > 0) {
      while (room == 0) {
        if (++worker == quotas.size()) return shares;
        room = quotas[worker];
      }
      const std::int64_t taken = std::min(room, rest.items());
      shares[worker].push_back({rest.chunk, rest.begin, rest.begin + taken});
      rest.begin += taken;
      room -= taken;
    }
  }
  return shares;
}

void append(auto& list, auto more) { std::ranges::move(more, std::back_inserter(list)); }

class Dealer {
 public:
  Dealer(const ChunkIndex& index, const DataLoader& loader) : index_(&index), loader_(&loader) {}

  [[nodiscard]] Dealing deal_all(std::int64_t epoch) const {
    Slices chunks(index_->chunks().size());
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) chunks[chunk] = whole(chunk);
    if (loader_->shuffle) chunk_random(epoch).shuffle(chunks);
    return {deal(chunks, loader_->ranks())};
  }

  [[nodiscard]] Dealing deal_globally(const Dealing& first) const {
    Slices all;
    for (std::int64_t node = 0; node < loader_->nodes; ++node) {
      Slices chunks = read_by(node, first);
      for (ChunkSlice& slice : chunks) slice = whole(slice.chunk);
      chunk_random(loader_->epoch).shuffle(chunks);
      append(all, std::move(chunks));
    }
    return {deal(all, loader_->ranks())};
  }

  [[nodiscard]] Dealing deal_chunks(const Dealing& first) const {
    Dealing dealing;
    for (std::int64_t node = 0; node < loader_->nodes; ++node) {
      Slices chunks = held_by(node, first);
      Bytes held;
      for (ChunkSlice& slice : chunks) {
        slice = whole(slice.chunk);
        held += index_->chunks()[slice.chunk].size;
      }
      if (loader_->overflows_cache(held)) return {deal_all(loader_->epoch).shares, true};
      node_random(node).shuffle(chunks);
      append(dealing.shares, deal(chunks, loader_->ranks_per_node));
    }
    return dealing;
  }

  [[nodiscard]] Dealing deal_slices(const Dealing& first) const {
    Dealing dealing;
    for (std::int64_t node = 0; node < loader_->nodes; ++node) {
      Quotas as_before;
      for (const WorkerShare& share : first.group(node, loader_->workers_per_node())) {
        as_before.push_back(count_items(share));
      }
      Slices slices = held_by(node, first);
      node_random(node).shuffle(slices);
      append(dealing.shares, cut(slices, as_before));
    }
    return dealing;
  }

 private:
  [[nodiscard]] std::vector<WorkerShare> deal(const Slices& slices, std::int64_t ranks) const {
    const bool by_worker = loader_->rule.quotas == ShardRule::Quotas::ItemsPerWorker;
    return cut(slices, (by_worker ? quotas_by_worker : quotas_by_rank)(count_items(slices), ranks, *loader_));
  }

  [[nodiscard]] ChunkSlice whole(std::size_t chunk) const {
    return {chunk, index_->first_item(chunk), index_->first_item(chunk + 1)};
  }

  [[nodiscard]] Slices read_by(std::int64_t node, const Dealing& first) const {
    Slices slices;
    for (const WorkerShare& share : first.group(node, loader_->workers_per_node())) append(slices, share);
    return slices;
  }

  /// One slice for each chunk. The first epoch lists a chunk once, so its pieces are neighbours.
  [[nodiscard]] Slices held_by(std::int64_t node, const Dealing& first) const {
    Slices joined;
    for (const ChunkSlice& slice : read_by(node, first)) {
      if (joined.empty() || joined.back().chunk != slice.chunk) joined.push_back(slice);
      joined.back().end = slice.end;
    }
    return joined;
  }

  [[nodiscard]] RandomState chunk_random(std::int64_t epoch) const {
    return loader_->rule.chunk_seed == ShardRule::ChunkSeed::Sum
               ? RandomState::from_scalar(loader_->seed + epoch)
               : RandomState::from_array({loader_->seed, epoch});
  }

  [[nodiscard]] RandomState node_random(std::int64_t node) const {
    return RandomState::from_array({loader_->seed, loader_->epoch, node});
  }

  const ChunkIndex* index_;
  const DataLoader* loader_;
};

}  // namespace

std::int64_t count_items(std::span<const ChunkSlice> slices) {
  std::int64_t items = 0;
  for (const ChunkSlice& slice : slices) items += slice.items();
  return items;
}

Dealing deal_epoch(const ChunkIndex& index, const DataLoader& loader) {
  if (loader.nodes > kMostWorkers / loader.ranks_per_node / loader.workers) {
    fail({}, "{} nodes x {} ranks x {} workers is more than {} workers, the most that can be dealt to",
         loader.nodes, loader.ranks_per_node, loader.workers, format_count(kMostWorkers));
  }
  const Dealer dealer(index, loader);
  if (!loader.shuffle || loader.nodes == 1 || loader.epoch == 1) return dealer.deal_all(loader.epoch);

  using enum ShardRule::LaterEpochs;
  const Dealing first = dealer.deal_all(1);
  if (loader.rule.later_epochs == DealGlobally) return dealer.deal_globally(first);
  return loader.rule.later_epochs == DealChunks ? dealer.deal_chunks(first) : dealer.deal_slices(first);
}

}  // namespace rankcast
