#include "sim/walk/links.h"

#include <algorithm>

namespace rankcast {
namespace {

StageTransfer between(const Job& job, const Workload& workload, int from, int to, int lane,
                      const Collective& collective) {
  const RankTraits worst =
      worse(workload.prices_of(from, lane).hardware.traits, workload.prices_of(to, lane).hardware.traits);
  const Footprint links = degraded(footprint(*job.cluster, workload.lowered.grid.pairs(from, to)), worst);
  return {collective, collective_time(job, links, collective), links};
}

}  // namespace

StageTransfer hop(const Job& job, const Workload& workload, int from, int to, int lane) {
  const Lowered& lowered = workload.lowered;
  const Bytes whole = workload.counts_of(lane).sizes[lowered.blocks->hidden];
  const bool scatters =
      job.behaviour.scatters_sends && lowered.tensor_axes != 0 && !job.parallel.sequence_parallel;
  StageTransfer transfer = between(job, workload, from, to, lane,
                                   {CollectiveOp::Send, scatters ? whole / job.parallel.tp : whole});
  if (scatters) {
    const Groups groups = lowered.grid.groups(lowered.program.meshes.front(), lowered.tensor_axes);
    transfer.time += collective_time(job, footprint(*job.cluster, groups), {CollectiveOp::AllGather, whole});
  }
  return transfer;
}

StageTransfer tie_reduction(const Job& job, const Workload& workload, const Script& script, const Tie& tie,
                            int lane) {
  const Counts& counts = workload.counts_of(lane);
  Bytes bytes;
  if (tie.parameter == kNone) {
    for (const Run& run : script.stages[tie.first].holdings) bytes += counts.gradients[run.block] * run.count;
  } else if (!workload.lowered.program.tensors[tie.parameter].frozen) {
    bytes = bytes_of(job.training.grad_reduce_dtype, elements_of(counts.shapes[tie.parameter]));
  }
  return between(job, workload, tie.first, tie.second, lane, {CollectiveOp::AllReduce, bytes});
}

Seconds norm_reduction(const Job& job, const Workload& workload) {
  const std::int64_t ranks = workload.lowered.grid.stages * workload.lowered.grid.seats;
  if (ranks == 1) return {};
  return collective_time(job, footprint(*job.cluster, {0, {{ranks, 1}}}),
                         {CollectiveOp::AllReduce, bytes_of(DType::Fp32)});
}

}  // namespace rankcast
