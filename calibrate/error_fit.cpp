// Errors are taken to fall off exponentially, with the combined error as their scale. The likeliest sizes
// follow by a fixed point: each term takes a share of each run, that of its square in the run's variance, and
// grows by the mean ratio of error to scale over its shares. All sizes are then stretched to hold the wanted
// share of runs.
#include "calibrate/error_fit.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "calibrate/record_fit.h"
#include "calibrate/unknowns.h"
#include "job/calibration/file.h"
#include "job/confidence.h"

namespace rankcast {
namespace {

constexpr double kTimesHeld = 0.8;
constexpr double kPeaksHeld = 0.8;  // on both sides, so that one in ten lies above the margin
/// On a GPU that is less full, nothing makes the allocator give back what it has cached.
constexpr double kPressedShare = 0.7;
constexpr int kSizeRounds = 15;
constexpr double kUnfittedSizeWeight = 1;  // in suites
constexpr double kWildRatio = 4;           // a run further off than this counts no more
constexpr double kRunsOfAFullSuite = 5;
constexpr std::size_t kMostMissesOfASuite = 64;

/// How far one run was off, and why it might have been.
struct Miss {
  double gap = 0;
  double weight = 0;
  std::vector<std::pair<std::size_t, double>> exposure;  // the terms above 0, each with its square
};

Miss miss_of(double predicted, double measured, const ByTerm& exposure) {
  Miss miss{gap_between(predicted, measured)};
  for (std::size_t term = 0; term < exposure.values.size(); ++term) {
    if (exposure.values[term] > 0) miss.exposure.emplace_back(term, std::pow(exposure.values[term], 2));
  }
  return miss;
}

std::optional<Miss> time_miss(const Measured& measured, const Prediction& prediction) {
  const std::optional<Seconds> busy = measured.busy_time(prediction.step_time);
  if (!busy) return std::nullopt;
  ByTerm exposure = prediction.time_exposure;
  if (*busy < prediction.step_time) exposure[Term::FullGpu] = 0;
  return miss_of(prediction.step_time.value, busy->value, exposure);
}

std::optional<Miss> memory_miss(const Measured& /*measured*/, const Prediction& prediction) {
  const std::optional<MemoryReading>& reading = prediction.memory;
  if (!reading ||
      (reading->includes_waste && reading->measured / prediction.fullest.capacity < kPressedShare))
    return std::nullopt;
  ByTerm exposure = prediction.memory_exposure;
  if (!reading->includes_waste) exposure[Term::Allocator] = 0;
  return miss_of(reading->predicted.real(), reading->measured.real(), exposure);
}

using MissOf = std::optional<Miss> (*)(const Measured&, const Prediction&);

/// Each suite weighs the same, unless it is small or its weight is lowered.
std::vector<Miss> weighed_misses(std::span<const Outcome> outcomes, const SuiteWeights& weights,
                                 const std::function<bool(std::string_view)>& counts, MissOf miss_in) {
  std::map<std::string_view, std::vector<Miss>> suites;
  for (const auto& [run, prediction, refusal] : outcomes) {
    if (!prediction || !counts(run->suite)) continue;
    if (auto miss = miss_in(run->measured, *prediction); miss && !miss->exposure.empty())
      suites[run->suite].push_back(std::move(*miss));
  }
  std::vector<Miss> misses;
  for (auto& [name, all] : suites) {
    std::vector<Miss> suite = evenly(std::move(all), kMostMissesOfASuite);
    for (Miss& miss : suite) {
      miss.weight = std::min(weight_of(weights, name), 1.0) /
                    std::max(static_cast<double>(suite.size()), kRunsOfAFullSuite);
      misses.push_back(std::move(miss));
    }
  }
  return misses;
}

double variance_of(const Miss& miss, const ByTerm& sizes) {
  double variance = 0;
  for (const auto& [term, square] : miss.exposure)
    variance += square * sizes.values[term] * sizes.values[term];
  return variance;
}

/// The least of some values, each with a weight, that `held` of them do not exceed. `unfitted` counts as one.
double value_that_holds(std::vector<Weighed> values, double held, double unfitted) {
  values.push_back({unfitted, kUnfittedSizeWeight});
  std::ranges::sort(values, {}, &Weighed::value);
  double left = 0;
  for (const Weighed& each : values) left += held * each.weight;
  for (const auto& [value, weight] : values) {
    left -= weight;
    if (left <= 0) return value;
  }
  return values.back().value;
}

/// The factor on all sizes at which they hold `held` of the misses.
double stretch_to_hold(std::span<const Miss> misses, const ByTerm& sizes, double held) {
  std::vector<Weighed> ratios;
  ratios.reserve(misses.size());
  for (const Miss& miss : misses)
    ratios.push_back({miss.gap / std::sqrt(variance_of(miss, sizes)), miss.weight});
  return value_that_holds(std::move(ratios), held, 1);
}

ByTerm fitted_sizes(std::span<const Miss> misses, const ByTerm& unfitted, double held) {
  const double bound_over_mean = -std::log(1 - held);
  ByTerm sizes = unfitted;
  for (int round = 0; round < kSizeRounds; ++round) {
    ByTerm shares;
    ByTerm ratios;
    for (const Miss& miss : misses) {
      const double variance = variance_of(miss, sizes);
      const double ratio = std::min(bound_over_mean * miss.gap / std::sqrt(variance), kWildRatio);
      for (const auto& [term, square] : miss.exposure) {
        const double share = miss.weight * square * sizes.values[term] * sizes.values[term] / variance;
        shares.values[term] += share;
        ratios.values[term] += share * ratio;
      }
    }
    for (std::size_t term = 0; term < sizes.values.size(); ++term) {
      double& size = sizes.values[term];
      size = ((size * ratios.values[term]) + (kUnfittedSizeWeight * unfitted.values[term])) /
             (shares.values[term] + kUnfittedSizeWeight);
    }
  }
  const double stretch = stretch_to_hold(misses, sizes, held);
  for (double& size : sizes.values) size = rounded_for_file(size * stretch);
  sizes[Term::OwnRun] = unfitted[Term::OwnRun];  // it is a share of the others
  return sizes;
}

}  // namespace

ErrorSizes fit_error_sizes(std::span<const Outcome> left_out, const SuiteWeights& weights,
                           const std::function<bool(std::string_view suite)>& counts) {
  const ErrorSizes unfitted = unfitted_error_sizes();
  // Memory is counted, so a loosely specified suite's errors in it are those of its records.
  const auto is_exact = [&](std::string_view suite) {
    return counts(suite) && weight_of(weights, suite) >= 1;
  };
  return {
      fitted_sizes(weighed_misses(left_out, weights, counts, time_miss), unfitted.time, kTimesHeld),
      fitted_sizes(weighed_misses(left_out, weights, is_exact, memory_miss), unfitted.memory, kPeaksHeld)};
}

double own_run_size_needed(const Outcome& outcome, const ErrorSizes& sizes) {
  const std::optional<Prediction>& prediction = outcome.prediction;
  const auto busy = prediction ? outcome.run->measured.busy_time(prediction->step_time) : std::nullopt;
  if (!prediction || !busy) return 0;
  const double time = prediction->step_time.value;
  const double gap = gap_between(time, busy->value);
  const double bound = gap_between(time, prediction->step_time_range.at(busy->value < time ? 0 : 1).value);
  const double exposure = prediction->time_exposure[Term::OwnRun];
  const double others = (bound * bound) - std::pow(sizes.time[Term::OwnRun] * exposure, 2);
  return gap * gap <= others ? 0 : std::min(std::sqrt((gap * gap) - others) / exposure, kWildRatio);
}

double fit_own_run_size(std::vector<Weighed> needed) {
  const double unfitted = unfitted_error_sizes().time[Term::OwnRun];
  return rounded_for_file(value_that_holds(std::move(needed), kTimesHeld, unfitted));
}

void restate(Prediction& prediction, const ErrorSizes& sizes) {
  if (prediction.time_exposure == ByTerm{}) return;
  prediction.step_time_range = likely_range(prediction.step_time, sizes.time, prediction.time_exposure);
  const RankMemory& memory = prediction.fullest;
  prediction.is_tight = std::max(memory.capacity - memory.device, memory.device - memory.capacity) <
                        margin_for(combined_error(sizes.memory, prediction.memory_exposure), memory);
}

}  // namespace rankcast
