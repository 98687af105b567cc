// How well a fit predicts runs that it has not seen.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "calibrate/scratch_fit.h"

namespace rankcast {

/// Each run as the fit from scratch without it predicts it.
Validation cross_validate(std::span<const MeasuredRun> runs, HeldOut held_out, FitSettings settings);

/// Mean time errors on the other runs of some sweeps, before and after calibrating on a few runs of each.
struct FewRunsGain {
  std::string suite;
  std::size_t sweeps = 0;
  std::size_t improved = 0;
  double before = 0;
  double after = 0;
};

inline constexpr std::size_t kFewRuns = 3;

/// By suite, and last over all of them, each weighing the same. The shipped values are what it starts from.
std::vector<FewRunsGain> gains_from_few_runs(std::span<const MeasuredRun> runs, FitSettings settings);

/// A suite as a new site: predicted without its source, and then calibrated on some of its single-node runs.
struct SiteGain {
  std::string suite;
  bool across_nodes = false;  // the runs that are scored; otherwise they are its other runs on one node
  std::size_t runs = 0;
  double before = 0;  // mean time errors
  double after_one = 0;
  double after_few = 0;  // `kFewRuns`, or as many as there are
  double in_range = 0;   // after one and after a few, with a narrowing that has not seen the source
};

struct SiteGains {
  std::vector<SiteGain> suites;
  double own_run = 0;  // the size of `Term::OwnRun` that they support
};

SiteGains gains_at_new_sites(const ScratchFit& fit, std::span<const Outcome> unseen,
                             const SuiteWeights& weights);

}  // namespace rankcast
