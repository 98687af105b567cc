#include "plan/search/limit.h"

#include <algorithm>
#include <cmath>

#include "job/calibration/calibration.h"
#include "job/confidence.h"
#include "plan/search/bounds.h"

namespace rankcast {

MemoryLimit::MemoryLimit(const Job& sample, const SearchOptions& options)
    : allows_all_(options.exhaustive || options.ranking == Ranking::Leanest),
      capacity_(std::ranges::max(sample.cluster->gpus, {}, &Gpu::memory).memory),
      kept_free_(options.fit.kept_free(std::ranges::min(sample.cluster->gpus, {}, &Gpu::memory).memory)) {
  if (options.fit.allow_tight || sample.behaviour.is_nominal()) return;
  error_ = 0;
  // A user's calibration adds to the error by how unlike its runs each layout is.
  if (calibration_in_force(sample).runs) return;
  // The error is least where nothing is left to the allocator's chance.
  const RankMemory full{.allocated = capacity_, .reserved = capacity_, .capacity = capacity_};
  // The margin for padding depends on the microbatch, so a bound leaves it out.
  Job even = sample;
  even.training.mean_seq_len = sample.training.mean_seq_len.value_or(sample.training.seq_len);
  const double whole = memory_margin(even, full).real();
  const double outside = margin_for(0, full).real();
  constexpr double kRoundedDown = 1 - 1e-6;
  error_ = std::sqrt(std::max(0.0, whole * whole - outside * outside)) / capacity_.real() * kRoundedDown;
}

Bytes MemoryLimit::least_margin(Bytes reserved) const {
  return error_ ? margin_for(*error_, {.reserved = std::max(reserved, Bytes{}), .capacity = capacity_})
                : Bytes{};
}

bool MemoryLimit::allows(Bytes reserved, Bytes outside) const {
  return allows_all_ || capacity_ - reserved - outside >= std::max(least_margin(reserved), kept_free_);
}

bool MemoryLimit::allows_state(const Job& job, std::int64_t parameters) const {
  return allows_all_ ||
         (allows(least_state(job, parameters)) && least_host_shortfall(job, parameters) == Bytes{});
}

}  // namespace rankcast
