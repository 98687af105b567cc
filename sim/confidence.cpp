// A framework's own errors are those of its dense 16-bit runs. The terms below widen them where measured runs
// were predicted less well, or where there are none; they are independent, and so add as squares.
#include "sim/confidence.h"

#include <algorithm>
#include <cmath>

namespace rankcast {
namespace {

constexpr double kFp8 = 0.04;
constexpr double kExperts = 0.08;
constexpr double kYoungGpu = 0.04;  // its software still gains from release to release
constexpr int kFirstYoungGeneration = 100;
constexpr double kBorrowedKernels = 0.05;
constexpr double kOffload = 0.1;
constexpr double kProgram = 0.15;
// On the share of the step that each takes.
constexpr double kHostBound = 0.3;
constexpr double kCommunication = 0.25;

constexpr double kExpertMemory = 0.03;  // routing drifts
constexpr Bytes kOutsideAllocator = kGiB;

/// The rank that waits least sets the pace.
const RankTime& pacing_rank(const Estimate& estimate) {
  return std::ranges::min_element(estimate.ranks, {},
                                  [](const RankEstimate& rank) { return rank.time.bubble; })
      ->time;
}

double time_error(const Estimate& estimate) {
  const Job& job = estimate.job;
  const Gpu& gpu = job.cluster->gpu();
  const RankTime& time = pacing_rank(estimate);
  double variance = 0;
  const auto add = [&](bool applies, double error) { variance += applies ? error * error : 0; };
  add(true, job.behaviour.time_error);
  add(job.training.precision == DType::Fp8, kFp8);
  add(job.model && job.model->moe, kExperts);
  add(gpu.generation >= kFirstYoungGeneration, kYoungGpu);
  add(!gpu.kernels_from.empty(), kBorrowedKernels);
  add(!job.training.offload.empty(), kOffload);
  add(job.program != nullptr, kProgram * (1 - estimate.measured_share.value_or(0)));
  add(true, kHostBound * (time.host_bound / estimate.step_time));
  add(true, kCommunication * ((time.reduce + time.reshard) / estimate.step_time));
  return std::sqrt(variance);
}

}  // namespace

std::array<Seconds, 2> step_time_range(const Estimate& estimate) {
  const bool is_exact = estimate.job.behaviour.ideal || estimate.step_time == Seconds{};
  const double factor = is_exact ? 1 : 1 + time_error(estimate);
  return {estimate.step_time / factor, estimate.step_time * factor};
}

Bytes memory_margin(const Job& job, const RankMemory& memory) {
  if (job.behaviour.ideal) return {};
  const double error =
      std::hypot(job.behaviour.memory_error, job.model && job.model->moe ? kExpertMemory : 0);
  return scaled(std::min(memory.reserved, memory.capacity), error) + kOutsideAllocator;
}

}  // namespace rankcast
