// Estimates against measured runs, and fits to measurements.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/job.h"
#include "calibrate/calibrate.h"
#include "reports/table.h"

namespace rankcast::api {

struct ValidationRequest {
  std::vector<std::string> files;  // of measured runs; none for the published ones that are built in
  SuiteWeights weights;
  Node calibration;  // a path or a map, which every run is estimated with; null for each run's own
  bool per_run = false;
};

struct ValidationReport {
  std::unique_ptr<const std::vector<MeasuredRun>> runs;  // the outcomes point to them
  Validation validation;
  bool per_run = false;
};

ValidationReport validate(const ValidationRequest& request, const Context& context);
std::string render(const ValidationReport& report, Format format, bool coloured);
std::string page_of(const ValidationReport& report, const Context& context);

struct CalibrationRequest {
  std::vector<std::string> files;  // of measured runs, training logs, nccl-tests or kernel times
  JobRequest site;                 // the job of the logs, or the cluster of the benchmarks
  FitSettings settings;
  bool per_run = false;
};

struct CalibrationReport {
  std::unique_ptr<const Measurements> measurements;  // the result's scores point to them
  CalibrationResult result;
  std::string file;  // the text that a job's `calibration` may name
};

CalibrationReport calibrate(const CalibrationRequest& request, const Context& context);

// These two score runs that a fit has not seen, and take no benchmarks.
ValidationReport cross_validate(const CalibrationRequest& request, HeldOut held_out, const Context& context);
std::vector<FewRunsGain> gains_from_few_runs(const CalibrationRequest& request, const Context& context);

}  // namespace rankcast::api
