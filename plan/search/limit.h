// A necessary condition of `FitRule::accepts` that is quick to test.
#pragma once

#include "plan/search/search.h"

namespace rankcast {

/// The least error of a peak is a share of it that the layouts of one slice have in common.
class MemoryLimit {
 public:
  MemoryLimit(const Job& sample, const SearchOptions& options);

  /// No layout that reserves this much has a smaller `memory_margin`.
  [[nodiscard]] Bytes least_margin(Bytes reserved) const;
  [[nodiscard]] bool allows(Bytes reserved, Bytes outside = {}) const;
  /// Of the state that the job keeps on its GPUs and hosts throughout. `parameters` are its model's.
  [[nodiscard]] bool allows_state(const Job& job, std::int64_t parameters) const;
  [[nodiscard]] Bytes capacity() const { return capacity_; }

 private:
  bool allows_all_;
  Bytes capacity_;  // of the largest GPU
  Bytes kept_free_;
  std::optional<double> error_;  // none where no margin is kept
};

}  // namespace rankcast
