// Fits the sizes of the error terms to runs that were predicted without being seen.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "calibrate/validate/scores.h"
#include "job/calibration/error_terms.h"

namespace rankcast {

/// The range then holds 80% of the step times, and one peak in ten lies above the margin. Only the outcomes
/// of the suites that `counts` are used. A term that few runs meet stays near its unfitted size.
ErrorSizes fit_error_sizes(std::span<const Outcome> left_out, const SuiteWeights& weights,
                           const std::function<bool(std::string_view suite)>& counts);

struct Weighed {
  double value = 0;
  double weight = 0;  // in suites
};

/// The least size of `Term::OwnRun` at which a run lies in its range. It was predicted with `sizes`, under a
/// calibration on other runs of its site.
double own_run_size_needed(const Outcome& outcome, const ErrorSizes& sizes);
/// The size that is enough for 80% of them.
double fit_own_run_size(std::vector<Weighed> needed);

/// Gives a prediction the range and the verdict that it has with these sizes.
void restate(Prediction& prediction, const ErrorSizes& sizes);

}  // namespace rankcast
