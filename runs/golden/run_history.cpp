// Looks up a run's values as Megatron's tests do.
#include "runs/golden/run_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/text.h"
#include "runs/golden/golden_values.h"

namespace rankcast {

std::optional<double> RunHistory::value_at(std::string_view metric, std::int64_t step,
                                           std::optional<double> expected) const {
  constexpr double kHalfOfLastDecimal = 0.5e-5 + 1e-12;
  const Series* series = scalars.find(metric);
  if (series == nullptr) return std::nullopt;
  const auto point = std::ranges::lower_bound(*series, step, {}, &ScalarPoint::step);
  if (point == series->end() || point->step != step) return std::nullopt;
  if (from_text_log && expected && std::abs(point->value - *expected) <= kHalfOfLastDecimal) return expected;
  return round_to_five_decimals(point->value);
}

std::vector<std::int64_t> RunHistory::steps_of(std::string_view metric) const {
  std::vector<std::int64_t> steps;
  if (const Series* series = scalars.find(metric)) {
    for (const ScalarPoint& point : *series) steps.push_back(point.step);
  }
  if (metric == kLossMetric) {
    const auto hidden = steps.insert(steps.end(), steps_without_loss.begin(), steps_without_loss.end());
    std::ranges::inplace_merge(steps, hidden);
  }
  return steps;
}

bool RunHistory::hides(std::string_view metric, std::int64_t step) const {
  return metric == kLossMetric && steps_without_loss.contains(step);
}

std::optional<std::string> RunHistory::non_finite(std::string_view metric) const {
  const Series* series = scalars.find(metric);
  if (series == nullptr) return std::nullopt;
  const auto broken = [](const ScalarPoint& point) { return !std::isfinite(point.value); };
  const auto first = std::ranges::find_if(*series, broken);
  if (first == series->end()) return std::nullopt;
  return fmt::format("{} is {} at step {}, and not finite at {} of {} steps", excerpt(metric),
                     std::isnan(first->value) ? "NaN" : "infinite", first->step,
                     format_count(std::ranges::count_if(*series, broken)), format_count(std::ssize(*series)));
}

double round_to_five_decimals(double value) {
  std::array<char, std::numeric_limits<double>::max_exponent10 + 10> text{};
  const auto printed =
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed, 5);
  std::from_chars(text.data(), printed.ptr, value);
  return value;
}

double mean_after_warm_up(std::span<const double> times) {
  const std::span<const double> steady = times.subspan(times.size() / 3);
  return std::accumulate(steady.begin(), steady.end(), 0.0) / real(steady.size());
}

double mean_after_warm_up(const Series& times) {
  std::vector<double> rounded;
  rounded.reserve(times.size());
  for (const ScalarPoint& point : times) rounded.push_back(round_to_five_decimals(point.value));
  return mean_after_warm_up(rounded);
}

}  // namespace rankcast
