// Samples a run as Megatron's get_test_results_from_tensorboard_logs.py does.
#include "runs/golden/update.h"

#include <algorithm>

#include "base/text.h"
#include "runs/golden/check.h"

namespace rankcast {
namespace {

constexpr std::int64_t kDefaultStepInterval = 5;

GoldenMetric sample_by_position(const RunHistory& run, const std::string& name, std::int64_t interval) {
  const std::vector<std::int64_t> steps = run.steps_of(name);
  GoldenMetric metric{.name = name, .end_step = std::ssize(steps), .step_interval = interval};
  for (std::int64_t position = 0; position < metric.end_step; position += interval) {
    const auto value = run.value_at(name, steps[position]);
    if (!value) {
      fail({}, "the log prints no {} at step {}, which the list layout needs; update from the event files",
           name, steps[position]);
    }
    metric.samples.push_back({position, *value});
  }
  return metric;
}

GoldenMetric sample_by_step(const RunHistory& run, const std::string& name, std::int64_t interval) {
  GoldenMetric metric{.name = name, .step_interval = interval};
  for (const ScalarPoint& point : *run.scalars.find(name)) {
    if (point.step == 1 || (point.step > 1 && point.step % interval == 0)) {
      metric.samples.push_back({point.step, round_to_five_decimals(point.value)});
    }
  }
  if (metric.samples.empty()) {
    fail({}, "{} is logged neither at step 1 nor at a multiple of {}; use --step-interval 1, or a longer run",
         excerpt(name), interval);
  }
  metric.start_step = metric.samples.front().at;
  metric.end_step = metric.samples.back().at;
  return metric;
}

std::vector<std::string> metrics_to_record(const RunHistory& run, const std::optional<GoldenValues>& earlier,
                                           const UpdateSettings& settings) {
  if (!settings.metrics.empty()) return settings.metrics;
  if (earlier) return earlier->names();
  std::vector<std::string> names;
  for (const KnownMetric& known : known_metrics()) {
    if (run.scalars.find(known.name) != nullptr) names.emplace_back(known.name);
  }
  if (names.empty())
    fail({}, "the run logs none of Megatron's metrics, such as lm loss; name its own with --metric");
  return names;
}

void record(const RunHistory& run, const std::string& name, std::int64_t interval, GoldenValues& golden) {
  const Series* series = run.scalars.find(name);
  if (series == nullptr)
    fail({}, "the run does not log {}; choose among its metrics with --metric", excerpt(name));
  const bool list = golden.layout == GoldenLayout::List;
  const auto slot = std::ranges::find(golden.metrics, name, &GoldenMetric::name);
  if (list && name == kTimeMetric && (golden.mean_step_time || slot == golden.metrics.end())) {
    golden.mean_step_time = Seconds{mean_after_warm_up(*series)};
    if (slot == golden.metrics.end()) return;
  }
  GoldenMetric metric = (list ? sample_by_position : sample_by_step)(run, name, interval);
  (slot == golden.metrics.end() ? golden.metrics.emplace_back() : *slot) = std::move(metric);
}

}  // namespace

GoldenUpdate update_golden_values(const RunHistory& run, const std::optional<GoldenValues>& earlier,
                                  const UpdateSettings& settings) {
  const std::vector<std::string> names = metrics_to_record(run, earlier, settings);
  if (const auto faults = damage_to(run, names); !faults.empty()) {
    fail({}, "{}; take golden values from a sound run", faults.front());
  }
  GoldenUpdate update{.golden = earlier.value_or(GoldenValues{})};
  if (settings.layout && *settings.layout != update.golden.layout) {
    if (earlier && !settings.metrics.empty()) {
      fail({}, "a change of layout rewrites every metric; leave out --metric, or write to a new file");
    }
    update.golden = {.layout = *settings.layout};
  }
  for (const std::string& name : names) {
    const GoldenMetric* before = earlier ? earlier->find(name) : nullptr;
    const std::int64_t interval = before != nullptr ? before->step_interval : kDefaultStepInterval;
    record(run, name, settings.step_interval.value_or(interval), update.golden);
    if (const auto ending = earlier ? shortfall(run, *earlier, name) : std::nullopt) {
      update.warnings.push_back(
          fmt::format("the run is shorter than the one it replaces: {} {}", excerpt(name), *ending));
    }
  }
  const bool timed = std::ranges::find(names, kTimeMetric) != names.end();
  if (timed && pair_values(run, update.golden, kTimeMetric).pairs.empty()) {
    update.warnings.emplace_back(
        "no step time is past warm-up, so every check of iteration-time will fail; use a longer run");
  }
  return update;
}

}  // namespace rankcast
