// A training log as a measured run.
#pragma once

#include <string>
#include <vector>

#include "job/job.h"
#include "plan/validate/measured_run.h"
#include "runs/monitor/watch.h"

namespace rankcast {

/// Holds the job with every default filled in and without its calibration. Warns where the log is of another
/// batch size or sequence length.
MeasuredRun logged_run(const WatchResult& log, const Job& job, std::vector<std::string>& warnings);

}  // namespace rankcast
