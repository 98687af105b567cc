// Turns measured runs into a least-squares problem.
#include "calibrate/run_fit.h"

#include <algorithm>
#include <cmath>

#include "cluster/gpu_reader.h"
#include "job/loader.h"
#include "job/profile/profile.h"
#include "job/threads.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostRunsOfASuite = 64;
constexpr std::size_t kMostRunsOfALightSuite = 16;  // whose weight is lowered
constexpr double kRunWeight = 1 / 0.02;  // runs of one site scatter by about 2% around a model that suits it
/// A suite's runs share their site's quirks, so however many they are, they count as ten.
constexpr double kSuiteWeight = 10 * kRunWeight;
constexpr double kVerdictWeight = 0.5;
constexpr double kNearCapacity = 0.2;  // further off, a verdict says nothing about a parameter
constexpr double kFewRunsDetermined = 0.1;
/// A site's first runs stand for its other jobs, from which they scatter twice as far.
constexpr double kOwnRunWeight = kRunWeight / 2;

/// Whose value of a parameter a job takes, and that value.
struct Holding {
  std::vector<std::string> owners;  // the owner, then its relatives
  double reference = 0;             // the owner's
  double own = 0;                   // the job's; 0 where no calibration reaches it
};

Holding gpu_holding(const FittedParameter& parameter, const Gpu& gpu, const Calibration& base,
                    bool by_family) {
  if (gpu.stated.test(parameter.row)) return {};
  Holding holding{.own = parameter.get(gpu)};
  const bool is_familys = by_family && parameter.owner == Owner::GpuFamily;
  const Gpu& reference = is_familys ? family_head(gpu) : gpu;
  holding.reference = parameter.get(calibrated_preset(base, reference.name));
  holding.owners = {is_familys ? gpu.family : gpu.name};
  for (const Gpu* head = &reference; is_familys && !head->base.empty();) {
    head = &family_head(gpu_preset(head->base));
    holding.owners.push_back(head->family);
  }
  return holding;
}

/// Where all profiles start from one value, each framework's fit is pulled toward that of the others.
bool is_pooled(const FittedParameter& parameter) {
  return common_profile().find("behaviour")->find(parameter.name) != nullptr;
}

Holding holding_of(const FittedParameter& parameter, const JobSpec& spec, const Job& job, bool from_scratch) {
  const Cluster& cluster = *job.cluster;
  Holding holding;
  if (parameter.component() == Component::Gpu) {
    holding = gpu_holding(parameter, cluster.gpu(), *spec.calibration, from_scratch);
  } else if (parameter.component() == Component::Network) {
    if (cluster.ranks() <= cluster.intra_node.domain_gpus || cluster.network.stated.test(parameter.row))
      return {};
    const double value = parameter.get(cluster.network.model);
    holding = {{std::string(name_of(cluster.network.kind))}, value, value};
  } else {
    const FrameworkProfile& profile = *spec.profile;
    holding = {profile.chain,
               parameter.get(spec.calibration->applied(profile, profile.plain_behaviours.front())),
               parameter.get(job.behaviour)};
    if (holding.own == parameter.off) holding.own = 0;
    if (is_pooled(parameter)) holding.owners.emplace_back(kAllOwners);
  }
  if (parameter.shared() && from_scratch) holding.owners = {std::string(kAllOwners)};
  if (!from_scratch && holding.owners.size() > 1) holding.owners.resize(1);
  return holding;
}

bool tells(const Measured& measured, RunFigure figure) {
  if (figure == RunFigure::StepTime) return measured.step_time.has_value();
  if (figure == RunFigure::PhaseTime) return !measured.phases.empty();
  if (figure == RunFigure::Verdict) return true;
  const bool has_both = measured.peak_allocated && (measured.peak_reserved || measured.peak_device);
  return measured.has_memory() && (figure == RunFigure::Memory || has_both);
}

/// How a run's weight is shared among its samples of a figure: phases by their time, if the job has them.
std::vector<double> shares_of(const Measured& measured, const Prediction& prediction, RunFigure figure) {
  if (figure == RunFigure::Verdict)
    return {std::abs(prediction.memory_use - 1) <= kNearCapacity ? kVerdictWeight : 0};
  if (figure != RunFigure::PhaseTime) return {1};
  Seconds all;
  for (const PhaseTime& phase : measured.phases) all += phase.time;
  std::vector<double> shares;
  shares.reserve(measured.phases.size());
  for (std::size_t i = 0; i < measured.phases.size(); ++i)
    shares.push_back(prediction.phase_times[i] > Seconds{} ? measured.phases[i].time / all : 0);
  return shares;
}

/// The median of the errors in the step time, as the size of a logarithm.
double typical_miss(const Runs& runs, const std::shared_ptr<const Calibration>& base) {
  std::vector<double> errors;
  for (const MeasuredRun* run : evenly(runs, kMostRunsOfASuite)) {
    const Outcome outcome = predict(*run, base);
    if (const std::optional<double> error = outcome.time_error(); error && outcome.prediction)
      errors.push_back(std::log1p(*error));
  }
  if (errors.empty()) return 0;
  std::ranges::sort(errors);
  return std::abs(errors[errors.size() / 2]);
}

}  // namespace

RunFit::RunFit(const Runs& runs, Evidence evidence, const std::shared_ptr<const Calibration>& base,
               const FitSettings& settings)
    : evidence_(evidence), settings_(settings) {
  std::map<std::string_view, Runs> suites;
  for (const MeasuredRun* run : runs) suites[run->suite].push_back(run);
  for (const auto& [name, suite] : suites) {
    if (weight_of(settings.weights, name) == 0) continue;
    using enum RunFigure;
    for (const RunFigure figure : {StepTime, PhaseTime, Memory, OuterMemory, Verdict}) {
      if ((figure <= PhaseTime) == (evidence == Evidence::RunTime)) add_suite(suite, figure, base);
    }
  }
  problem_.unknowns = adapts_times() ? unknowns_.at_a_site(settings.pull, typical_miss(runs, base))
                                     : unknowns_.for_solver(settings.pull);
  problem_.probe = [this](std::size_t sample) { return probe(sample); };
  if (!settings.from_scratch) effort_.least_determined = kFewRunsDetermined;
  if (evidence == Evidence::RunMemory) effort_.jacobians = effort_.steps_each = 2;  // it is nearly linear
  solution_ = solve(problem_, effort_);
}

void RunFit::add_suite(const Runs& runs, RunFigure figure, const std::shared_ptr<const Calibration>& base) {
  Runs telling = runs;
  std::erase_if(telling, [&](const MeasuredRun* run) { return !tells(run->measured, figure); });
  const double suite_weight = weight_of(settings_.weights, runs.front()->suite);
  const std::size_t most = suite_weight < 1 ? kMostRunsOfALightSuite : kMostRunsOfASuite;
  // Few verdicts are near the limit, so more are looked at.
  telling = evenly(std::move(telling), most * (figure == RunFigure::Verdict ? 5 : 1));
  std::vector<Outcome> outcomes(telling.size());
  for_each_index(telling.size(), [&](std::size_t i) { outcomes[i] = predict(*telling[i], base); });
  std::erase_if(outcomes, [&](const Outcome& outcome) {
    return !outcome.prediction ||
           std::ranges::max(shares_of(outcome.run->measured, *outcome.prediction, figure)) == 0;
  });

  const double even_share = kSuiteWeight / static_cast<double>(outcomes.size());
  const double each = adapts_times() ? kOwnRunWeight : kRunWeight;
  const double weight = suite_weight * (settings_.from_scratch ? std::min(even_share, each) : each);
  Parameters felt;
  for (const auto& [run, prediction, refusal] : outcomes) {
    const JobSpec spec = spec_of(*run, base);
    const Job job = resolve(spec);
    if (!prediction || job.behaviour.is_nominal()) continue;
    const std::vector<double> shares = shares_of(run->measured, *prediction, figure);
    for (std::size_t phase = 0; phase < shares.size(); ++phase) {
      if (shares[phase] > 0) add_sample({run, figure, phase, job}, weight * shares[phase], spec, felt);
    }
  }
}

void RunFit::add_sample(RunSample sample, double weight, const JobSpec& spec, Parameters& felt) {
  std::vector<std::pair<const FittedParameter*, Holding>> holdings;
  std::vector<ParameterValue> untried;
  for (const FittedParameter& parameter : fitted_parameters()) {
    if (parameter.evidence != evidence_) continue;
    Holding holding = holding_of(parameter, spec, sample.job, settings_.from_scratch);
    if (holding.own == 0) continue;
    if (std::ranges::count(felt, &parameter) == 0) untried.push_back({&parameter, holding.own});
    holdings.emplace_back(&parameter, std::move(holding));
  }
  const Parameters idle = RunProbe(sample).idle_among(untried);

  Observation observation{.weight = weight};
  if (sample.figure == RunFigure::Verdict)
    observation.allowed = sample.run->measured.oom ? Allowed::Above : Allowed::Below;
  std::vector<double>& starts = starts_.emplace_back();
  for (const auto& [parameter, holding] : holdings) {
    const auto& [owners, reference, own] = holding;
    if (std::ranges::count(idle, parameter) > 0) continue;
    if (std::ranges::count(felt, parameter) == 0) felt.push_back(parameter);
    const std::size_t unknown = unknowns_.add(*parameter, owners, reference > 0 ? reference : own);
    if (owners.size() > 1 && owners.back() == kAllOwners)
      unknowns_.add(*parameter, std::span(owners).last(1),
                    parameter->get(spec.profile->plain_behaviours.back()));
    observation.unknowns.push_back(unknown);
    starts.push_back(parameter->shared() || reference == 0 ? unknowns_.start(unknown) : own);
  }
  problem_.observations.push_back(std::move(observation));
  samples_.push_back(std::move(sample));
}

std::vector<ParameterValue> RunFit::values_at(std::size_t sample, std::span<const double> point) const {
  const std::vector<std::size_t>& unknowns = problem_.observations[sample].unknowns;
  std::vector<ParameterValue> values;
  values.reserve(unknowns.size());
  for (std::size_t k = 0; k < unknowns.size(); ++k)
    values.push_back(
        {&unknowns_.parameter(unknowns[k]), unknowns_.moved(unknowns[k], starts_[sample][k], point)});
  return values;
}

Probe RunFit::probe(std::size_t sample) const {
  return [this, sample, run = RunProbe(samples_[sample])](std::span<const double> point,
                                                          std::optional<std::size_t> moved) mutable {
    const std::vector<ParameterValue> values = values_at(sample, point);
    return moved ? run.moved_error(values, unknowns_.parameter(*moved)) : run.error(values);
  };
}

std::vector<Change> RunFit::changes_without(
    const std::function<bool(const MeasuredRun&)>& is_held_out) const {
  Problem rest = problem_;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (is_held_out(*samples_[i].run)) rest.observations[i].weight = 0;
  }
  return unknowns_.changes(rest, solve_linearised(rest, solution_));
}

}  // namespace rankcast
