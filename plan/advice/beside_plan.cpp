// The changes that a plan offers and never chooses, as they alter what is learned.
#include <algorithm>

#include "job/loader.h"
#include "plan/advice/advice.h"
#include "plan/advice/levers.h"

namespace rankcast {
namespace {

constexpr double kLeastOffer = 0.05;  // of the step

JobSpec with_changes(JobSpec spec, const Overrides& changes) {
  for (const Override& change : changes) {
    const JobKey key = find_setting(change.key).value();
    change.value.is_null() ? spec.forget(key) : spec.state(key, change.value);
  }
  return spec;
}

/// The first notch that is launched, without as much of the plan's recomputation and offloading as the memory
/// that it frees allows.
std::optional<Advice> offer_of(const Lever& lever, const JobSpec& plan, const Training& training) {
  const auto is_launched = [&](const Overrides& changes) {
    return try_resolve(with_changes(plan, changes)).has_value();
  };
  const auto notch = std::ranges::find_if(lever.notches, is_launched);
  if (notch == lever.notches.end()) return std::nullopt;
  Overrides on_gpu = *notch;
  if (!training.offload.empty()) on_gpu.push_back({"training.offload", Node()});
  Overrides kept = on_gpu;
  if (training.recompute != Recompute::None) kept.push_back({"training.recompute", Node::plain("none")});
  if (training.recompute_layers) kept.push_back({"training.recompute_layers", Node()});
  if (!training.recompute_modules.empty()) kept.push_back({"training.recompute_modules", Node()});
  for (const Overrides& changes : {kept, on_gpu, *notch}) {
    if (!is_launched(changes)) continue;
    Advice offer{changes, lever.kind, estimate(resolve(with_changes(plan, changes)))};
    if (offer.estimate.verdict == Verdict::Fits) return offer;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Advice> offers_beside(const Estimate& plan, JobSpec stated) {
  std::vector<Advice> offers;
  if (!plan.job.model) return offers;
  // What the plan leaves to its framework follows each change, as under --set.
  stated.job = plan.job;
  stated.stated = {};
  for (JobKey key = 0; key < settings().size(); ++key) {
    if (!settings()[key].write(plan.job).is_null()) stated.stated.set(key);
  }
  for (const Default& left_out : plan.job.defaults) {
    if (left_out.is_of_tool) continue;
    if (const std::optional<JobKey> key = find_setting(left_out.key);
        key && key != key_of<&Training::framework>())
      stated.forget(*key);
  }
  for (const Lever& lever : result_levers(plan.job)) {
    std::optional<Advice> offer = offer_of(lever, stated, plan.job.training);
    if (offer && offer->estimate.step_time < plan.step_time * (1 - kLeastOffer))
      offers.push_back(*std::move(offer));
  }
  std::ranges::stable_sort(offers, {}, [](const Advice& one) { return one.estimate.step_time; });
  return offers;
}

}  // namespace rankcast
