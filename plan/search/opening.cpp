#include "plan/search/opening.h"

#include <algorithm>
#include <limits>
#include <map>

#include "job/threads.h"
#include "plan/search/prospects.h"

namespace rankcast {
namespace {

using Values = std::vector<const SettingValue*>;

/// The values of one key, for one value of each key that their speed depends on.
using ContestKey = std::pair<Values, std::vector<double>>;

/// A slice and one of its layouts, which take the same settings.
struct Opening {
  JobSpec slice;
  std::optional<ResolvedSpec> sample;

  /// Takes the first of these values that is sound. A null stands for the framework's default.
  void take_first(const Values& values) {
    for (const SettingValue* value : values) {
      if (value == nullptr || value->is_in(sample->job)) return;
      if (std::optional<ResolvedSpec> changed = with_value(sample->spec, *value)) {
        sample = std::move(changed);
        return slice.state(value->key, value->value);
      }
    }
  }
};

Values of_key(Values values, JobKey key) {
  std::erase_if(values, [&](const SettingValue* value) { return value->key != key; });
  return values;
}

Opening started(const JobSpec& slice, const OpenSettings& open, Outlines& outlines) {
  Opening opening{slice, sample_of(slice, outlines)};
  if (!opening.sample) return opening;
  const Values starts = open.for_job(opening.sample->job, SettingUse::Start);
  for (const JobKey key : tuned_keys()) opening.take_first(of_key(starts, key));
  return opening;
}

ContestKey contest_of(const Opening& opening, JobKey key, const OpenSettings& open) {
  if (!opening.sample) return {};
  ContestKey contest{of_key(open.for_job(opening.sample->job, SettingUse::Timed), key), {}};
  if (contest.first.empty()) return contest;
  for (const JobKey by : contest.first.front()->timed_by)
    contest.second.push_back(settings()[by].number(opening.sample->job));
  return contest;
}

/// Of one microbatch with no other beside it, on the GPU and on the host: either may be the slower in some
/// layout of the slice.
Seconds time_of_passes(const Job& job) {
  const std::optional<BlockLoads> loads = block_loads(fullest_pass(job));
  if (!loads) return {std::numeric_limits<double>::infinity()};
  Load all = loads->embedding.load + loads->head.load;
  for (const std::size_t kind : loads->layers) all = all + loads->kinds[kind].kept.load;
  return all.forward + all.lone_forward + all.backward + all.lone_backward + all.host;
}

/// With a null for the framework's default, which wins a tie.
Values fastest_first(const ResolvedSpec& sample, const Values& values) {
  std::vector<std::pair<Seconds, const SettingValue*>> times;
  for (const SettingValue* value : values) {
    const std::optional<ResolvedSpec> changed =
        value->is_in(sample.job) ? std::nullopt : with_value(sample.spec, *value);
    if (!changed) continue;
    if (times.empty()) times.emplace_back(time_of_passes(sample.job), nullptr);
    times.emplace_back(time_of_passes(changed->job), value);
  }
  std::ranges::stable_sort(times, {}, [](const auto& entry) { return entry.first; });
  Values order;
  for (const auto& [time, value] : times) order.push_back(value);
  return order;
}

/// Each contest is held once, on the first slice that enters it.
void take_fastest(std::vector<Opening>& openings, JobKey key, const OpenSettings& open,
                  const ThreadLimit& threads) {
  std::map<ContestKey, std::size_t> index_of;
  std::vector<std::pair<const Opening*, Values>> contests;
  std::vector<std::size_t> entered;  // by slice
  for (const Opening& opening : openings) {
    const auto [entry, is_new] = index_of.try_emplace(contest_of(opening, key, open), contests.size());
    if (is_new) contests.emplace_back(&opening, entry->first.first);
    entered.push_back(entry->second);
  }
  for_each_index(contests.size(), threads, [&](std::size_t i) {
    auto& [first, values] = contests[i];
    if (!values.empty()) values = fastest_first(first->sample.value(), values);
  });
  for_each_index(openings.size(), threads,
                 [&](std::size_t i) { openings[i].take_first(contests[entered[i]].second); });
}

}  // namespace

std::vector<JobSpec> opened_slices(const std::vector<JobSpec>& slices, const OpenSettings& open, bool times,
                                   Outlines& outlines, const ThreadLimit& threads) {
  std::vector<Opening> openings(slices.size());
  for_each_index(slices.size(), threads,
                 [&](std::size_t i) { openings[i] = started(slices[i], open, outlines); });
  for (const JobKey key : times ? timed_keys() : std::span<const JobKey>())
    take_fastest(openings, key, open, threads);
  std::vector<JobSpec> opened;
  for (Opening& opening : openings) {
    if (opening.sample) opened.push_back(std::move(opening.slice));
  }
  return opened;
}

}  // namespace rankcast
