#include "plan/sizing.h"

#include <algorithm>
#include <vector>

#include "job/limits.h"
#include "plan/divisors.h"

namespace rankcast {
namespace {

/// The last of `first`, twice that and so on that passes, refined by bisection to a multiple of `step_at` it.
template <class Step>
std::optional<std::int64_t> largest(std::int64_t first, std::int64_t most, Step step_at,
                                    const SizeTest& passes) {
  if (!passes(first)) return std::nullopt;
  std::int64_t low = first;
  while (2 * low <= most && passes(2 * low)) low *= 2;
  if (2 * low > most) return low;
  for (std::int64_t stride = low / 2; stride >= step_at(low); stride /= 2) {
    if (passes(low + stride)) low += stride;
  }
  return low;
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

std::optional<std::int64_t> longest_sequence(const SizeTest& passes) {
  return largest(
      kShortestSequence, kLongestSequence,
      [](std::int64_t length) { return length < 8192 ? kShortestSequence : 1024; }, passes);
}

std::optional<std::int64_t> largest_micro_batch(std::optional<std::int64_t> global_batch,
                                                const SizeTest& passes) {
  if (!global_batch) return largest(1, kLargestDegree, [](std::int64_t /*size*/) { return 1; }, passes);
  const std::vector<std::int64_t> sizes = divisors(*global_batch, kLargestDegree);
  const auto found = std::ranges::find_if(sizes.rbegin(), sizes.rend(), passes);
  return found != sizes.rend() ? std::optional(*found) : std::nullopt;
}

}  // namespace rankcast
