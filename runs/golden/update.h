// Golden values taken from a run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runs/golden/golden_values.h"
#include "runs/golden/run_history.h"

namespace rankcast {

/// What is left out follows the earlier file, or without one Megatron's defaults.
struct UpdateSettings {
  std::optional<GoldenLayout> layout;
  std::optional<std::int64_t> step_interval;
  std::vector<std::string> metrics;  // if any are named, the earlier file's others stay as they are
};

struct GoldenUpdate {
  GoldenValues golden;
  std::vector<std::string> warnings;
};

/// Refuses a run that is corrupt or not finite, or that lacks one of the metrics.
GoldenUpdate update_golden_values(const RunHistory& run, const std::optional<GoldenValues>& earlier,
                                  const UpdateSettings& settings = {});

}  // namespace rankcast
