// From live tensors to what the device must hold.
#include <algorithm>

#include "sim/walk/memory.h"

namespace rankcast {
namespace {

/// An all-to-all connects every pair, where a ring connects two neighbours.
Bytes all_to_all_buffers(const Allocator& allocator, const Lowered& lowered, const RankClass& rank_class) {
  std::int64_t peers = 0;
  for (const Communicator& each : lowered.communicators) {
    if (each.has_all_to_all && rank_class.places[each.mesh] != kNone)
      peers = std::max(peers, lowered.program.meshes[each.mesh].group_size(each.axes));
  }
  return allocator.all_to_all_peer * std::min(peers, allocator.most_all_to_all_peers);
}

/// What PyTorch's counters do not see.
Bytes outside_allocator(const Allocator& allocator, const Workload& workload, int rank_class) {
  const Lowered& lowered = *workload.lowered;
  const std::int64_t used = std::ssize(lowered.communicators) + (lowered.grid.stages > 1 ? 1 : 0);
  if (used == 0) return allocator.context;
  return allocator.context + allocator.first_communicator + allocator.further_communicator * (used - 1) +
         scaled(allocator.further_communicator, allocator.idle_communicators) +
         all_to_all_buffers(allocator, lowered, workload.classes.all[rank_class]);
}

/// The forwards that a host issues without waiting for its GPU. In a pipeline that is the warm-up.
int forwards_in_a_row(const Policy& policy, const Schedule& schedule, int stage) {
  if (policy.syncs_each_microbatch) return 1;
  const auto stages = static_cast<int>(schedule.actions.size());
  return stages > 1 ? std::min(stages - 1 - stage, schedule.microbatches) : schedule.all_microbatches();
}

/// A buffer that NCCL's stream has used is not reused until that stream has caught up with the host.
Bytes blocked_by_collectives(const Allocator& allocator, const Workload& workload,
                             const ExecutionPlan& execution, int stage, int rank_class) {
  const Lowered& lowered = *workload.lowered;
  const double in_a_row = real(forwards_in_a_row(lowered.options.policy, execution.schedule, stage));
  Bytes blocked;
  for (const BlockCopies& run : execution.stages[stage].owned) {
    const SectionId forward = section_of(run.block, Phase::Forward);
    const Span& span = workload.prices_of(stage, rank_class).section(forward).span;
    const double lead = span.gpu_to_gpu > span.host_to_host ? 1 - span.host_to_host / span.gpu_to_gpu : 0;
    const double layers =
        std::min(static_cast<double>(run.count) * in_a_row * lead, allocator.layers_in_queue);
    for (const OpId id : lowered.ops[forward]) {
      const Op& op = lowered.program.ops[id];
      if (op.move == Move::ReduceScatter &&
          (op.axes & lowered.program.meshes[op.placement.mesh].axes_with(AxisRole::Tensor)) != 0)
        blocked += scaled(workload.counts_of(rank_class).instructions[id].bytes, layers);
    }
  }
  return blocked;
}

/// What the allocator would reserve if memory had no limit. Each stream keeps the blocks of its own peak, and
/// free blocks of the wrong size come on top, unless segments can grow in place.
Bytes unlimited_reserve(const Allocator& allocator, const MemorySummary& step, Bytes blocked) {
  const Bytes persistent = step.net_total;
  const Bytes streams = step.peak_of(Pool::Main) + step.peak_of(Pool::Gather) + step.peak_of(Pool::Reduce);
  const Bytes fragmentation = scaled(step.peak_of(Pool::Large), allocator.fragmentation_large) +
                              scaled(step.peak_of(Pool::Usual), allocator.fragmentation_usual) +
                              scaled(persistent, allocator.fragmentation_persistent);
  return std::max(step.peak, persistent + streams) + allocator.small_segments +
         scaled(blocked, allocator.held_collectives) +
         (allocator.expandable_segments ? Bytes{} : fragmentation);
}

}  // namespace

RankMemory device_memory(const Setup& setup, const Workload& workload, const ExecutionPlan& execution,
                         int stage, int rank_class, const MemorySummary& step) {
  const Gpu& gpu = setup.cluster.gpus[workload.prices_of(stage, rank_class).hardware.traits.gpu];
  RankMemory memory{step.at_peak, step.peak, step.peak, step.peak, gpu.memory, step.peak_of(Pool::Host)};
  const Allocator& allocator = setup.runtime.allocator;
  if (allocator.allocator == AllocatorKind::Exact) return memory;
  const Bytes outside = outside_allocator(allocator, workload, rank_class) + step.peak_of(Pool::Driver);
  const Bytes wanted = unlimited_reserve(
      allocator, step, blocked_by_collectives(allocator, workload, execution, stage, rank_class));
  // When the driver refuses a segment, the allocator returns those that are wholly free and tries again.
  // Activations and gradients each pin segments, and during the update only the gradients are left.
  const bool peaks_in_update = step.peak_section != kNone && ends_step(phase_of(step.peak_section));
  const double pinned = std::min(1.0, allocator.pinned_cache) / (peaks_in_update ? 2 : 1);
  const Bytes needed = step.peak + scaled(wanted - step.peak, pinned);
  // An expandable segment keeps the pages of its holes, but can give all of them back.
  const Bytes holes = scaled(step.peak_of(Pool::Large),
                             allocator.expandable_segments ? allocator.fragmentation_expandable : 0);
  memory.reserved = std::clamp(gpu.memory - outside, needed, wanted + holes);
  // Stale segments pile up until they fill the GPU and are all given back, so they take half of the room at
  // most.
  const Bytes stale =
      scaled(step.peak_of(Pool::Large), allocator.expandable_segments ? 0 : allocator.fragmentation_varying);
  memory.reserved += std::clamp((gpu.memory - outside - memory.reserved) / 2, Bytes{}, stale);
  memory.device = memory.reserved + outside;
  // Paged state takes whatever room is left.
  memory.device += std::clamp(gpu.memory - memory.device, Bytes{}, step.peak_of(Pool::Paged));
  return memory;
}

}  // namespace rankcast
