// Lays fitted values over presets and profiles.
#include "job/calibration/calibration.h"

#include <algorithm>

#include "base/text.h"
#include "cluster/gpu_reader.h"
#include "cluster/parameters.h"
#include "job/profile/profile.h"

namespace rankcast {
namespace {

/// The value for one whose preset says `own`, where the owner's says `reference`. A benchmark's figure does
/// not carry over to a relative that has its own.
double carried(const FittedValue& fitted, double own, double reference) {
  const FittedParameter& parameter = *fitted.parameter;
  if (own == reference && (own != 0 || !parameter.shared())) return fitted.value;
  if (!parameter.from_runs() || own == 0 || own == parameter.off) return own;
  if (parameter.shared() || reference == 0) return fitted.value;
  return std::clamp(own * fitted.value / reference, parameter.least, parameter.most);
}

/// The preset, then its base, and so on.
std::vector<const Gpu*> lineage(const Gpu& gpu) {
  std::vector<const Gpu*> presets{&gpu_preset(gpu.name)};
  while (!presets.back()->base.empty()) presets.push_back(&gpu_preset(presets.back()->base));
  return presets;
}

/// Says so where a calibration has values for some owners and none for this job's.
void check_owner(const Calibration& calibration, Component component, std::span<const std::string> wanted,
                 std::vector<std::string>& warnings) {
  std::vector<std::string> named;
  for (const auto& [owner, values] : calibration.owners(component)) {
    if (owner == kAllOwners) continue;
    if (std::ranges::count(wanted, owner) > 0) return;
    named.push_back(owner);
  }
  if (named.empty()) return;
  warnings.push_back(fmt::format(
      "the calibration is for {}, so {} keeps its default parameters; calibrate on {} to change them",
      excerpt(listed(named, "and")), wanted.front(), wanted.front()));
}

}  // namespace

std::span<const FittedValue> Calibration::values(Component component, std::string_view owner) const {
  const auto found = owners(component).find(owner);
  return found != owners(component).end() ? std::span(found->second) : std::span<const FittedValue>();
}

const ErrorSizes& Calibration::error_sizes() const {
  static const ErrorSizes kUnfitted = unfitted_error_sizes();
  if (errors) return *errors;
  return defaults ? defaults->error_sizes() : kUnfitted;
}

void Calibration::set(const FittedParameter& parameter, std::string_view owner, double value) {
  std::vector<FittedValue>& values =
      owners_[static_cast<std::size_t>(parameter.component())][std::string(owner)];
  const auto place = std::ranges::lower_bound(values, &parameter, {}, &FittedValue::parameter);
  if (place != values.end() && place->parameter == &parameter) {
    place->value = value;
  } else {
    values.insert(place, {&parameter, value});
  }
}

void Calibration::apply_owner(std::string_view owner, const Gpu& reference, Gpu& gpu) const {
  const Gpu& own = gpu_preset(gpu.name);
  for (const FittedValue& fitted : values(Component::Gpu, owner)) {
    const FittedParameter& parameter = *fitted.parameter;
    if (gpu.stated.test(parameter.row)) continue;
    parameter.set(gpu, carried(fitted, parameter.get(own), parameter.get(reference)));
  }
}

void Calibration::apply(Gpu& gpu) const {
  const std::vector<const Gpu*> presets = lineage(gpu);
  const Gpu& own = *presets.front();
  if (defaults) {
    defaults->apply(gpu);
    apply_owner(kAllOwners, own, gpu);
    apply_owner(own.family, family_head(own), gpu);
    apply_owner(own.name, own, gpu);
    return;
  }
  const auto rows = gpu_parameters();
  for (const FittedParameter& parameter : fitted_parameters()) {
    if (parameter.component() == Component::Gpu && !gpu.stated[parameter.row])
      rows[parameter.row].in(gpu) = rows[parameter.row].of(own);
  }
  apply_owner(kAllOwners, own, gpu);
  for (std::size_t i = presets.size(); i-- > 0;) {
    const Gpu& preset = *presets[i];
    const bool is_head = i + 1 == presets.size() || presets[i + 1]->family != preset.family;
    if (is_head) apply_owner(preset.family, preset, gpu);
    apply_owner(preset.name, preset, gpu);
  }
}

void Calibration::apply(Network& network) const {
  const auto set = [&](const FittedParameter& parameter, double value) {
    if (!network.stated.test(parameter.row)) parameter.set(network.model, value);
  };
  if (defaults) {
    defaults->apply(network);
  } else {
    const NetworkModel& preset = network_model(network.kind);
    for (const FittedParameter& parameter : fitted_parameters()) {
      if (parameter.component() == Component::Network) set(parameter, parameter.get(preset));
    }
  }
  for (const auto& [parameter, value] : values(Component::Network, name_of(network.kind)))
    set(*parameter, value);
}

void Calibration::apply(Cluster& cluster) const {
  for (Gpu& gpu : cluster.gpus) apply(gpu);
  apply(cluster.network);
}

Behaviour Calibration::applied(const FrameworkProfile& profile, const Behaviour& stated) const {
  Behaviour behaviour = stated;
  if (stated.is_nominal()) return behaviour;
  const auto apply_layer = [&](const Calibration& layer, std::string_view owner, const Behaviour& reference) {
    const bool is_users = layer.defaults != nullptr;
    // A user's value for all frameworks is that of each, and only a user's switches a mechanism on.
    const Behaviour& owners = is_users && owner == kAllOwners ? stated : reference;
    for (const FittedValue& fitted : layer.values(Component::Framework, owner)) {
      const FittedParameter& parameter = *fitted.parameter;
      if (states(profile, parameter) && !(is_users && owner == profile.name())) continue;
      const double own = parameter.get(stated);
      if (is_users || own != 0) parameter.set(behaviour, carried(fitted, own, parameter.get(owners)));
    }
  };
  const auto apply_framework = [&](std::string_view owner, const Behaviour& reference) {
    if (defaults) apply_layer(*defaults, owner, reference);
    apply_layer(*this, owner, reference);
  };
  apply_framework(kAllOwners, profile.plain_behaviours.back());
  for (std::size_t i = profile.chain.size(); i-- > 0;)
    apply_framework(profile.chain[i], profile.plain_behaviours[i]);
  return behaviour;
}

const Gpu& family_head(const Gpu& gpu) {
  const Gpu* head = &gpu_preset(gpu.name);
  while (!head->base.empty() && gpu_preset(head->base).family == head->family) head = &gpu_preset(head->base);
  return *head;
}

bool states(const FrameworkProfile& profile, const FittedParameter& parameter) {
  return std::ranges::count(profile.own_behaviour_keys, parameter.name) > 0;
}

void recalibrate(JobSpec& spec, std::shared_ptr<const Calibration> calibration) {
  auto cluster = std::make_shared<Cluster>(*spec.job.cluster);
  calibration->apply(*cluster);
  spec.job.cluster = std::move(cluster);
  spec.calibration = std::move(calibration);
}

std::vector<std::string> mismatches(const Calibration& calibration, const Job& job) {
  std::vector<std::string> warnings;
  if (calibration.runs) warnings = doubts(*calibration.runs, job);
  if (!calibration.defaults) return warnings;
  const Cluster& cluster = *job.cluster;
  check_owner(calibration, Component::Gpu, std::array{cluster.gpu().name, cluster.gpu().family}, warnings);
  if (cluster.ranks() > cluster.intra_node.domain_gpus) {
    check_owner(calibration, Component::Network, std::array{std::string(name_of(cluster.network.kind))},
                warnings);
  }
  check_owner(calibration, Component::Framework, job.training.framework_chain, warnings);
  return warnings;
}

}  // namespace rankcast
