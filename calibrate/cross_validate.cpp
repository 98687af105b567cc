// Fits without some runs, and predicts those.
#include "calibrate/cross_validate.h"

#include <algorithm>
#include <cmath>

#include "calibrate/calibrate.h"
#include "calibrate/error_fit.h"
#include "job/calibration/file.h"
#include "job/threads.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostRunsAtASite = 24;

double mean_time_error(const Runs& runs, const std::shared_ptr<const Calibration>& calibration) {
  double sum = 0;
  for (const MeasuredRun* run : runs) sum += std::abs(predict(*run, calibration).time_error().value_or(0));
  return sum / static_cast<double>(runs.size());
}

FewRunsGain gain_on(Runs sweep, const FitSettings& settings) {
  const Runs few = evenly(sweep, kFewRuns);
  std::erase_if(sweep, [&](const MeasuredRun* run) { return std::ranges::count(few, run) > 0; });
  const auto base = with_changes(starting_point(settings, {}), {});
  const double before = mean_time_error(sweep, base);
  const double after =
      mean_time_error(sweep, with_changes(*base, RunFit(few, Evidence::RunTime, base, settings).changes()));
  return {few.front()->suite, 1, after < before ? 1U : 0U, before, after};
}

FewRunsGain averaged(const std::string& name, std::span<const FewRunsGain> gains) {
  FewRunsGain sum{name};
  for (const FewRunsGain& gain : gains) {
    sum.sweeps += gain.sweeps;
    sum.improved += gain.improved;
    sum.before += gain.before / static_cast<double>(gains.size());
    sum.after += gain.after / static_cast<double>(gains.size());
  }
  return sum;
}

/// The runs of one suite, framework and GPU.
struct SiteRuns {
  Runs on_one_node;
  Runs across_nodes;
};

std::shared_ptr<const Calibration> adapted_to(const Runs& few,
                                              const std::shared_ptr<const Calibration>& defaults) {
  Measurements measurements;
  for (const MeasuredRun* run : few) measurements.runs.push_back(*run);
  return calibrate(measurements, {.defaults = defaults}).calibration;
}

/// Adds sums, not yet means, and the size of `Term::OwnRun` that each prediction needs.
void add_site(const SiteRuns& site, const std::shared_ptr<const Calibration>& defaults, SiteGain& gain,
              std::vector<double>& needed) {
  const Runs few = evenly(site.on_one_node, kFewRuns);
  Runs scored = gain.across_nodes ? site.across_nodes : site.on_one_node;
  std::erase_if(scored, [&](const MeasuredRun* run) { return std::ranges::count(few, run) > 0; });
  if (few.empty() || scored.empty()) return;
  const auto on_one = adapted_to(evenly(few, 1), defaults);
  const auto on_few = adapted_to(few, defaults);
  const auto size = [](const Outcome& outcome) { return std::abs(outcome.time_error().value_or(0)); };
  for (const MeasuredRun* run : evenly(std::move(scored), kMostRunsAtASite)) {
    ++gain.runs;
    gain.before += size(predict(*run, defaults));
    for (const auto& [sum, calibration] : {std::pair(&gain.after_one, on_one), {&gain.after_few, on_few}}) {
      const Outcome outcome = predict(*run, calibration);
      *sum += size(outcome);
      needed.push_back(own_run_size_needed(outcome, calibration->error_sizes()));
    }
  }
}

/// What the suites need of `Term::OwnRun`, but for those of one source.
double own_run_size(const std::map<std::string_view, std::vector<double>>& needed,
                    const SuiteWeights& weights, std::string_view without_source) {
  std::vector<Weighed> all;
  for (const auto& [suite, sizes] : needed) {
    if (source_of(suite) == without_source) continue;
    for (const double size : sizes)
      all.push_back({size, std::min(weight_of(weights, suite), 1.0) / real(std::ssize(sizes))});
  }
  return fit_own_run_size(std::move(all));
}

}  // namespace

Validation cross_validate(std::span<const MeasuredRun> runs, HeldOut held_out, FitSettings settings) {
  settings.from_scratch = true;
  const auto base =
      with_changes(starting_point(settings, std::array{Evidence::RunTime, Evidence::RunMemory}), {});
  return ScratchFit(runs, base, settings).left_out(held_out);
}

SiteGains gains_at_new_sites(const ScratchFit& fit, std::span<const Outcome> unseen,
                             const SuiteWeights& weights) {
  std::map<std::string_view, std::map<std::string, SiteRuns>> suites;
  for (const auto& [run, prediction, refusal] : unseen) {
    if (!prediction || !run->measured.step_time) continue;
    const JobKind& kind = prediction->kind;
    SiteRuns& site = suites[run->suite][kind.framework + ' ' + kind.gpu];
    (prediction->nodes > 1 ? site.across_nodes : site.on_one_node).push_back(run);
  }
  std::vector<SiteGain> gains;
  std::map<std::string_view, std::vector<double>> needed;
  for (const auto& [suite, sites] : suites) {
    const auto has_both = [](const auto& site) {
      return !site.second.on_one_node.empty() && !site.second.across_nodes.empty();
    };
    SiteGain gain{std::string(suite), std::ranges::any_of(sites, has_both)};
    for (const auto& [name, site] : sites)
      add_site(site, fit.without_source(source_of(suite)), gain, needed[suite]);
    if (gain.runs == 0) continue;
    for (double* sum : {&gain.before, &gain.after_one, &gain.after_few})
      *sum /= static_cast<double>(gain.runs);
    gains.push_back(std::move(gain));
  }
  for (SiteGain& gain : gains) {
    const double size = own_run_size(needed, weights, source_of(gain.suite));
    const std::vector<double>& own = needed.at(gain.suite);
    gain.in_range =
        real(std::ranges::count_if(own, [&](double each) { return each <= size; })) / real(std::ssize(own));
  }
  return {std::move(gains), own_run_size(needed, weights, {})};
}

std::vector<FewRunsGain> gains_from_few_runs(std::span<const MeasuredRun> runs, FitSettings settings) {
  const SuiteWeights weights = std::exchange(settings.weights, {});
  settings.from_scratch = false;
  std::map<std::string_view, Runs> by_name;
  for (const MeasuredRun& run : runs) {
    if (!run.sweep.empty() && run.measured.step_time) by_name[run.sweep].push_back(&run);
  }
  std::vector<Runs> sweeps;
  for (auto& [name, sweep] : by_name) {
    if (sweep.size() > kFewRuns) sweeps.push_back(std::move(sweep));
  }
  if (sweeps.empty())
    fail({}, "no sweep has more than {} timed runs; give runs that differ only in layout the same sweep",
         kFewRuns);
  std::vector<FewRunsGain> gains(sweeps.size());
  for_each_index(sweeps.size(), [&](std::size_t i) { gains[i] = gain_on(sweeps[i], settings); });

  std::map<std::string, std::vector<FewRunsGain>> by_suite;
  for (const FewRunsGain& gain : gains) by_suite[gain.suite].push_back(gain);
  std::vector<FewRunsGain> suites;
  std::vector<FewRunsGain> counted;
  for (const auto& [name, suite] : by_suite) {
    suites.push_back(averaged(name, suite));
    if (weight_of(weights, name) >= 1) counted.push_back(suites.back());
  }
  suites.push_back(averaged("overall", counted));
  return suites;
}

}  // namespace rankcast
