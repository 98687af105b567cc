// Which value of a run stands against which golden value, by the rules of each layout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runs/golden/golden_values.h"
#include "runs/golden/run_history.h"

namespace rankcast {

struct ValuePair {
  std::optional<std::int64_t> step;  // none for a mean or a median of step times
  double value = 0;                  // either may be kNotLogged
  double golden = 0;
  bool relative_to_run =
      false;  // whether a margin is a fraction of `value`, as for the list layout's step time

  /// Signed, as a fraction of the golden value. Infinite where only one side is finite.
  [[nodiscard]] double deviation() const;
  [[nodiscard]] bool within(double margin) const;
};

struct StepPairing {
  std::vector<ValuePair> pairs;
  std::int64_t misses_allowed = 0;  // by the approximate check
  std::string summary;              // "mean of the last 34 of 50 steps", where one pair stands for many
};

/// `metric` must be in both `golden` and `run`.
StepPairing pair_values(const RunHistory& run, const GoldenValues& golden, std::string_view metric);

/// "ends at step 22 of 25", if the metric ends before its golden values do.
std::optional<std::string> shortfall(const RunHistory& run, const GoldenValues& golden,
                                     std::string_view metric);

}  // namespace rankcast
