// GPipe (arXiv:1811.06965), 1F1B (arXiv:2006.09503) and Megatron's interleaved 1F1B (arXiv:2104.04473).
// All three run some forwards, then alternate, then run the backwards that are left.
#include <algorithm>

#include "sim/schedule/generators.h"

namespace rankcast::schedules {
namespace {

/// The order in which rank 0 runs its forwards, and its backwards. Rank r adds r to each chunk.
struct Passes {
  std::vector<Action> forwards;
  std::vector<Action> backwards;
};

/// Microbatches go through all of a rank's chunks group by group. Larger groups come first.
Passes passes_in_groups(const PipelineShape& shape, int groups) {
  const int count = shape.microbatches * shape.virtual_stages;
  Passes passes;
  passes.forwards.reserve(static_cast<std::size_t>(count));
  passes.backwards.reserve(static_cast<std::size_t>(count));
  for (int group = 0, first = 0; group < groups; ++group) {
    const int end = first + shape.microbatches / groups + (group < shape.microbatches % groups ? 1 : 0);
    for (int loop = 0; loop < shape.virtual_stages; ++loop) {
      const int mirrored = shape.virtual_stages - 1 - loop;
      for (int microbatch = first; microbatch < end; ++microbatch) {
        passes.forwards.push_back(action(Work::Forward, loop * shape.stages, microbatch));
        passes.backwards.push_back(action(Work::Backward, mirrored * shape.stages, microbatch));
      }
    }
    first = end;
  }
  return passes;
}

std::vector<Action> alternate(const Passes& passes, int rank, int warmup, bool overlap) {
  const std::size_t count = passes.forwards.size();
  const std::size_t ahead = std::min(static_cast<std::size_t>(warmup), count);
  std::vector<Action> actions(2 * count);
  auto next = actions.begin();
  const auto append = [&](const Action& pass, bool overlaps_next) {
    *next = pass;
    next->chunk = static_cast<std::int16_t>(pass.chunk + rank);
    if (overlaps_next) next->overlaps_next = true;
    ++next;
  };
  for (std::size_t i = 0; i < ahead; ++i) append(passes.forwards[i], false);
  for (std::size_t i = ahead; i < count; ++i) {
    append(passes.forwards[i], overlap);
    append(passes.backwards[i - ahead], false);
  }
  for (std::size_t i = count - ahead; i < count; ++i) append(passes.backwards[i], false);
  return actions;
}

/// `warmup` gives the forwards that a rank runs ahead, from the number of ranks after it.
template <class Warmup>
Schedule alternating(const PipelineShape& shape, int groups, Warmup warmup) {
  const Passes passes = passes_in_groups(shape, groups);
  Schedule schedule = looped_placement(shape);
  for (int rank = 0; rank < shape.stages; ++rank) {
    schedule.actions.push_back(
        alternate(passes, rank, warmup(shape.stages - 1 - rank), shape.overlap_passes));
  }
  return schedule;
}

}  // namespace

Schedule gpipe(const PipelineShape& shape) {
  return alternating(shape, 1, [&](int /*after*/) { return shape.microbatches * shape.virtual_stages; });
}

Schedule one_f_one_b(const PipelineShape& shape) {
  // An overlapped pair releases its forward only at its end, so each hop needs a second microbatch in flight.
  return alternating(shape, 1, [&](int after) { return shape.overlap_passes ? 2 * after + 1 : after; });
}

Schedule interleaved(const PipelineShape& shape) {
  // A group smaller than the pipeline would stall it, and Megatron refuses one. Microbatches that are left
  // over therefore join the whole groups, as under its microbatch_group_size_per_vp_stage.
  const int groups = std::max(1, shape.microbatches / shape.stages);
  const int largest_group = (shape.microbatches + groups - 1) / groups;
  const int on_last_rank = (shape.virtual_stages - 1) * largest_group + (shape.overlap_passes ? 1 : 0);
  return alternating(shape, groups, [&](int after) { return on_last_rank + 2 * after; });
}

}  // namespace rankcast::schedules
