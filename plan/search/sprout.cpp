#include "plan/search/sprout.h"

#include <algorithm>

#include "job/loader.h"

namespace rankcast {
namespace {

/// What the trunk's leanest stem holds on the top of the ladder, and so a bound under all its layouts.
/// Nothing where that is too much.
std::optional<Bytes> least_memory(const std::shared_ptr<const Trunk>& trunk, const SliceGround& slice,
                                  const SearchGround& ground) {
  const Rung& top = slice.ladder.back();
  // A quick look for any layout lowers only what it gets to.
  if (ground.options.takes_any && !ground.options.widens) return Bytes{};
  if (slice.loads == nullptr ||
      (slice.ladder.size() > 1 && top.recompute.value_or(trunk->job.training.recompute) != Recompute::Full))
    return Bytes{};
  JobSpec spec = leanest_stem(trunk).spec();
  top.state_in(spec);
  const std::optional<Job> job = try_resolve(spec);
  if (!job) return Bytes{};
  const Prospects prospects(*job, *slice.loads, ground.generation);
  const Bytes least = prospects.of_any_cut().memory - slice.slack();
  return slice.limit.allows(least, prospects.outside()) ? std::optional(least) : std::nullopt;
}

std::vector<std::shared_ptr<const Trunk>> trunks_with(JobSpec spec,
                                                      std::span<const SettingValue* const> resorts,
                                                      Outlines& outlines) {
  state_values(spec, resorts);
  auto trunks = trunks_of(spec, outlines);
  if (!trunks.empty() || resorts.empty() || spec.states<&Training::recompute>()) return trunks;
  // Some frameworks offload only the inputs of recomputed layers.
  spec.state<&Training::recompute>(Recompute::Full);
  return trunks_of(spec, outlines);
}

SliceGround ground_of(const Trunk& first, const OpenSlice& slice, const OpenSettings& open,
                      const SearchGround& ground) {
  ResolvedSpec sample{first.spec, first.job};
  first.first.state_in(sample.spec);
  const SearchOptions& options = ground.options;
  const bool swaps = options.ranking != Ranking::Leanest && options.ranking != Ranking::Frontier;
  const Rungs by_memory = options.takes_any ? Rungs::Leanest : Rungs::Whole;
  return {ladder_of(sample, open, ground.goes_by_memory() ? by_memory : Rungs::All),
          swaps ? swaps_of(sample, open) : std::vector<Swap>(),
          {sample.job, options},
          options.exhaustive ? nullptr : slice.loads.get()};
}

}  // namespace

Sprouts sprout(const OpenSlice& slice, std::span<const SettingValue* const> resorts, const OpenSettings& open,
               const SearchGround& ground) {
  Sprouts sprouts;
  const auto trunks = trunks_with(slice.spec, resorts, ground.outlines);
  if (trunks.empty()) return sprouts;
  const auto shared = std::make_shared<const SliceGround>(ground_of(*trunks.front(), slice, open, ground));
  const StemRule rule{.splits = open.is_open(key_of<&Parallel::cp>()) && slice.spec.job.parallel.cp > 1,
                      .is_narrow = ground.options.is_narrow};
  for (const std::shared_ptr<const Trunk>& trunk : trunks) {
    const Once<std::optional<Bytes>> once;
    const auto memory = [&] { return once.get([&] { return least_memory(trunk, *shared, ground); }); };
    // Where a step has a limit, most trunks have no stem that is fast enough, and need no lowering for
    // memory.
    if (ground.options.is_stopped() || !shared->limit.allows_state(trunk->job, ground.parameters) ||
        (!ground.slowest && !memory())) {
      ++sprouts.considered;
      continue;
    }
    const Bytes shortfall = least_host_shortfall(trunk->job, ground.parameters);
    for_each_stem(trunk, rule, [&](const Stem& stem, const Job& job) {
      ++sprouts.considered;
      Standing bound{.mesh = mesh_key(job)};
      if (shared->loads != nullptr && !ground.goes_by_memory()) {
        const std::optional<Seconds> least = least_step(job, *shared->loads, ground.generation);
        if (!least || !ground.is_fast_enough(*least)) return;
        bound.pace = *least / tokens_of(job);
      }
      const std::optional<Bytes> leanest = memory();
      if (!leanest) return;
      if (shared->loads != nullptr)
        bound.memory = std::max(*leanest, least_state(job, ground.parameters)) + shortfall;
      sprouts.stems.push_back({stem, shared});
      sprouts.bounds.push_back(bound);
    });
  }
  return sprouts;
}

}  // namespace rankcast
