// Picks rows, and thins slices and samples without losing totals or peaks.
#include "reports/estimate/lanes.h"

#include <algorithm>

#include "reports/estimate/figures.h"

namespace rankcast {

std::vector<Swimlane> swimlanes_of(const Estimate& estimate, std::size_t most) {
  std::vector<Swimlane> lanes;
  for (const std::size_t entry : telling_ranks(estimate, most)) lanes.push_back({entry});
  const auto stage_of = [&](const Swimlane& lane) { return estimate.ranks[lane.entry].stage; };
  std::ranges::stable_sort(lanes, {}, stage_of);
  const bool has_stages = estimate.job.parallel.pp > 1;
  const bool stages_suffice = has_stages && std::ranges::adjacent_find(lanes, {}, stage_of) == lanes.end();
  for (Swimlane& lane : lanes) {
    const RankEstimate& rank = estimate.ranks[lane.entry];
    lane.name = stages_suffice ? fmt::format("stage {}", rank.stage) : rank_words(estimate, rank);
  }
  if (estimate.ranks.size() == 1 && estimate.gpus > 1) lanes.front().name = "each rank";
  return lanes;
}

std::vector<Slice> slices_of(const RankRecording& rank, Stream stream, Detail level) {
  std::vector<Slice> slices;
  std::ranges::copy_if(rank.slices, std::back_inserter(slices), [&](const Slice& slice) {
    return slice.stream == stream && slice.level == level && slice.end > slice.start;
  });
  return slices;
}

std::vector<Slice> summed_up(std::vector<Slice> slices, std::size_t most) {
  if (slices.size() <= most) return slices;
  constexpr auto kActivities = names_of(Activity{});
  const Seconds stretch =
      (slices.back().end - slices.front().start) * (real(kActivities.size()) / real(most));
  std::vector<Slice> sums;
  for (auto first = slices.begin(); first != slices.end();) {
    const auto last = std::find_if(first + 1, slices.end(),
                                   [&](const Slice& slice) { return slice.start >= first->start + stretch; });
    Seconds start = first->start;
    for (const auto& [name, activity] : kActivities) {
      Seconds total;
      for (const Slice& slice : std::span(first, last)) {
        if (slice.activity == activity) total += slice.end - slice.start;
      }
      if (total == Seconds{}) continue;
      sums.push_back({.start = start,
                      .end = start + total,
                      .label = kSummedLabel,
                      .stream = first->stream,
                      .activity = activity});
      start += total;
    }
    first = last;
  }
  return sums;
}

std::vector<MemorySample> thinned(std::span<const MemorySample> samples, std::size_t most) {
  if (samples.size() <= most) return {samples.begin(), samples.end()};
  const Seconds stretch = (samples.back().time - samples.front().time) * (2 / real(most));
  std::vector<MemorySample> kept{samples.front()};
  for (auto first = samples.begin(); first != samples.end();) {
    const auto last = std::find_if(first, samples.end(), [&](const MemorySample& sample) {
      return sample.time > first->time + stretch;
    });
    const auto [lowest, highest] = std::ranges::minmax_element(
        first, last, {}, [](const MemorySample& sample) { return sample.held.total(); });
    kept.push_back(*std::min(lowest, highest));
    if (lowest != highest) kept.push_back(*std::max(lowest, highest));
    first = last;
  }
  kept.push_back(samples.back());
  return kept;
}

}  // namespace rankcast
