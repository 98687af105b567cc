// Simulates the layouts of one branch, which share their lowerings.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "job/compile.h"

namespace rankcast {

class Trials {
 public:
  /// Is shown a lower bound under the memory of each class of ranks, and says whether to go on.
  using Screen = std::function<bool(const RankMemory&)>;

  /// Nothing where `screen`, which may be empty, rules the job out, or the simulator refuses it.
  std::optional<Estimate> simulated(const Job& job, const PipelineTraits& traits, const Screen& screen);

  /// Of all trials so far, in the units of `Effort`.
  [[nodiscard]] double effort() const { return effort_; }

 private:
  const Workload& workload_of(const Job& job, const PipelineTraits& traits);

  double effort_ = 0;
  LoweringCache lowerings_;
  std::map<std::tuple<GraphRecipe, Costs, bool>, Workload> workloads_;
};

}  // namespace rankcast
