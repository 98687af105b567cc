// The table of thresholds, and users' margins laid over it.
#include "runs/golden/tolerance.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "base/values.h"

namespace rankcast {
namespace {

constexpr Tolerance kLoss{.exact = true, .margin = 0.05};
constexpr Tolerance kMemory{.margin = 0.05};

constexpr auto kKnownMetrics = std::to_array<KnownMetric>({
    {kLossMetric, "loss", kLoss, kLoss},
    {"total loss", "loss", kLoss, kLoss},
    {"mtp_1 loss", "loss", kLoss, kLoss},
    {"mtp_2 loss", "loss", kLoss, kLoss},
    {kZerosMetric, "zeros", {.exact = true}, {.exact = true, .margin = 0.20}},
    {"mem-allocated-bytes", "memory", kMemory, kMemory},
    {"mem-max-allocated-bytes", "memory", kMemory, kMemory},
    {kTimeMetric, "time", {.margin = 0.10}, {.margin = 0.05}},
});

}  // namespace

std::span<const KnownMetric> known_metrics() { return kKnownMetrics; }

Margin as_margin(const Node& node) {
  const std::string_view text = as_text(node);
  const std::size_t sign = text.rfind('=');
  const std::string_view amount = sign == std::string_view::npos ? "" : trim(text.substr(sign + 1));
  const bool percent = amount.ends_with('%');
  const std::optional<double> number = percent ? parse_percentage(amount) : parse_number(amount);
  if (!number || !std::isfinite(*number) || *number < 0) {
    fail(node.place(), "\"{}\" is not a margin; use NAME=FRACTION, such as loss=0.02 or time=15%",
         excerpt(text));
  }
  if (!percent && *number > 1) {
    fail(node.place(), "the margin in \"{}\" is above 100%; write {}% for a percentage", excerpt(text),
         *number);
  }
  return {std::string(trim(text.substr(0, sign))), *number, node.place()};
}

Tolerance tolerance_of(std::string_view metric, GoldenLayout layout, std::span<const Margin> margins) {
  Tolerance tolerance;
  const auto apply = [&](std::string_view target) {
    for (const Margin& margin : margins) {
      if (margin.target == target) tolerance.margin = margin.fraction;
    }
  };
  if (const auto* known = std::ranges::find(kKnownMetrics, metric, &KnownMetric::name);
      known != kKnownMetrics.end()) {
    tolerance = layout == GoldenLayout::List ? known->in_list : known->in_map;
    apply(known->kind);
  }
  apply(metric);
  return tolerance;
}

void require_targets(std::span<const Margin> margins, const GoldenValues& golden) {
  const std::vector<std::string> names = golden.names();
  std::vector<std::string_view> targets;
  for (const KnownMetric& known : kKnownMetrics) {
    if (targets.empty() || targets.back() != known.kind) targets.push_back(known.kind);
  }
  targets.insert(targets.end(), names.begin(), names.end());
  for (const Margin& margin : margins) {
    if (std::ranges::find(targets, margin.target) == targets.end()) {
      fail(margin.place, "\"{}\" is neither a kind of metric nor one of the golden file; {}",
           excerpt(margin.target), suggestion(margin.target, targets));
    }
  }
}

}  // namespace rankcast
