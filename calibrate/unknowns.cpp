// Between parameters with units and the solver's logarithms.
#include "calibrate/unknowns.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cluster/gpu_reader.h"
#include "job/calibration/file.h"

namespace rankcast {
namespace {

/// How far one site's value lies from what all other sites suggest: a standard deviation of the logarithm.
struct SiteSpread {
  std::string_view parameter;
  double width = 0;
  std::string_view follows;  // the parameter whose move this one shares, where `width` is what it adds
};

constexpr std::string_view kMatmulSpeed = "sustained.matmul";
/// Rounded from the likeliest spreads of the published suites, each with its source left out. Hosts differ
/// most. Matmuls differ by only 3%, as all sites call one library; they get more room, since sites with slow
/// GPUs seldom publish. Other parameters keep their `prior_width`.
constexpr auto kSiteSpreads = std::to_array<SiteSpread>({
    {kMatmulSpeed, 0.07},
    {"sustained.fp8_matmul", 0.12, kMatmulSpeed},
    {"sustained.fp4_matmul", 0.12, kMatmulSpeed},
    {"sustained.attention", 0.2, kMatmulSpeed},
    {"sustained.host", 0.5},
    {"link.sustained_bandwidth", 0.25},
    {"step_host_us", 0.5},  // held closer, or one slow run of long steps would ruin every job of short ones
    {"speed_spread", 0.1},  // a few GPUs say little about the slowest of thousands
});
/// The widths are for a site that is this far off, and scale with its miss. Only narrow ones grow: a time
/// whose logarithm is free could take any miss, and would then swamp other jobs.
constexpr double kUsualMiss = 0.09;
constexpr double kLeastSpreadScale = 0.5;
constexpr double kWidestGrownSpread = 0.2;

}  // namespace

std::size_t Unknowns::add(const FittedParameter& parameter, std::span<const std::string> owners,
                          double value) {
  const auto [entry, is_new] = index_.try_emplace({&parameter, owners.front()}, entries_.size());
  if (is_new) entries_.push_back({&parameter, {owners.begin(), owners.end()}, value});
  return entry->second;
}

std::vector<Unknown> Unknowns::for_solver(double pull) const {
  std::vector<Unknown> unknowns;
  for (const auto& [parameter, owners, start] : entries_) {
    Unknown& unknown =
        unknowns.emplace_back(Unknown{.least = std::min(0.0, std::log(parameter->least / start)),
                                      .most = std::max(0.0, std::log(parameter->most / start)),
                                      .width = parameter->prior_width / std::sqrt(pull)});
    for (std::size_t relative = 1; relative < owners.size() && !unknown.parent; ++relative) {
      const auto found = index_.find({parameter, owners[relative]});
      if (found != index_.end()) unknown.parent = found->second;
    }
  }
  return unknowns;
}

std::vector<Unknown> Unknowns::at_a_site(double pull, double miss) const {
  std::vector<Unknown> unknowns = for_solver(pull);
  const double scale = std::max(miss / kUsualMiss, kLeastSpreadScale);
  for (const auto& [key, u] : index_) {
    const auto& [parameter, owner] = key;
    const auto* const row = std::ranges::find(kSiteSpreads, parameter->name, &SiteSpread::parameter);
    const double usual = row != kSiteSpreads.end() ? row->width : parameter->prior_width;
    unknowns[u].width = std::min(usual * scale, std::max(usual, kWidestGrownSpread)) / std::sqrt(pull);
    if (row == kSiteSpreads.end()) continue;
    const auto leader = index_.find({find_fitted(parameter->component(), row->follows), owner});
    if (leader != index_.end()) unknowns[u].parent = leader->second;
  }
  return unknowns;
}

double Unknowns::moved(std::size_t unknown, double value, std::span<const double> point) const {
  return std::clamp(value * std::exp(point[unknown]), parameter(unknown).least, parameter(unknown).most);
}

std::vector<Change> Unknowns::changes(const Problem& problem, const Solution& solution) const {
  std::vector<std::size_t> counts(problem.unknowns.size());
  for (std::size_t i = 0; i < solution.slopes.size(); ++i) {
    const Observation& observation = problem.observations[i];
    for (std::size_t k = 0; k < solution.slopes[i].size(); ++k) {
      if (observation.weight > 0 && solution.slopes[i][k] != 0) ++counts[observation.unknowns[k]];
    }
  }
  std::vector<Change> changes;
  for (const auto& [key, u] : index_) {
    const std::optional<std::size_t>& parent = problem.unknowns[u].parent;
    const bool follows = parent && &parameter(*parent) != key.first && solution.determined[*parent];
    if (!solution.determined[u] && !(follows && counts[u] > 0)) continue;
    changes.push_back({key.first, key.second, start(u), rounded_for_file(moved(u, start(u), solution.point)),
                       solution.spread[u], counts[u]});
  }
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    return std::pair(change.parameter->component(), std::string_view(change.owner));
  });
  return changes;
}

void apply_changes(std::span<const Change> changes, Calibration& calibration) {
  for (const Change& change : changes) calibration.set(*change.parameter, change.owner, change.after);
}

Gpu calibrated_preset(const Calibration& calibration, std::string_view name) {
  Gpu gpu = gpu_preset(name);
  calibration.apply(gpu);
  return gpu;
}

}  // namespace rankcast
