// How closely each metric must match. The thresholds are those of Megatron's functional tests.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/node.h"
#include "runs/golden/golden_values.h"

namespace rankcast {

struct Tolerance {
  bool exact = false;            // whether there is an exact check
  std::optional<double> margin;  // of the approximate check, as a fraction
};

struct KnownMetric {
  std::string_view name;
  std::string_view kind;  // by which a user can set the margins of its like
  Tolerance in_list;
  Tolerance in_map;
};

std::span<const KnownMetric> known_metrics();

/// A user's margin, for a metric by its name or for all of a kind: loss, zeros, time or memory.
struct Margin {
  std::string target;
  double fraction = 0;
  Place place;
};

/// "loss=2%" or "lm loss=0.02".
Margin as_margin(const Node& node);

/// A margin given by name beats one given by kind. An unknown metric has no check unless it is given a
/// margin.
Tolerance tolerance_of(std::string_view metric, GoldenLayout layout, std::span<const Margin> margins);

/// Refuses a margin whose target is neither a kind nor a metric of `golden`.
void require_targets(std::span<const Margin> margins, const GoldenValues& golden);

}  // namespace rankcast
