// Lower bounds under any job. A step of several phases, or of samples that differ in length, is bounded by
// the plain jobs that it is made of: its time by their typical microbatches, and its memory by the update's
// longest.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "job/methods/companions.h"
#include "job/methods/generation.h"
#include "plan/search/bounds.h"
#include "plan/search/once.h"

namespace rankcast {

/// What a search has cost so far, in about the microseconds of a core of today. It is counted, never timed.
using Effort = std::atomic<std::int64_t>;

/// The loads of the plain jobs of one slice, each lowered when it is first needed. Safe from any thread.
class LoadCache {
 public:
  explicit LoadCache(Effort& effort) : effort_(effort) {}

  /// Null where the simulator refuses the job. `role` is that of its model, unless it is the trained one.
  const BlockLoads* of(const Job& job, std::optional<ModelRole> role = {});

  /// Between searches: the next one pays for each lowering that it uses, so it ends where it would alone.
  void forget_payments();

 private:
  struct Entry {
    Once<std::optional<BlockLoads>> loads;
    std::atomic<bool> is_paid = false;
  };

  Effort& effort_;
  std::mutex mutex_;
  std::map<std::pair<std::optional<ModelRole>, LoadKey>, Entry> entries_;
};

/// The plain job whose pipeline holds the most: the job itself, or its update with the longest microbatches.
Job fullest_pass(const Job& job);

/// What any sharding and any pipeline take at the least. Nothing where the simulator refuses the job.
std::optional<Seconds> least_step(const Job& job, LoadCache& loads,
                                  const std::optional<Generation>& generation);

/// The lower bounds of a job under any schedule and any cut of its layers.
class Prospects {
 public:
  /// `generation` is that of the job's rollout, or none if it is not known.
  Prospects(const Job& job, LoadCache& loads, const std::optional<Generation>& generation);

  /// What the GPU holds beside `LowerBound::memory`, past the allocator.
  [[nodiscard]] Bytes outside() const { return outside_; }
  [[nodiscard]] LowerBound of_any_cut() const;
  /// `outline` is that of `fullest_pass`.
  [[nodiscard]] LowerBound of(const Outline& outline, std::span<const int> layers_per_stage,
                              std::optional<int> recomputed) const;

 private:
  std::optional<LowerBounds> typical_;  // none where the simulator refuses the job
  std::optional<LowerBounds> longest_;  // none where it is the typical one
  double updates_ = 1;
  Seconds beside_;  // the other phases
  Bytes outside_;
  bool is_one_pass_;
  bool has_budget_;
};

}  // namespace rankcast
