#include "plan/search/limit.h"

#include <algorithm>
#include <cmath>

#include "job/calibration/calibration.h"
#include "job/confidence.h"
#include "plan/search/state.h"

namespace rankcast {

MemoryLimit::MemoryLimit(const Job& sample, const SearchOptions& options)
    : allows_all_(options.exhaustive || options.ranking == Ranking::Leanest),
      capacity_(std::ranges::max(sample.cluster->gpus, {}, &Gpu::memory).memory),
      kept_free_(options.fit.kept_free(std::ranges::min(sample.cluster->gpus, {}, &Gpu::memory).memory)) {
  if (options.fit.allow_tight || sample.behaviour.is_nominal()) return;
  Errors& errors = errors_.emplace();
  // A user's calibration adds to the error by how unlike its runs each layout is.
  if (calibration_in_force(sample).runs) return;
  const ByTerm& sizes = calibration_in_force(sample).error_sizes().memory;
  // Nothing passes in an empty GPU.
  errors = {combined_error(sizes, memory_exposure(sample, {})), sizes[Term::Allocator],
            sample.behaviour.memory_error};
}

Bytes MemoryLimit::least_margin(Bytes reserved, Bytes passing) const {
  if (!errors_) return {};
  constexpr double kRoundedDown = 1 - 1e-6;
  const double share = passing > Bytes{} ? passing / reserved : 0;
  const double error = std::max(std::hypot(errors_->of_all, errors_->of_passing * share), errors_->least);
  return margin_for(error * kRoundedDown, {.reserved = std::max(reserved, Bytes{}), .capacity = capacity_});
}

bool MemoryLimit::allows(Bytes reserved, Bytes outside, Bytes passing) const {
  return allows_all_ ||
         capacity_ - reserved - outside >= std::max(least_margin(reserved, passing), kept_free_);
}

bool MemoryLimit::allows_state(const Job& job, std::int64_t parameters) const {
  return allows_all_ ||
         (allows(least_state(job, parameters)) && least_host_shortfall(job, parameters) == Bytes{});
}

}  // namespace rankcast
