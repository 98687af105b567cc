// The files that calibrate takes, told apart by what they hold.
#pragma once

#include "cli/command.h"
#include "plan/calibrate/calibrate.h"

namespace rankcast::cli {

/// Prints the readers' warnings.
Measurements read_measurements(const Arguments& arguments);

}  // namespace rankcast::cli
