// Runs the fits in order, each on the results of those before it, and says where the data is suspect.
#include "calibrate/calibrate.h"

#include <algorithm>
#include <cmath>

#include "base/json_writer.h"
#include "base/text.h"
#include "calibrate/record_fit.h"
#include "job/calibration/file.h"

namespace rankcast {
namespace {

constexpr double kImplausibleFactor = 3;    // no calibration explains a run that is this far off
constexpr double kImplausibleMemory = 1.5;  // memory is counted, so it is never this far off
constexpr double kContradiction = 1.1;      // between two measurements of one job
constexpr double kNotableIoShare = 0.05;
constexpr double kPoorBenchmarkFit = 0.4;
constexpr std::size_t kFewestTimings = 4;

/// The larger over the smaller.
double factor_between(const MemoryReading& memory) {
  const auto [low, high] = std::minmax(memory.predicted.value, memory.measured.value);
  return static_cast<double>(high) / static_cast<double>(std::max<std::int64_t>(low, 1));
}

/// The runs that a fit can learn from, with a warning for each of the others.
Runs plausible_runs(const Validation& before, std::vector<std::string>& warnings) {
  Runs runs;
  for (const auto& [run, prediction, refusal] : before.outcomes) {
    const std::optional<Seconds> measured =
        run->measured.busy_time(prediction ? prediction->step_time : Seconds{});
    if (!prediction) {
      warnings.push_back(fmt::format("{} is left out: {}", excerpt(run->id), refusal));
    } else if (measured &&
               std::abs(std::log(prediction->step_time / *measured)) > std::log(kImplausibleFactor)) {
      warnings.push_back(
          fmt::format("{} is left out: it took {} a step and {} is predicted, which no calibration explains; "
                      "check the unit, the GPU and the global batch",
                      excerpt(run->id), format_seconds(*measured), format_seconds(prediction->step_time)));
    } else if (const auto& memory = prediction->memory;
               memory && factor_between(*memory) > kImplausibleMemory) {
      warnings.push_back(
          fmt::format("{} is left out: its memory peaked at {} and {} is predicted, which no calibration "
                      "explains; check that its job says what was run",
                      excerpt(run->id), format_bytes(memory->measured), format_bytes(memory->predicted)));
    } else {
      runs.push_back(run);
    }
  }
  return runs;
}

void warn_of_contradictions(const Runs& runs, std::vector<std::string>& warnings) {
  std::map<std::string, std::pair<const MeasuredRun*, Seconds>> firsts;
  for (const MeasuredRun* run : runs) {
    const std::optional<Seconds>& time = run->measured.step_time;
    if (!time || run->measured.io_time > *time * kNotableIoShare) continue;
    const auto& [first, first_time] =
        firsts.try_emplace(JsonWriter().value(run->job).text(), run, *time).first->second;
    if (std::max(*time / first_time, first_time / *time) <= kContradiction) continue;
    warnings.push_back(
        fmt::format("{} and {} contradict each other: the same job took {} and {} a step; remove the one "
                    "that was disturbed",
                    excerpt(first->id), excerpt(run->id), format_seconds(first_time), format_seconds(*time)));
  }
}

/// Names the fitted run that is furthest off in `figure`.
void warn_of_poor_fit(const Runs& runs, std::string_view figure,
                      std::optional<double> (Outcome::*error_of)() const, CalibrationResult& result) {
  const auto size = [&](const Outcome& outcome) {
    return std::ranges::count(runs, outcome.run) > 0 ? std::abs((outcome.*error_of)().value_or(0)) : 0;
  };
  const Outcome& worst = *std::ranges::max_element(result.after->outcomes, {}, size);
  const std::string fault = size(worst) > kPoorFit / 2
                                ? fmt::format("{} is still {:+.0f}% off", excerpt(worst.run->id),
                                              100 * (worst.*error_of)().value_or(0))
                                : "one that ran out of memory is still said to fit";
  result.warnings.push_back(fmt::format(
      "no plausible values explain the {} of these runs: {}; check that each job says what was run. "
      "Estimates with this calibration carry that error",
      figure, fault));
}

void add_record(const Runs& runs, CalibrationResult& result) {
  Calibration recorded = *result.calibration;
  for (RunGroup& group : groups_of(runs, {})) {
    group.suite = "own";  // they are of one site, whatever their files are called
    add_group(recorded.groups, std::move(group));
  }
  const Gaps missed =
      recorded.runs.emplace(record_fit(runs, result.before->outcomes, result.after->outcomes)).missed;
  result.calibration = std::make_shared<const Calibration>(std::move(recorded));
  if (missed.time > kPoorFit) warn_of_poor_fit(runs, "time", &Outcome::time_error, result);
  if (missed.memory > kPoorFit) warn_of_poor_fit(runs, "memory", &Outcome::memory_error, result);
}

/// A shipped value that was at its limit already says nothing about a user's site.
void warn_of_bounds(const FitSettings& settings, CalibrationResult& result) {
  for (const Change& change : result.changes) {
    if (!change.at_bound() || (!settings.from_scratch && change.after == change.before)) continue;
    result.warnings.push_back(fmt::format(
        "{} of {} stops at its limit of {}; {}", change.parameter->name, change.owner, change.after,
        settings.from_scratch ? "it stands in for something that is not modelled"
                              : "check the hardware that was stated"));
  }
}

void warn_of_io(const Runs& runs, std::vector<std::string>& warnings) {
  for (const MeasuredRun* run : runs) {
    const Measured& measured = run->measured;
    if (!measured.step_time || measured.io_time < *measured.step_time * kNotableIoShare) continue;
    warnings.push_back(
        fmt::format("{} spent {} of each step of {} on loading data or saving checkpoints, which is not laid "
                    "on the GPUs; "
                    "a run without such waits tells more",
                    excerpt(run->id), format_seconds(measured.io_time), format_seconds(*measured.step_time)));
  }
}

void take(std::span<const Change> changes, CalibrationResult& result) {
  result.calibration = with_changes(*result.calibration, changes);
  result.changes.insert(result.changes.end(), changes.begin(), changes.end());
}

/// A user's benchmarks that the fitted model still misses are of other hardware, or contradict each other.
void take(std::vector<BenchmarkFit> fits, const FitSettings& settings, CalibrationResult& result) {
  for (BenchmarkFit& fit : fits) {
    if (!settings.from_scratch && fit.timings < kFewestTimings) {
      result.warnings.push_back(
          fmt::format("{} keeps its {} model: a fit needs {} timings of different sizes, and has {}",
                      fit.owner, fit.model, kFewestTimings, fit.timings));
      continue;
    }
    if (!settings.from_scratch && fit.held_out > kPoorBenchmarkFit) {
      result.warnings.push_back(
          fmt::format("{} keeps its {} model: the best fit still misses these timings by {:.0f}%; check "
                      "their unit, and the hardware that was stated",
                      fit.owner, fit.model, 100 * fit.held_out));
      continue;
    }
    take(fit.changes, result);
    result.benchmarks.push_back(std::move(fit));
  }
}

void fit_from_scratch(std::span<const MeasuredRun> runs, const FitSettings& settings,
                      CalibrationResult& result) {
  const ScratchFit fit(runs, result.calibration, settings);
  result.calibration = fit.calibration();
  std::ranges::copy(fit.changes(), std::back_inserter(result.changes));
  result.after = fit.fitted();
  if (!fit.has_several_sources()) return;
  LeftOut& left_out =
      result.left_out.emplace(LeftOut{fit.left_out(HeldOut::Source), fit.left_out(HeldOut::Suite)});
  SiteGains gains = gains_at_new_sites(fit, left_out.sources.outcomes, settings.weights);
  left_out.sites = std::move(gains.suites);
  Calibration narrowing = *result.calibration;
  narrowing.errors.emplace(fit.calibration()->error_sizes()).time[Term::OwnRun] = gains.own_run;
  result.calibration = std::make_shared<const Calibration>(std::move(narrowing));
}

void adapt_to_runs(std::span<const MeasuredRun> all, const FitSettings& settings, CalibrationResult& result) {
  result.before = score(predict(all, result.calibration->defaults), settings.weights);
  const Runs runs = plausible_runs(*result.before, result.warnings);
  warn_of_contradictions(runs, result.warnings);
  warn_of_io(runs, result.warnings);
  std::vector<Change> changes = RunFit(runs, Evidence::RunTime, result.calibration, settings).changes();
  std::ranges::copy(RunFit(runs, Evidence::RunMemory, result.calibration, settings).changes(),
                    std::back_inserter(changes));
  // A verdict that was right already determines a parameter without moving it.
  std::erase_if(changes, [](const Change& change) {
    return change.parameter->evidence == Evidence::RunMemory &&
           change.after == rounded_for_file(change.before);
  });
  take(changes, result);
  result.after = score(predict(all, result.calibration), settings.weights);
  if (!runs.empty()) add_record(runs, result);
}

}  // namespace

Calibration starting_point(const FitSettings& settings, std::span<const Evidence> evidence) {
  Calibration start;
  if (!settings.from_scratch) {
    start.defaults = settings.defaults ? settings.defaults : shipped_calibration();
    return start;
  }
  start.errors = shipped_calibration()->errors;
  if (std::ranges::count(evidence, Evidence::RunTime) == 0) start.groups = shipped_calibration()->groups;
  for (const auto& [name, component] : names_of(Component{})) {
    for (const auto& [owner, values] : shipped_calibration()->owners(component)) {
      for (const auto& [parameter, value] : values) {
        if (std::ranges::count(evidence, parameter->evidence) == 0) start.set(*parameter, owner, value);
      }
    }
  }
  return start;
}

std::shared_ptr<const Calibration> with_changes(Calibration calibration, std::span<const Change> changes) {
  apply_changes(changes, calibration);
  return std::make_shared<const Calibration>(std::move(calibration));
}

Runs addresses_of(std::span<const MeasuredRun> runs) {
  Runs addresses;
  for (const MeasuredRun& run : runs) addresses.push_back(&run);
  return addresses;
}

CalibrationResult calibrate(const Measurements& measurements, const FitSettings& settings) {
  std::vector<Evidence> evidence;
  if (!measurements.runs.empty()) evidence = {Evidence::RunTime, Evidence::RunMemory};
  if (!measurements.kernels.empty()) evidence.push_back(Evidence::Kernels);
  if (!measurements.collectives.empty()) evidence.push_back(Evidence::Collectives);
  CalibrationResult result{.calibration = with_changes(starting_point(settings, evidence), {})};
  take(fit_kernels(measurements.kernels, *result.calibration, settings.pull), settings, result);
  take(fit_collectives(measurements.collectives, *result.calibration, settings.pull), settings, result);
  if (!measurements.runs.empty())
    (settings.from_scratch ? fit_from_scratch : adapt_to_runs)(measurements.runs, settings, result);
  warn_of_bounds(settings, result);
  return result;
}

void require_findings(const CalibrationResult& result, const Measurements& measurements) {
  // A poor fit is worth keeping even where it moves nothing, as it widens the errors of later estimates.
  const std::optional<FitRecord>& record = result.calibration->runs;
  const bool is_poor = record && !poor_gaps(record->missed).empty();
  if (result.changes.empty() && result.benchmarks.empty() && !is_poor) {
    fail({}, "these measurements determine no parameter, so nothing is written; {}",
         std::ranges::any_of(measurements.runs,
                             [](const MeasuredRun& run) { return run.measured.step_time.has_value(); })
             ? "apart from loading data and saving, their steps agree with the estimate or were left out"
             : "add a run with its step time, or benchmarks of more sizes");
  }
}

std::string calibration_title(const Measurements& measurements, const FitSettings& settings) {
  if (settings.from_scratch)
    return "The values of all fitted parameters, written by rankcast calibrate --from-scratch.";
  return fmt::format(
      "Fitted by rankcast calibrate. Runs: {}, kernel times: {}, collective times: {}.\nName this file with "
      "--calibration, or as a job's calibration.",
      measurements.runs.size(), measurements.kernels.size(), measurements.collectives.size());
}

}  // namespace rankcast
