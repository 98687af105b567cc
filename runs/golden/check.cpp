// Judges each metric, then the run as a whole.
#include "runs/golden/check.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace rankcast {
namespace {

using Names = std::vector<std::string>;

bool contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

Names with_loss(Names names) {
  if (!contains(names, kLossMetric)) names.emplace(names.begin(), kLossMetric);
  return names;
}

Agreement count_misses(const StepPairing& pairing, std::optional<double> margin) {
  Agreement outcome{.misses_allowed = margin ? pairing.misses_allowed : 0};
  for (const ValuePair& pair : pairing.pairs) {
    const bool matches = margin ? pair.within(*margin) : pair.value == pair.golden;
    if (!matches && outcome.misses++ == 0) outcome.first_miss = pair;
  }
  outcome.passed = !pairing.pairs.empty() && outcome.misses <= outcome.misses_allowed;
  return outcome;
}

std::string describe(const ValuePair& pair, std::string_view summary) {
  const std::string where =
      pair.step ? fmt::format("at step {} it", *pair.step) : fmt::format("the {}", summary);
  if (pair.value == kNotLogged)
    return fmt::format("{} has no finite value, against {:.12g}", where, pair.golden);
  if (pair.golden == kNotLogged)
    return fmt::format("{} is {:.12g}, but has no golden value", where, pair.value);
  const int digits = pair.step ? 15 : 5;
  const std::string deviation = format_deviation(pair);
  return fmt::format("{} is {:.{}g}, not {:.{}g}{}", where, pair.value, digits, pair.golden, digits,
                     deviation.empty() ? "" : " (" + deviation + ")");
}

/// `margin` is that of the check which `outcome` is of; none for the exact one.
std::string describe(const MetricCheck& metric, const Agreement& outcome, std::optional<double> margin) {
  if (!outcome.first_miss) return "";
  const std::string first = describe(*outcome.first_miss, metric.summary);
  const std::string limit = margin ? fmt::format(" by more than {:g}%", 100 * *margin) : "";
  if (!metric.summary.empty()) {
    return fmt::format("{}: off{}{}", first, limit,
                       outcome.first_miss->relative_to_run ? " of the measured time" : "");
  }
  return fmt::format("{}; {} of {} values {}{}{}", first, outcome.misses, metric.compared,
                     outcome.misses == 1 ? "differs" : "differ", limit,
                     outcome.misses_allowed > 0 ? fmt::format(" ({} allowed)", outcome.misses_allowed) : "");
}

/// Why a metric cannot be compared at all; empty if it can.
std::string absence_of(const std::string& name, const RunHistory& run, const GoldenValues& golden) {
  if (const Names names = golden.names(); !contains(names, name)) {
    const std::vector<std::string_view> known(names.begin(), names.end());
    return "not in the golden file; " + suggestion(name, known);
  }
  if (run.scalars.find(name) != nullptr) return "";
  return run.from_text_log ? "not in this text log; check the event files, or choose metrics with --metric"
                           : "not logged by the run";
}

MetricCheck check_metric(const std::string& name, const RunHistory& run, const GoldenValues& golden,
                         const CheckSettings& settings) {
  const Tolerance tolerance = tolerance_of(name, golden.layout, settings.margins);
  MetricCheck metric{.name = name, .margin = tolerance.margin, .failure = absence_of(name, run, golden)};
  const StepPairing pairing = metric.failure.empty() ? pair_values(run, golden, name) : StepPairing{};
  if (tolerance.exact) metric.exact = count_misses(pairing, std::nullopt);
  if (tolerance.margin) metric.approximate = count_misses(pairing, tolerance.margin);
  metric.compared = std::ssize(pairing.pairs);
  metric.summary = pairing.summary;
  if (pairing.pairs.empty()) {
    if (metric.failure.empty())
      metric.failure = "no golden value can be compared: the run or the file is too short";
    return metric;
  }
  metric.widest =
      std::ranges::max(pairing.pairs, {}, [](const ValuePair& pair) { return std::abs(pair.deviation()); });

  if (metric.exact && (settings.exact || !metric.approximate)) {
    if (!metric.exact->passed) metric.failure = describe(metric, *metric.exact, std::nullopt);
  } else if (metric.approximate && !metric.approximate->passed) {
    metric.failure = describe(metric, *metric.approximate, metric.margin);
  }
  return metric;
}

/// Those that the user named, or else those of the golden file that have a threshold.
Names metrics_to_check(const GoldenValues& golden, const CheckSettings& settings, Names& warnings) {
  const Names present = golden.names();
  Names chosen;
  for (const std::string& name : settings.metrics.empty() ? present : settings.metrics) {
    const Tolerance tolerance = tolerance_of(name, golden.layout, settings.margins);
    if (tolerance.exact || tolerance.margin || !contains(present, name)) {
      if (!contains(chosen, name)) chosen.push_back(name);
      continue;
    }
    const std::string remedy =
        fmt::format("{0} has no threshold; give one with --margin \"{0}=5%\"", excerpt(name));
    if (!settings.metrics.empty() || (chosen.empty() && name == present.back())) fail({}, "{}", remedy);
    warnings.push_back(remedy + " to have it checked");
  }
  return chosen;
}

/// One sentence for all the metrics that end alike.
void add_shortfalls(const RunHistory& run, const GoldenValues& golden, const Names& metrics, Names& faults) {
  std::map<std::string, Names> by_ending;
  for (const std::string& name : metrics) {
    if (const auto ending = shortfall(run, golden, name)) by_ending[*ending].push_back(excerpt(name));
  }
  for (const auto& [ending, names] : by_ending) {
    faults.push_back(fmt::format("the run is short: its record of {} {}", listed(names, "and"), ending));
  }
}

/// Early in training 5% of the loss is as much as the loss moves at all, and another model would pass.
void warn_of_wide_margin(const MetricCheck& loss, const GoldenValues& golden, Names& warnings) {
  if (!loss.passed() || !loss.margin || !loss.exact || loss.exact->passed) return;
  double lowest = kNotLogged;
  double highest = 0;
  for (const GoldenSample& sample : golden.find(loss.name)->samples) {
    if (!std::isfinite(sample.value)) continue;
    lowest = std::min(lowest, sample.value);
    highest = std::max(highest, sample.value);
  }
  const double slack = *loss.margin * highest;
  if (highest < lowest || 2 * slack < highest - lowest) return;
  warnings.push_back(fmt::format(
      "the margin of {} is {:.2f} either way, and its golden values span only {:.2f}, so another model "
      "could pass; use --exact or a smaller --margin",
      loss.name, slack, highest - lowest));
}

/// What does not fail the run, but its owner should know.
void add_warnings(const RunHistory& run, const GoldenValues& golden, const Names& watched, RunCheck& check) {
  for (const MetricCheck& metric : check.metrics) {
    if (metric.name == kLossMetric) warn_of_wide_margin(metric, golden, check.warnings);
    if (check.faults.empty() && metric.passed() && metric.approximate && metric.approximate->misses > 0) {
      check.warnings.push_back(
          fmt::format("{}: {}", excerpt(metric.name), describe(metric, *metric.approximate, metric.margin)));
    }
  }
  for (const EventFile& file : run.scalars.files) {
    if (file.end == FileEnd::Truncated) check.warnings.push_back(file.damage());
  }
  for (const std::string_view tag : run.scalars.tags()) {
    if (contains(watched, tag) || tag.ends_with(kBySamplesSuffix)) continue;
    if (const auto fault = run.non_finite(tag)) check.warnings.push_back(*fault);
  }
  if (!run.steps_without_loss.empty()) {
    check.warnings.push_back(fmt::format("the log prints no loss for {} of its steps, which are not compared",
                                         format_count(std::ssize(run.steps_without_loss))));
  }
}

}  // namespace

bool RunCheck::passed() const { return faults.empty() && std::ranges::all_of(metrics, &MetricCheck::passed); }

RunCheck check_run(const RunHistory& run, const GoldenValues& golden, const CheckSettings& settings) {
  require_targets(settings.margins, golden);
  RunCheck check{.layout = golden.layout};
  const Names metrics = metrics_to_check(golden, settings, check.warnings);
  for (const std::string& name : metrics) check.metrics.push_back(check_metric(name, run, golden, settings));

  const Names watched = with_loss(metrics);
  check.faults = damage_to(run, watched);
  add_shortfalls(run, golden, watched, check.faults);
  add_warnings(run, golden, watched, check);
  return check;
}

Names damage_to(const RunHistory& run, const Names& metrics) {
  Names faults;
  for (const EventFile& file : run.scalars.files) {
    if (file.corrupt()) faults.push_back(file.damage());
  }
  for (const std::string& name : with_loss(metrics)) {
    if (const auto fault = run.non_finite(name)) faults.push_back(*fault);
  }
  return faults;
}

std::string format_deviation(const ValuePair& pair) {
  const double percent = 100 * pair.deviation();
  if (!std::isfinite(percent)) return "";
  if (percent == 0) return "0%";
  return std::abs(percent) < 0.01 ? fmt::format("{:+.1g}%", percent) : fmt::format("{:+.2f}%", percent);
}

}  // namespace rankcast
