// A necessary condition of `FitRule::accepts` that is quick to test.
#pragma once

#include "plan/search/search.h"

namespace rankcast {

/// The errors that make a peak's margin are shares of it that the layouts of one slice have in common.
class MemoryLimit {
 public:
  MemoryLimit(const Job& sample, const SearchOptions& options);

  /// No layout that reserves this much has a smaller `memory_margin`. Of that, at least `passing` is
  /// neither weights nor the optimizer's state.
  [[nodiscard]] Bytes least_margin(Bytes reserved, Bytes passing) const;
  [[nodiscard]] bool allows(Bytes reserved, Bytes outside = {}, Bytes passing = {}) const;
  /// Of the state that the job keeps on its GPUs and hosts throughout. `parameters` are its model's.
  [[nodiscard]] bool allows_state(const Job& job, std::int64_t parameters) const;
  [[nodiscard]] Bytes capacity() const { return capacity_; }

 private:
  struct Errors {
    double of_all = 0;
    double of_passing = 0;
    double least = 0;  // of the two together, by the framework's profile
  };

  bool allows_all_;
  Bytes capacity_;  // of the largest GPU
  Bytes kept_free_;
  std::optional<Errors> errors_;  // none where no margin is kept
};

}  // namespace rankcast
