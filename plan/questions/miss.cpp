#include "plan/questions/miss.h"

#include <algorithm>

#include "job/loader.h"
#include "plan/advice/levers.h"
#include "plan/sizing.h"

namespace rankcast {
namespace {

constexpr std::int64_t kMostGrowth = 64;  // of a cluster on which nothing fits

std::optional<Estimate> closest_miss(Inquiry& inquiry, const JobDocument& job, const JobSpec& spec) {
  const SearchOptions options = inquiry.aside(Ranking::Leanest, /*effort=*/0.25);
  std::vector<Estimate> closest = inquiry.plans_of(leanest(spec), options);
  if (closest.empty()) closest = inquiry.plans_of(spec, options);
  if (std::optional<Estimate> own = own_layout(job); own && !inquiry.result.interrupted)
    closest.push_back(*std::move(own));
  return closest.empty() ? std::nullopt : std::optional(std::ranges::min(closest, {}, overflow));
}

/// Returns whether the changed job has a plan. That is the best of a rough search, so `plan` may do better.
bool add_remedy(Inquiry& inquiry, const JobDocument& job, const Overrides& changes, AdviceKind kind) {
  SearchOptions options = inquiry.aside();
  options.is_narrow = true;
  options.widens = kind != AdviceKind::Setting;
  try {
    std::vector<Estimate> best = inquiry.plans_of(inquiry.opened(changed(job, changes)), options);
    if (!best.empty()) inquiry.result.remedies.push_back({changes, kind, std::move(best.front())});
    return !best.empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void explain_miss(Inquiry& inquiry, const JobDocument& job, const JobSpec& spec) {
  std::optional<Estimate>& miss = inquiry.result.closest_miss;
  miss = closest_miss(inquiry, job, spec);
  if (!miss) return;
  for (const std::string& warning : miss->warnings) inquiry.warn(warning);
  const std::int64_t gpus = miss->job.cluster->ranks();
  const std::int64_t most = std::min(kMostGpusTried, kMostGrowth * std::max<std::int64_t>(gpus, 8));
  const auto fits_on = [&](std::int64_t count) {
    return inquiry.any_fit(changed(job, on_gpus(count)), Inquiry::Look::Quick).has_value();
  };
  if (const std::optional<std::int64_t> enough = fewest_gpus(*miss->job.cluster, gpus + 1, most, fits_on))
    add_remedy(inquiry, job, on_gpus(*enough), AdviceKind::Hardware);
  // The search has tried offloading, unless the job rules that out.
  for (const Lever& lever : levers_beyond_layouts(miss->job, spec.states<&Training::offload>())) {
    for (const Overrides& changes : lever.notches) {
      if (add_remedy(inquiry, job, changes, lever.kind)) break;
    }
  }
}

}  // namespace rankcast
