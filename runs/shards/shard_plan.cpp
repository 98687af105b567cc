// Sums up a dealing, and words the warnings.
#include "runs/shards/shard_plan.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace rankcast {
namespace {

ItemCoverage coverage_of(const ChunkIndex& index, const Dealing& dealing) {
  using Interval = std::pair<std::int64_t, std::int64_t>;
  std::vector<Interval> intervals;
  for (const WorkerShare& share : dealing.shares) {
    for (const ChunkSlice& slice : share) intervals.emplace_back(slice.begin, slice.end);
  }
  std::ranges::sort(intervals, {}, &Interval::first);

  ItemCoverage coverage{.never_read = index.items()};
  std::int64_t once_until = 0;
  std::int64_t twice_until = 0;
  for (const auto& [begin, end] : intervals) {
    const std::int64_t repeated_until = std::min(end, once_until);
    coverage.read += end - begin;
    coverage.never_read -= std::max<std::int64_t>(0, end - std::max(begin, once_until));
    coverage.read_more_than_once += std::max<std::int64_t>(0, repeated_until - std::max(begin, twice_until));
    once_until = std::max(once_until, end);
    twice_until = std::max(twice_until, repeated_until);
  }
  return coverage;
}

std::vector<RankReading> rank_loads(const DataLoader& loader, const Dealing& dealing) {
  std::vector<RankReading> loads(loader.ranks());
  for (std::size_t worker = 0; worker < dealing.shares.size(); ++worker) {
    RankReading& load = loads[worker / loader.workers];
    const std::int64_t items = count_items(dealing.shares[worker]);
    load.items += items;
    load.batches += ceil_div(items, loader.batch_size);
    load.idle_workers += items == 0 ? 1 : 0;
  }
  return loads;
}

std::vector<NodeStorage> node_loads(const ChunkIndex& index, const DataLoader& loader,
                                    const Dealing& dealing) {
  DataLoader earlier = loader;
  --earlier.epoch;
  const Dealing before = earlier.epoch > 0 ? deal_epoch(index, earlier)
                                           : Dealing{std::vector<WorkerShare>(dealing.shares.size())};

  struct Marks {
    std::int64_t cached_on = -1;
    std::int64_t counted_on = -1;
  };
  std::vector<Marks> marks(index.chunks().size());
  std::vector<NodeStorage> loads(loader.nodes);
  for (std::int64_t node = 0; node < loader.nodes; ++node) {
    for (const WorkerShare& share : before.group(node, loader.workers_per_node())) {
      for (const ChunkSlice& slice : share) marks[slice.chunk].cached_on = node;
    }
    NodeStorage& load = loads[node];
    for (const WorkerShare& share : dealing.group(node, loader.workers_per_node())) {
      for (const ChunkSlice& slice : share) {
        if (std::exchange(marks[slice.chunk].counted_on, node) == node) continue;
        const Bytes size = index.chunks()[slice.chunk].size;
        ++load.chunks;
        load.held += size;
        if (marks[slice.chunk].cached_on != node) load.downloaded += size;
      }
    }
  }
  return loads;
}

void warn_of_items(const ChunkIndex& index, ShardPlan& plan) {
  const auto part = [&](std::int64_t items) {
    return fmt::format("{} of {} items ({:.3g}%)", format_count(items), format_count(index.items()),
                       100.0 * real(items) / real(index.items()));
  };
  if (plan.coverage.read == 0) {
    plan.warnings.push_back(fmt::format("nothing is read: {} items are too few to deal in batches of {}",
                                        format_count(index.items()), format_count(plan.loader.batch_size)));
  } else if (plan.coverage.never_read > 0) {
    plan.warnings.push_back(fmt::format("this epoch drops {}", part(plan.coverage.never_read)));
  }
  if (plan.coverage.read_more_than_once > 0) {
    plan.warnings.push_back(fmt::format(
        "this epoch repeats {}: a chunk that was split in epoch 1 is dealt whole for each of its parts",
        part(plan.coverage.read_more_than_once)));
  }
}

void warn_of_ranks(ShardPlan& plan) {
  std::int64_t idle = 0;
  for (const RankReading& rank : plan.ranks) idle += rank.idle_workers;
  if (idle > 0) {
    plan.warnings.push_back(fmt::format("{} of {} workers are idle; use fewer workers or smaller batches",
                                        format_count(idle), format_count(std::ssize(plan.dealing.shares))));
  }
  const auto fewest = std::ranges::min_element(plan.ranks, {}, &RankReading::batches);
  const auto most = std::ranges::max_element(plan.ranks, {}, &RankReading::batches);
  if (fewest->batches != most->batches) {
    plan.warnings.push_back(fmt::format(
        "batch counts are unequal: rank {} has {} and rank {} has {}, so a job that synchronises every step "
        "stalls; {}",
        fewest - plan.ranks.begin(), format_count(fewest->batches), most - plan.ranks.begin(),
        format_count(most->batches),
        plan.loader.drop_last ? "end the epoch at the smaller count" : "turn drop_last on"));
  }
}

void warn_of_cache(ShardPlan& plan) {
  const std::string cache = format_bytes(plan.loader.cache);
  const auto fullest = std::ranges::max_element(plan.nodes, {}, &NodeStorage::held);
  if (plan.dealing.cache_overflowed) {
    plan.warnings.push_back(fmt::format(
        "a node's chunks of epoch 1 exceed the cache of {}, so every epoch deals them afresh over all nodes",
        cache));
  } else if (plan.loader.overflows_cache(fullest->held)) {
    plan.warnings.push_back(
        fmt::format("node {} reads {}, more than the cache of {}, so it downloads evicted chunks again",
                    fullest - plan.nodes.begin(), format_bytes(fullest->held), cache));
  }
}

void warn_of_resume(ShardPlan& plan) {
  const auto finished = [](const ResumePoint& point) { return !point.next_item; };
  const auto overshot = [&](const ResumePoint& point) { return finished(point) && point.offset > 0; };
  if (plan.resume.empty()) return;
  if (std::ranges::all_of(plan.resume, finished)) {
    plan.warnings.emplace_back("the resume position is at or past the end of the epoch on every rank");
  } else if (const auto point = std::ranges::find_if(plan.resume, overshot); point != plan.resume.end()) {
    const std::int64_t worker = point - plan.resume.begin();
    plan.warnings.push_back(fmt::format(
        "worker {} of rank {} ran out before the resume position, which assumes full batches in strict "
        "rotation; the rank's other workers may repeat items",
        worker % plan.loader.workers, worker / plan.loader.workers));
  }
  if (plan.loader.rule.name == "0.2.17" && std::ranges::any_of(plan.resume, finished)) {
    plan.warnings.emplace_back(
        "litdata 0.2.17 raises an index error when it resumes a worker that has finished");
  }
}

}  // namespace

ShardPlan plan_shards(const ChunkIndex& index, const ShardRequest& request) {
  const DataLoader& loader = request.loader;
  ShardPlan plan{.loader = loader, .dealing = deal_epoch(index, loader)};
  plan.coverage = coverage_of(index, plan.dealing);
  plan.ranks = rank_loads(loader, plan.dealing);
  plan.nodes = node_loads(index, loader, plan.dealing);
  if (request.list_items) {
    if (plan.coverage.read > kMostListedItems) {
      fail({},
           "the epoch reads {} items, and at most {} can be listed; the intervals say the same without the "
           "order",
           format_count(plan.coverage.read), format_count(kMostListedItems));
    }
    for (const WorkerShare& share : plan.dealing.shares)
      plan.items.push_back(item_order(index, loader, share));
  }
  if (request.resume_samples)
    plan.resume = resume_points(index, loader, plan.dealing, *request.resume_samples);

  warn_of_items(index, plan);
  warn_of_ranks(plan);
  warn_of_cache(plan);
  warn_of_resume(plan);
  return plan;
}

}  // namespace rankcast
