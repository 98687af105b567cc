// From measurements to a calibration.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "calibrate/benchmark_fit.h"
#include "calibrate/cross_validate.h"

namespace rankcast {

struct Measurements {
  std::vector<KernelTime> kernels;
  std::vector<CollectiveTime> collectives;
  std::vector<MeasuredRun> runs;
};

/// How a fit from scratch does on runs that it has not seen.
struct LeftOut {
  Validation sources;
  Validation suites;
  std::vector<SiteGain> sites;
};

/// Its scores point into the measurements.
struct CalibrationResult {
  std::shared_ptr<const Calibration> calibration;
  std::vector<Change> changes;
  std::vector<BenchmarkFit> benchmarks;
  std::optional<Validation> before;  // of the runs, if there are any; not from scratch
  std::optional<Validation> after;
  std::optional<LeftOut> left_out;  // from scratch, with runs of several sources
  std::vector<std::string> warnings;
};

/// From scratch, the parameters of each kind of measurement that is given start from the presets and
/// profiles; the others keep their shipped values.
CalibrationResult calibrate(const Measurements& measurements, const FitSettings& settings);

/// Refuses a result that is not worth a file, and says what the measurements lack.
void require_findings(const CalibrationResult& result, const Measurements& measurements);
/// The comment that opens that file.
std::string calibration_title(const Measurements& measurements, const FitSettings& settings);

/// What a fit on `evidence` starts from.
Calibration starting_point(const FitSettings& settings, std::span<const Evidence> evidence);

std::shared_ptr<const Calibration> with_changes(Calibration calibration, std::span<const Change> changes);

Runs addresses_of(std::span<const MeasuredRun> runs);

}  // namespace rankcast
