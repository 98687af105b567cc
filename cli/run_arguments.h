// What validate and calibrate share on the command line.
#pragma once

#include <span>

#include "cli/command.h"
#include "plan/validate/scores.h"

namespace rankcast::cli {

Option weight_option();
Option per_run_option();

/// Each suite that --weight names must be one of the runs'.
SuiteWeights suite_weights(const Arguments& arguments, std::span<const MeasuredRun> runs);

/// Says why the first few refused jobs were refused.
void warn_of_refusals(const Validation& validation);

}  // namespace rankcast::cli
