// Whether one job fits, how long a step takes, and where time and memory go.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/job.h"
#include "reports/estimate/report.h"

namespace rankcast::api {

struct EstimateRequest {
  JobRequest job;
  EstimateOptions options;
  EstimateSections sections;
  bool has_outlook = true;  // advice takes many simulations, so a caller that shows none may do without
  bool advises = false;     // on speed, for a job that fits
};

EstimateReport estimate(const EstimateRequest& request, const Context& context);

/// What a line of a batch gives: an estimate, or else why it is refused.
struct BatchAnswer {
  Place place;
  std::optional<Estimate> estimate;
  std::string refusal;
};

/// Answers the job on each line of `file` as it arrives, with the request's overrides and options. Whenever
/// no line is waiting, it asks whether to go on.
void estimate_batch(const std::string& file, const EstimateRequest& request, const Context& context,
                    const std::function<void(const BatchAnswer&)>& take,
                    const std::function<bool()>& goes_on);

/// A middle stage on the way to the estimate, as text.
std::string dump(const JobRequest& request, Dump stage, const Context& context);

// These two record a step of the report's job, which an estimate does not. Neither reads a file.
std::string page_of(const EstimateReport& report, const Context& context);
std::string trace_of(const EstimateReport& report, Detail detail);

}  // namespace rankcast::api
