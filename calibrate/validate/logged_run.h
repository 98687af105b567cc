// A training log as a measured run, and beside its estimate.
#pragma once

#include <string>
#include <vector>

#include "calibrate/validate/measured_run.h"
#include "job/job.h"
#include "runs/monitor/watch.h"

namespace rankcast {

struct Estimate;

/// Where a measured step time lies against the estimate's likely range.
enum class Speed : std::uint8_t { Faster, AsPredicted, Slower };

constexpr auto names_of(Speed /*tag*/) {
  using enum Speed;
  return std::to_array<Named<Speed>>({{"faster", Faster}, {"as_predicted", AsPredicted}, {"slower", Slower}});
}

Speed speed_of(Seconds step_time, const Estimate& estimate);

/// What the log's timers blame for a step that takes `gap` longer than predicted.
enum class GapCause : std::uint8_t { Checkpoints, DataLoader, NotDataLoader, Unknown };

GapCause cause_of_gap(Seconds gap, const RunStatus& status);

/// Predicted over measured, less one; nothing where the log did not tell.
template <class Amount>
std::optional<double> prediction_error(Amount predicted, std::optional<Amount> measured) {
  return measured && *measured > Amount{} ? std::optional((predicted / *measured) - 1) : std::nullopt;
}

/// Holds the job with every default filled in and without its calibration. Warns where the log is of another
/// batch size or sequence length.
MeasuredRun logged_run(const WatchResult& log, const Job& job, std::vector<std::string>& warnings);

}  // namespace rankcast
