// Measured runs on the command line: what validate, calibrate and watch share.
#pragma once

#include <span>

#include "cli/command.h"
#include "plan/validate/scores.h"

namespace rankcast::cli {

Option weight_option();
Option per_run_option();

/// --job, and the few flags that complete a job or a cluster.
std::vector<Option> log_job_options();

/// The job of a training log: that of --job, or else the one in the log's own dump of arguments. Nothing
/// where the command line has none of `log_job_options`.
std::optional<Job> job_of_log(const Arguments& arguments, const std::string& log);

/// Each suite that --weight names must be one of the runs'.
SuiteWeights suite_weights(const Arguments& arguments, std::span<const MeasuredRun> runs);

/// Says why the first few refused jobs were refused.
void warn_of_refusals(const Validation& validation);

}  // namespace rankcast::cli
