// What each command does: it states a request of api/, and prints or writes the answer.
#pragma once

#include <vector>

#include "cli/command.h"

namespace rankcast::cli {

using Run = Status(const Arguments& arguments);

Run run_estimate, run_plan, run_compare, run_import, run_export, run_validate, run_calibrate, run_watch,
    run_scalars, run_check, run_shards, run_list, run_schema, run_completion, run_manual;

std::vector<Option> completion_options();

}  // namespace rankcast::cli
