// The second half of an estimate, for callers that share one workload between many jobs.
#pragma once

#include "sim/estimate.h"
#include "sim/walk/script.h"

namespace rankcast {

/// The workload must have been prepared with the traits of this schedule.
Estimate simulate(Job job, const Workload& workload, Schedule schedule, const EstimateOptions& options = {});

}  // namespace rankcast
