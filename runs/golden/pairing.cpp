// Pairs values as test_ci_pipeline.py (list) and common.py (map) of Megatron's functional tests do.
#include "runs/golden/pairing.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace rankcast {
namespace {

StepPairing pair_by_position(const RunHistory& run, const GoldenMetric& metric) {
  const std::vector<std::int64_t> steps = run.steps_of(metric.name);
  StepPairing pairing;
  for (const GoldenSample& sample : metric.samples) {
    if (sample.at >= std::ssize(steps)) break;
    const std::int64_t step = steps[sample.at];
    if (const auto value = run.value_at(metric.name, step, sample.value))
      pairing.pairs.push_back({step, *value, sample.value});
  }
  return pairing;
}

StepPairing pair_by_step(const RunHistory& run, const GoldenMetric& metric) {
  StepPairing pairing;
  for (const GoldenSample& sample : metric.samples) {
    if (run.hides(metric.name, sample.at)) continue;
    const std::optional<double> value = run.value_at(metric.name, sample.at, sample.value);
    pairing.pairs.push_back({sample.at, value.value_or(kNotLogged), sample.value});
  }
  const std::int64_t count = std::ssize(pairing.pairs);
  pairing.misses_allowed = count > 1 ? std::clamp<std::int64_t>(count / 100, 1, 50) : 0;
  return pairing;
}

/// Files of 2024 keep the list layout but may sample iteration-time like any metric, and give no mean.
std::optional<double> golden_mean_time(const GoldenValues& golden) {
  if (golden.mean_step_time) return golden.mean_step_time->value;
  std::vector<double> times;
  for (const GoldenSample& sample : golden.find(kTimeMetric)->samples) times.push_back(sample.value);
  return times.empty() ? std::nullopt : std::optional(mean_after_warm_up(times));
}

StepPairing pair_mean_times(const Series& times, const GoldenValues& golden) {
  const std::optional<double> mean = golden_mean_time(golden);
  if (!mean) return {};
  return {.pairs = {{.value = mean_after_warm_up(times), .golden = *mean, .relative_to_run = true}},
          .summary = fmt::format("mean of the last {} steps", times.size() - (times.size() / 3))};
}

/// The golden samples that lie past warm-up: those of a fixed window, or else the first four after its start.
std::vector<GoldenSample> steady_samples(std::vector<GoldenSample> samples) {
  std::erase_if(samples, [](const GoldenSample& sample) { return !std::isfinite(sample.value); });
  if (samples.empty()) return samples;
  const bool short_run = samples.back().at <= 25;
  const std::int64_t first = short_run ? 5 : 30;
  const std::int64_t last = short_run ? 20 : 45;
  std::erase_if(samples, [first](const GoldenSample& sample) { return sample.at < first; });
  const auto in_window = std::ranges::upper_bound(samples, last, {}, &GoldenSample::at) - samples.begin();
  samples.resize(in_window > 0 ? in_window : std::min<std::ptrdiff_t>(4, std::ssize(samples)));
  return samples;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

StepPairing pair_median_times(const RunHistory& run, const GoldenMetric& metric) {
  const std::vector<GoldenSample> samples = steady_samples(metric.samples);
  if (samples.empty()) return {};
  std::vector<double> measured;
  std::vector<double> expected;
  for (const GoldenSample& sample : samples) {
    const double time = run.value_at(metric.name, sample.at).value_or(kNotLogged);
    measured.push_back(std::isfinite(time) ? time : kNotLogged);
    expected.push_back(sample.value);
  }
  return {.pairs = {{.value = median(measured), .golden = median(expected)}},
          .summary = fmt::format("median of steps {} to {}", samples.front().at, samples.back().at)};
}

std::optional<std::string> shortfall_by_position(const std::vector<std::int64_t>& steps,
                                                 const GoldenMetric& metric) {
  // end_step is how many values the golden run had. Of zero counts it depends on the steps that fp16 skipped.
  const std::int64_t needed = metric.name == kZerosMetric ? metric.samples.back().at + 1 : metric.end_step;
  if (std::ssize(steps) >= needed) return std::nullopt;
  return fmt::format("ends at step {}, with {} of the {} values that the golden file covers", steps.back(),
                     format_count(std::ssize(steps)), format_count(needed));
}

std::optional<std::string> shortfall_by_step(std::int64_t reached, const GoldenMetric& metric) {
  std::int64_t last = reached;
  for (const GoldenSample& sample : metric.samples) {
    if (std::isfinite(sample.value)) last = sample.at;
  }
  if (reached >= last) return std::nullopt;
  return fmt::format("ends at step {} of {}", reached, last);
}

}  // namespace

double ValuePair::deviation() const {
  if (value == golden) return 0;
  if (!std::isfinite(value) || !std::isfinite(golden)) return kNotLogged;
  return (value - golden) / std::abs(golden);
}

bool ValuePair::within(double margin) const {
  constexpr double kSmallestTolerance = 1e-12;  // pytest.approx's
  if (!std::isfinite(value) || !std::isfinite(golden)) return value == golden;
  const double tolerance = margin * std::abs(relative_to_run ? value : golden);
  return std::abs(value - golden) <= std::max(tolerance, kSmallestTolerance);
}

StepPairing pair_values(const RunHistory& run, const GoldenValues& golden, std::string_view metric) {
  const bool list = golden.layout == GoldenLayout::List;
  if (metric != kTimeMetric) return (list ? pair_by_position : pair_by_step)(run, *golden.find(metric));
  return list ? pair_mean_times(*run.scalars.find(metric), golden)
              : pair_median_times(run, *golden.find(metric));
}

std::optional<std::string> shortfall(const RunHistory& run, const GoldenValues& golden,
                                     std::string_view metric) {
  const GoldenMetric* expected = golden.find(metric);
  const std::vector<std::int64_t> steps = run.steps_of(metric);
  if (expected == nullptr || expected->samples.empty() || steps.empty()) return std::nullopt;
  return golden.layout == GoldenLayout::List ? shortfall_by_position(steps, *expected)
                                             : shortfall_by_step(steps.back(), *expected);
}

}  // namespace rankcast
