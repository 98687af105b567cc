#include "plan/search/rollouts.h"

#include <algorithm>
#include <limits>

#include "job/compile.h"
#include "job/loader.h"
#include "job/methods/generation.h"
#include "job/threads.h"

namespace rankcast {
namespace {

constexpr Seconds kNeverStarts{std::numeric_limits<double>::infinity()};

/// A single null where the key is not open.
RolloutChoice values_of(JobKey key, RolloutChoice all) {
  std::erase_if(all, [&](const SettingValue* value) { return value->key != key; });
  return all.empty() ? RolloutChoice{nullptr} : all;
}

Seconds generation_time(JobSpec spec, const RolloutChoice& choice, LoweringCache& lowerings) {
  state_values(spec, choice);
  const std::optional<Job> job = try_resolve(spec);
  if (!job) return kNeverStarts;
  const Generation generation = generation_of(*job, &lowerings);
  return generation.needed <= generation.claimed ? generation.time + generation.sync_time : kNeverStarts;
}

}  // namespace

std::vector<RolloutChoice> rollout_choices(const ResolvedSpec& sample, const OpenSettings& open,
                                           const ThreadLimit& threads) {
  const RolloutChoice all = open.for_job(sample.job, SettingUse::Rollout);
  if (all.empty() || !sample.job.rollout) return {};
  const RolloutChoice degrees = values_of(key_of<&Rollout::tp>(), all);
  const RolloutChoice shares = values_of(key_of<&Rollout::memory_share>(), all);
  std::vector<std::vector<Seconds>> times(degrees.size());  // by degree, and then by share
  for_each_index(degrees.size(), threads, [&](std::size_t i) {
    LoweringCache lowerings;
    for (const SettingValue* share : shares)
      times[i].push_back(generation_time(sample.spec, {degrees[i], share}, lowerings));
  });
  std::vector<RolloutChoice> choices;
  Seconds to_beat = kNeverStarts;
  for (std::size_t share = 0; share < shares.size(); ++share) {
    const auto fastest = std::ranges::min_element(times, {}, [&](const auto& row) { return row[share]; });
    if ((*fastest)[share] >= to_beat) continue;
    to_beat = (*fastest)[share];
    choices.push_back({degrees[fastest - times.begin()], shares[share]});
  }
  return choices;
}

}  // namespace rankcast
