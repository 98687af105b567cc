// The verdict on a run against golden values: Megatron's thresholds, on a run that must be whole and finite.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runs/golden/pairing.h"
#include "runs/golden/tolerance.h"

namespace rankcast {

struct CheckSettings {
  bool exact = false;                // hold each metric to its strictest check, not its loosest
  std::vector<std::string> metrics;  // none: all of the golden file
  std::vector<Margin> margins;
};

/// The outcome of an exact or an approximate check.
struct Agreement {
  bool passed = false;
  std::int64_t misses = 0;
  std::int64_t misses_allowed = 0;
  std::optional<ValuePair> first_miss;
};

struct MetricCheck {
  std::string name;
  std::optional<Agreement> exact;  // each where the layout defines it
  std::optional<Agreement> approximate;
  std::optional<double> margin;
  std::int64_t compared = 0;
  std::string summary;              // see `StepPairing`
  std::optional<ValuePair> widest;  // the pair that deviates most
  std::string failure;              // at which step and by how much; empty if the metric passes

  [[nodiscard]] bool passed() const { return failure.empty(); }
};

struct RunCheck {
  GoldenLayout layout = GoldenLayout::Map;
  std::vector<MetricCheck> metrics;
  std::vector<std::string> faults;  // of the run itself: corrupt, short or not finite
  std::vector<std::string> warnings;

  [[nodiscard]] bool passed() const;
};

RunCheck check_run(const RunHistory& run, const GoldenValues& golden, const CheckSettings& settings = {});

/// Why no verdict or golden value should rest on the run: a corrupt file, or a value that is not finite in
/// the loss or in one of `metrics`.
std::vector<std::string> damage_to(const RunHistory& run, const std::vector<std::string>& metrics);

/// "+6.00%", or nothing where a side has no value.
std::string format_deviation(const ValuePair& pair);

}  // namespace rankcast
