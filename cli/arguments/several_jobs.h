// Several jobs on one command line, for compare and plan.
#pragma once

#include <vector>

#include "cli/command.h"
#include "plan/compare.h"

namespace rankcast::cli {

/// A job for each operand, or one from the flags alone. `frees_defaults` is that of `stated_job`.
std::vector<NamedJob> named_jobs(const Arguments& arguments, bool frees_defaults = false);

/// "1,2,[a,b]" as three values, each at the place of the whole.
std::vector<Node> comma_separated(const Node& typed);

/// The values that "1,2,4" gives a key.
Variation variation_of(const std::string& key, const Node& typed);

}  // namespace rankcast::cli
