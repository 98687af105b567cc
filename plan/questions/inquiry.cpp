#include "plan/questions/inquiry.h"

#include <algorithm>

#include "job/loader.h"
#include "job/profile/profile.h"
#include "plan/search/freedom.h"

namespace rankcast {

/// A kernel of the loss that the framework's release refuses would rule out every layout, so the search
/// chooses another.
JobSpec Inquiry::opened(const JobDocument& job) {
  JobSpec spec = read_job(job.document, job.folder);
  free_keys(spec, request.free);
  const JobKey loss = key_of<&Training::fused_loss>();
  for (const LaunchRule& rule : spec.profile->rules) {
    if (!spec.job.model || !spec.stated.test(loss) || rule.verdict != LaunchRule::Verdict::NeedsRelease ||
        !rule.when.keys().test(loss) || !rule.when.holds(spec.job))
      continue;
    warn(fmt::format("plan chooses fused_loss itself: {}", rule.reason));
    spec.forget(loss);
  }
  return spec;
}

SearchResult Inquiry::counted(const SizedJob& sized, const JobSpec& spec, SearchOptions options) {
  options.splits = sized.splits;
  SearchResult found = search(spec, options, sized.cache.get());
  result.considered += found.considered;
  result.simulated += found.simulated;
  result.gap = std::max(result.gap, found.gap);
  result.interrupted = result.interrupted || found.interrupted;
  return found;
}

SearchOptions Inquiry::aside(Ranking ranking, double effort) const {
  SearchOptions options = request.search;
  options.ranking = ranking;
  options.top = 1;
  options.is_aside = true;
  options.effort *= effort;
  return options;
}

std::vector<Estimate> Inquiry::plans_of(const JobSpec& spec, const SearchOptions& options,
                                        SearchCache* cache) {
  if (result.interrupted) return {};
  SearchResult found = search(spec, options, cache);
  result.interrupted = found.interrupted;
  return std::move(found.plans);
}

std::optional<Estimate> Inquiry::any_fit(const JobDocument& job, Look look, const SequenceSplits& splits,
                                         const std::function<void(JobSpec&)>& pin) {
  if (result.interrupted) return std::nullopt;
  SearchOptions options = aside();
  options.takes_any = true;
  options.splits = splits;
  options.is_narrow = look == Look::Quick;
  options.widens = look == Look::Thorough;
  try {
    JobSpec spec = opened(job);
    if (pin) pin(spec);
    SearchResult found = search(leanest(spec, /*recomputes=*/look == Look::Quick), options);
    // The job's other keys may rule the leanest layouts out, as an expert overlap does full recomputation.
    if (found.considered == 0) found = search(spec, options);
    result.interrupted = found.interrupted;
    return found.plans.empty() ? std::nullopt : std::optional(std::move(found.plans.front()));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void Inquiry::warn(const std::string& warning) {
  if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
}

JobSpec leanest(JobSpec spec, bool recomputes) {
  if (!spec.states<&Training::micro_batch>() && !spec.states<&Training::grad_accum>())
    spec.state<&Training::micro_batch>(1);
  if (recomputes && !spec.states<&Training::recompute>() && trains(spec.job))
    spec.state<&Training::recompute>(Recompute::Full);
  return spec;
}

std::optional<Estimate> own_layout(const JobDocument& job) {
  const JobSpec spec = read_job(job.document, job.folder);
  if (spec.job.search || !try_resolve(spec)) return std::nullopt;
  try {
    return estimate(resolve(spec));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

JobDocument with_count(const JobDocument& job, const char* key, std::int64_t count) {
  return changed(job, std::array{Override{key, Node::integer(count)}});
}

void refuse_without_layouts(const JobSpec& spec) {
  std::string reason = "it is invalid under each value in its search map, or in its ramp-up";
  const Job job = resolve(spec);
  for (const LaunchRule& rule : spec.profile->rules) {
    if (rule.verdict != LaunchRule::Verdict::Warned && rule.when.holds(job))
      reason = rule.message(job) + ", or framework = generic";
  }
  fail(spec.origin->document, "the job has no layout that can be launched: {}", reason);
}

}  // namespace rankcast
