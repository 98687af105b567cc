#include "sim/confidence.h"

namespace rankcast {
namespace {

constexpr double kTimeMargin = 1.1;
constexpr double kMemoryMargin = 0.05;

}  // namespace

std::array<Seconds, 2> step_time_range(const Job& job, Seconds step_time) {
  const double margin = job.behaviour.ideal ? 1 : kTimeMargin;
  return {step_time / margin, step_time * margin};
}

Bytes memory_margin(const Job& job, const RankMemory& memory) {
  return job.behaviour.ideal ? Bytes{} : scaled(memory.capacity, kMemoryMargin);
}

}  // namespace rankcast
