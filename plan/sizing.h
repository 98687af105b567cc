// Searches over one size, each step of which is a search over layouts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "cluster/cluster.h"

namespace rankcast {

inline constexpr std::int64_t kShortestSequence = 128;

using SizeTest = std::function<bool(std::int64_t)>;
/// Looks for a layout that holds a size, which is slow. It returns a quick test of that one layout.
using LayoutFinder = std::function<std::optional<SizeTest>(std::int64_t)>;

/// The fewest GPUs from `least` to `most` that pass: whole nodes, or part of one. More GPUs do not always
/// help, as layouts must divide them. So the nodes double until they pass, and the counts in the last gap are
/// tried from below; in a wide gap, only those with the most factors of two.
std::optional<std::int64_t> fewest_gpus(const Cluster& cluster, std::int64_t least, std::int64_t most,
                                        const SizeTest& passes);

/// The longest sequence that has a layout on `gpus` GPUs: a multiple of 1,024 from 8,192 on, and of 128
/// below. A length may fail where a longer one passes, as a layout splits only lengths that its degrees
/// divide, and below `least_to_split` may be too short to split at all.
std::optional<std::int64_t> longest_sequence(std::int64_t gpus, std::int64_t least_to_split,
                                             const LayoutFinder& find);

/// The largest micro-batch that passes, among the divisors of the batch where that is fixed.
std::optional<std::int64_t> largest_micro_batch(std::optional<std::int64_t> global_batch,
                                                const SizeTest& passes);

}  // namespace rankcast
