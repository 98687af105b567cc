#include "sim/cost/device_memory.h"

#include <algorithm>

namespace rankcast {
namespace {

constexpr Bytes kContext = kMiB * 600;
constexpr Bytes kFirstCommunicator = kGiB;
constexpr Bytes kFurtherCommunicator = kMiB * 512;

Bytes outside_allocator(const Workload& workload) {
  const std::int64_t communicators =
      std::ssize(workload.lowered.communicators) + (workload.lowered.grid.stages > 1 ? 1 : 0);
  return kContext +
         (communicators > 0 ? kFirstCommunicator + kFurtherCommunicator * (communicators - 1) : Bytes{});
}

}  // namespace

RankMemory device_memory(const Job& job, const Workload& workload, int stage, int lane,
                         const MemorySummary& step) {
  const Gpu& gpu = job.cluster->gpus[workload.prices_of(stage, lane).hardware.traits.gpu];
  RankMemory memory{step.at_peak, step.peak,  step.peak,
                    step.peak,    gpu.memory, step.pool_peak[static_cast<std::size_t>(Pool::Host)]};
  if (job.behaviour.ideal) return memory;
  memory.reserved = scaled(memory.allocated, 1.03);
  memory.device = memory.reserved + outside_allocator(workload);
  return memory;
}

}  // namespace rankcast
