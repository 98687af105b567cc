// Works out the figures that reports explain an estimate with.
#include "plan/breakdown.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "plan/compare.h"

namespace rankcast {
namespace {

std::vector<Leg> joined_where(const std::vector<Leg>& legs, const auto& belong_together) {
  std::vector<Leg> joined;
  for (const Leg& leg : legs) {
    if (!joined.empty() && belong_together(joined.back(), leg)) {
      joined.back().extend(leg);
    } else {
      joined.push_back(leg);
    }
  }
  return joined;
}

}  // namespace

std::vector<TimePart> time_parts(const Estimate& estimate, const RankEstimate& rank) {
  using enum TimePart::Kind;
  const RankTime& time = rank.time;
  std::vector<TimePart> parts{
      {"compute", "compute", Compute,
       time.compute - time.recompute - time.optimizer - time.host_bound - estimate.beside_update},
      {"recomputation", "recompute", Overhead, time.recompute},
      {"optimizer", "optimizer", Overhead, time.optimizer},
      {"waiting for the host", "host time", Overhead, time.host_bound}};
  for (std::size_t axis = 0; axis < time.by_axis.size(); ++axis) {
    const std::string& name = estimate.axes.at(axis);
    parts.push_back({name + " communication", name + " traffic", Communication, time.by_axis[axis]});
  }
  std::ranges::stable_sort(parts.end() - std::ssize(time.by_axis), parts.end(), std::greater(),
                           &TimePart::time);
  parts.push_back({"bubble", "bubble", Bubble, time.bubble});
  parts.push_back({"outside the update", "other phases", Overhead, estimate.beside_update});
  std::erase_if(parts, [&](const TimePart& part) { return part.time <= estimate.step_time * 1e-9; });
  return parts;
}

std::optional<TimePart> largest_overhead(const Estimate& estimate) {
  std::vector<TimePart> parts = time_parts(estimate, busiest_rank(estimate));
  std::erase_if(parts, [](const TimePart& part) { return part.kind == TimePart::Kind::Compute; });
  return parts.empty() ? std::nullopt : std::optional(std::ranges::max(parts, {}, &TimePart::time));
}

std::vector<TimePart> largest_savings(const Estimate& winner, const Estimate& loser) {
  constexpr std::size_t kMostParts = 3;
  constexpr double kSmallest = 0.05;  // of the largest difference
  const double scale =
      (time_per_token(loser) / loser.step_time) / (time_per_token(winner) / winner.step_time);
  std::vector<TimePart> parts;
  for (const auto& [estimate, factor] : {std::pair(&winner, -1.0), std::pair(&loser, scale)}) {
    for (const TimePart& part : time_parts(*estimate, busiest_rank(*estimate))) {
      auto sum = std::ranges::find(parts, part.name, &TimePart::name);
      if (sum == parts.end()) sum = parts.insert(sum, {part.name, part.short_name, part.kind, {}});
      sum->time += part.time * factor;
    }
  }
  const auto size = [](const TimePart& part) { return std::abs(part.time.value); };
  std::ranges::stable_sort(parts, std::greater(), size);
  const double least =
      parts.empty() ? 0 : std::max(kSmallest * size(parts.front()), 1e-6 * winner.step_time.value);
  parts.resize(std::min(parts.size(), kMostParts));
  std::erase_if(parts, [&](const TimePart& part) { return size(part) < least; });
  std::ranges::stable_partition(parts, [](const TimePart& part) { return part.time > Seconds{}; });
  return parts;
}

std::vector<Waiters> waiters_of(const Estimate& estimate) {
  std::vector<Waiters> all;
  for (const RankEstimate& rank : estimate.ranks) {
    auto same = std::ranges::find(all, rank.traits, [](const Waiters& group) { return group.first->traits; });
    if (same == all.end()) same = all.insert(same, {&rank, 0, rank.time.bubble, rank.time.bubble});
    same->count += rank.count;
    same->least = std::min(same->least, rank.time.bubble);
    same->most = std::max(same->most, rank.time.bubble);
  }
  std::ranges::stable_sort(all, {}, &Waiters::least);
  return all;
}

bool has_straggler(const Estimate& estimate, const std::vector<Waiters>& waiters) {
  return waiters.size() > 1 && waiters[1].least - waiters[0].least > estimate.step_time * 1e-6;
}

std::vector<Leg> critical_legs(const Estimate& estimate) {
  std::vector<Leg> legs;
  for (const CriticalStretch& stretch : estimate.recording->critical_path) {
    Leg& leg = legs.emplace_back(Leg{stretch.start, stretch.end, stretch.rank, stretch.rank});
    leg.by_activity.at(static_cast<std::size_t>(stretch.activity)) = stretch.end - stretch.start;
  }
  legs = joined_where(legs, [](const Leg& a, const Leg& b) { return a.last == b.first; });
  if (legs.size() <= 10) return legs;
  const auto share = [&](const Leg& leg) { return (leg.end - leg.start) / estimate.recording->duration; };
  return joined_where(legs, [&](const Leg& a, const Leg& b) {
    return share(b) < 0.1 && share(a) < (a.hops > 0 ? 0.2 : 0.1);
  });
}

}  // namespace rankcast
