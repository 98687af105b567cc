// Where the time of a step goes, and where two steps differ.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job/estimate.h"

namespace rankcast {

struct TimePart {
  enum class Kind : std::uint8_t { Compute, Overhead, Communication, Bubble };
  std::string name;        // "recomputation", "tp communication"
  std::string short_name;  // "recompute", "tp traffic"
  Kind kind = Kind::Compute;
  Seconds time;
};

/// The parts of a rank's step that take any time. They add up to the step.
std::vector<TimePart> time_parts(const Estimate& estimate, const RankEstimate& rank);

/// The largest part of the busiest rank's step beside plain compute, if it has any.
std::optional<TimePart> largest_overhead(const Estimate& estimate);

/// The few parts in which the busiest ranks of two jobs differ most, the gains first. The time of each is
/// what the winner saves on as many tokens as its own step has, and is negative where it loses.
std::vector<TimePart> largest_savings(const Estimate& winner, const Estimate& loser);

/// Ranks of the same hardware, and how long they wait.
struct Waiters {
  const RankEstimate* first = nullptr;
  std::int64_t count = 0;
  Seconds least;
  Seconds most;
};

/// Those that wait least come first.
std::vector<Waiters> waiters_of(const Estimate& estimate);
/// Whether the first of those holds the others up.
bool has_straggler(const Estimate& estimate, const std::vector<Waiters>& waiters);

/// A stretch of the critical path: a long stay on one class of ranks, or a run of short ones.
struct Leg {
  Seconds start;
  Seconds end;
  std::size_t first = 0;  // entries of `Estimate::ranks`
  std::size_t last = 0;
  std::int64_t hops = 0;
  std::array<Seconds, names_of(Activity{}).size()> by_activity{};

  void extend(const Leg& next) {
    hops += next.hops + (next.first != last ? 1 : 0);
    end = next.end;
    last = next.last;
    for (std::size_t i = 0; i < by_activity.size(); ++i) by_activity.at(i) += next.by_activity.at(i);
  }
};

/// The critical path in a few legs. Takes a folded estimate with a recording.
std::vector<Leg> critical_legs(const Estimate& estimate);

}  // namespace rankcast
