// Fits the parameters that only whole runs determine, on their step times or on their memory.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "calibrate/run_probe.h"
#include "calibrate/unknowns.h"
#include "calibrate/validate/scores.h"

namespace rankcast {

struct FitSettings {
  /// Makes a complete calibration, by GPU family and with a cap on the weight of a suite. Otherwise the fit
  /// adapts the shipped values to the GPUs of a few runs, each of which counts.
  bool from_scratch = false;
  SuiteWeights weights;
  double pull = 1;                              // of the priors
  std::shared_ptr<const Calibration> defaults;  // that are adapted, in place of the shipped values
};

using Runs = std::vector<const MeasuredRun*>;

class RunFit {
 public:
  /// Starts from `base`. Runs that are refused, or do not measure `evidence`, are passed over.
  RunFit(const Runs& runs, Evidence evidence, const std::shared_ptr<const Calibration>& base,
         const FitSettings& settings);

  [[nodiscard]] std::vector<Change> changes() const { return unknowns_.changes(problem_, solution_); }
  /// What the fit gives without some of its runs, to first order.
  [[nodiscard]] std::vector<Change> changes_without(
      const std::function<bool(const MeasuredRun&)>& is_held_out) const;

  RunFit(const RunFit&) = delete;
  RunFit& operator=(const RunFit&) = delete;

 private:
  using Parameters = std::vector<const FittedParameter*>;

  [[nodiscard]] bool adapts_times() const {
    return !settings_.from_scratch && evidence_ == Evidence::RunTime;
  }
  void add_suite(const Runs& runs, RunFigure figure, const std::shared_ptr<const Calibration>& base);
  /// `felt` are the parameters that bore on an earlier run of the suite, and are not tried again.
  void add_sample(RunSample sample, double weight, const JobSpec& spec, Parameters& felt);
  [[nodiscard]] std::vector<ParameterValue> values_at(std::size_t sample,
                                                      std::span<const double> point) const;
  [[nodiscard]] Probe probe(std::size_t sample) const;

  Evidence evidence_;
  FitSettings settings_;
  Effort effort_;
  Unknowns unknowns_;
  std::vector<RunSample> samples_;           // beside the observations
  std::vector<std::vector<double>> starts_;  // of each sample: its job's values, beside its unknowns
  Problem problem_;
  Solution solution_;
};

}  // namespace rankcast
