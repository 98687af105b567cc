// Resolves a job under the target's profile, and says what that changes.
#include "launch/launchable.h"

#include <algorithm>

#include "base/document.h"
#include "base/text.h"
#include "job/estimate.h"
#include "job/loader.h"
#include "job/profile/profile.h"
#include "launch/table.h"

namespace rankcast {
namespace {

/// Each as "zero = 3 (was 0)".
std::vector<std::string> changed_settings(const Job& before, const Job& after) {
  std::vector<std::string> changes;
  const launch::KeyValues earlier = launch::launch_keys(before);
  for (const auto& [key, value] : launch::launch_keys(after)) {
    const auto old = earlier.find(key);
    if (old != earlier.end() && old->second != value)
      changes.push_back(fmt::format("{} = {} (was {})", key.substr(key.find('.') + 1), value, old->second));
  }
  return changes;
}

/// The framework that a job must take to run on the target; empty where it can keep its own.
std::string_view framework_for(Target target, const JobSpec& spec) {
  const std::string_view own = target->profile.empty() ? target->name : target->profile;
  const std::optional<Job> job = try_resolve(spec, Forks::Allowed);
  const Training& training = job ? job->training : spec.job.training;
  if (!spec.states<&Training::framework>() || !runs_on(training, target)) return own;
  // A job for torchtitan at large takes the defaults and limits of the release that is to run it.
  const bool is_wider = training.framework_file.empty() && training.framework != own &&
                        std::ranges::count(preset_profile(own)->chain, training.framework) != 0;
  return is_wider ? own : std::string_view();
}

Job resolved_for(Target target, JobSpec spec) {
  const std::optional<Job> own = try_resolve(spec, Forks::Allowed);
  std::vector<std::string> warnings;
  const Training& training = own ? own->training : spec.job.training;
  if (spec.states<&Training::framework>() && !runs_on(training, target)) {
    warnings.push_back(
        fmt::format("the job names framework = {}; for its estimate on the target, add --framework {}",
                    spec.job.training.framework, target->name));
    spec.forget<&Training::engine>();
  }
  const std::string_view framework = framework_for(target, spec);
  if (framework.empty()) return resolve(spec);
  spec.state(key_of<&Training::framework>(), Node::plain(std::string(framework), Place::flag("--to")));
  Job job = resolve(spec);
  const auto changes = own && job.model ? changed_settings(*own, job) : std::vector<std::string>();
  if (own && !changes.empty()) {
    warnings.push_back(
        fmt::format("the defaults of {} replace those of {}: {}; state in the job what is to stay", framework,
                    own->training.framework, listed(changes, "and")));
  }
  job.warnings.insert(job.warnings.begin(), warnings.begin(), warnings.end());
  return job;
}

/// Nothing for a job that cannot be estimated, which may still be launched.
std::optional<Verdict> verdict_of(const Job& job) {
  try {
    return estimate(job).verdict;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void aim_at(Target target, JobDocument& job) {
  const Place place = Place::flag("--export");
  const JobSpec spec = read_job(job.document, job.folder);
  if (spec.states<&Training::framework>() && !runs_on(spec.job.training, target)) {
    fail(place, "the job names framework = {0}, which {1} does not run; add --framework {1}",
         spec.job.training.framework, target->name);
  }
  // The search must keep to the limits of the target's release, where the job's own profile has others.
  std::string_view framework = framework_for(target, spec);
  if (framework.empty() && spec.job.training.framework_file.empty()) framework = target->profile;
  if (!framework.empty())
    override_key(job.document, "training.framework", Node::plain(std::string(framework), place));
  // TRL's KTO takes no microbatch of 1, which is where a search starts.
  if (target == &launch::kTransformers && spec.job.training.method == Method::Kto &&
      !spec.states<&Training::micro_batch>() && job.document.find_path("search.micro_batch") == nullptr)
    job.document.set_path("search.micro_batch", parse_document("[2, 4, 8, 16, 32, 64]", place));
}

Job launchable_job(const JobDocument& stated, Target target) {
  Job job = resolved_for(target, read_job(stated.document, stated.folder));
  // Only the simulator knows what a balanced split is.
  if (job.model && job.parallel.layers_per_stage.empty())
    job.parallel.layers_per_stage = estimate(job).job.parallel.layers_per_stage;
  if (const std::optional<Verdict> verdict = verdict_of(job); verdict && verdict != Verdict::Fits) {
    job.warnings.push_back(
        fmt::format("this job {}; see rankcast estimate, or let rankcast plan find a layout that fits",
                    verdict == Verdict::Oom ? "is predicted to run out of memory"
                                            : "is tight, and may run out of memory"));
  }
  return job;
}

}  // namespace rankcast
