// What follows from an estimate: advice, the limit of expert imbalance, and the whole run.
#pragma once

#include <optional>
#include <vector>

#include "plan/advice/advice.h"
#include "plan/whole_run.h"

namespace rankcast {

struct Outlook {
  bool sought_advice = false;
  std::vector<Advice> advice;
  std::optional<double> imbalance_limit;
  std::optional<std::int64_t> length_limit;
  WholeRun run;
};

/// A job whose verdict is not `fits` always gets advice; another only with `advises`.
Outlook outlook_of(const JobDocument& job, const Estimate& estimate, bool advises,
                   const StateTest& tool_states = {});

}  // namespace rankcast
