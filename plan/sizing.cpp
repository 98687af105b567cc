#include "plan/sizing.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <vector>

#include "job/limits.h"
#include "plan/divisors.h"

namespace rankcast {
namespace {

constexpr std::int64_t kLongStep = 1024;
constexpr std::int64_t kFirstLongSequence = 8192;
constexpr std::int64_t kFirstStrides = 256;  // in the size from which a search for a larger one starts

/// The largest multiple of `step` in (`known`, `most`] that passes, or else `known`. Among those multiples,
/// all that pass must come before all that fail. The stride doubles, and then halves.
std::int64_t largest_multiple(std::int64_t step, std::int64_t known, std::int64_t most,
                              const SizeTest& passes) {
  std::int64_t low = known / step;        // in steps; passes, or is not above `known`
  std::int64_t high = (most / step) + 1;  // fails, or is above `most`
  const std::int64_t start = low;
  for (std::int64_t stride = 1 + start / kFirstStrides; start + stride < high; stride *= 2)
    (passes((start + stride) * step) ? low : high) = start + stride;
  while (high - low > 1) {
    const std::int64_t middle = std::midpoint(low, high);
    (passes(middle * step) ? low : high) = middle;
  }
  return std::max(known, low * step);
}

/// What a layout needs of a length is a factor that divides `period`. So every layout splits the multiples of
/// `period`, and those pass up to a point. Above that point the multiples of each smaller divisor do the same
/// in turn. These are the steps of those turns.
std::vector<std::int64_t> steps_within(std::int64_t step, std::int64_t period) {
  const std::int64_t factor = period / std::gcd(period, step);
  std::vector<std::int64_t> steps = divisors(factor, factor);
  std::ranges::reverse(steps);
  for (std::int64_t& each : steps) each *= step;
  return steps;
}

/// The longest multiple of one of `steps` in (`known`, `most`] for which a layout is found, or else `known`.
/// Below `settled`, a length may fail for being too short.
std::int64_t longest_found(std::span<const std::int64_t> steps, std::int64_t known, std::int64_t most,
                           std::int64_t settled, const LayoutFinder& find) {
  for (const std::int64_t step : steps) {
    for (std::int64_t tried = round_up(known + 1, step); tried <= most;) {
      if (const std::optional<SizeTest> holds = find(tried)) {
        known = tried;
        for (const std::int64_t each : steps) known = largest_multiple(each, known, most, *holds);
        tried = round_up(known + 1, step);
      } else if (known < step && tried < settled) {
        tried *= 2;
      } else {
        break;
      }
    }
  }
  return known;
}

}  // namespace

std::optional<std::int64_t> fewest_gpus(const Cluster& cluster, std::int64_t least, std::int64_t most,
                                        const SizeTest& passes) {
  constexpr std::int64_t kTriedInAGap = 16;
  const std::int64_t node =
      cluster.nodes > 1 ? cluster.gpus_per_node : std::max(cluster.gpus_per_node, cluster.gpu().board.gpus);
  for (const std::int64_t part : divisors(node, node)) {
    if (part >= least && part <= most && passes(part)) return part;
  }
  for (std::int64_t nodes = 2; nodes * node <= most; nodes *= 2) {
    if (nodes * node < least || !passes(nodes * node)) continue;
    const std::int64_t stride = std::max<std::int64_t>(1, nodes / 2 / kTriedInAGap);
    for (std::int64_t fewer = nodes / 2 + stride; fewer < nodes; fewer += stride) {
      if (fewer * node >= least && passes(fewer * node)) return fewer * node;
    }
    return nodes * node;
  }
  return std::nullopt;
}

std::optional<std::int64_t> longest_sequence(std::int64_t gpus, std::int64_t least_to_split,
                                             const LayoutFinder& find) {
  std::set<std::int64_t> failed;
  const auto find_once = [&](std::int64_t length) {
    std::optional<SizeTest> found = failed.contains(length) ? std::nullopt : find(length);
    if (!found) failed.insert(length);
    return found;
  };
  const std::int64_t period = 2 * gpus;  // ring attention gives each rank two pieces
  std::int64_t longest =
      longest_found(steps_within(kLongStep, period), 0, kLongestSequence, least_to_split, find_once);
  if (longest < kFirstLongSequence)
    longest = longest_found(steps_within(kShortestSequence, period), longest, kFirstLongSequence,
                            least_to_split, find_once);
  return longest > 0 ? std::optional(longest) : std::nullopt;
}

std::optional<std::int64_t> largest_micro_batch(std::optional<std::int64_t> global_batch,
                                                const SizeTest& passes) {
  if (!global_batch) {
    const std::int64_t largest = largest_multiple(1, 0, kLargestDegree, passes);
    return largest > 0 ? std::optional(largest) : std::nullopt;
  }
  const std::vector<std::int64_t> sizes = divisors(*global_batch, kLargestDegree);
  const auto found = std::ranges::find_if(sizes.rbegin(), sizes.rend(), passes);
  return found != sizes.rend() ? std::optional(*found) : std::nullopt;
}

}  // namespace rankcast
