#include "plan/search/cuts.h"

#include <algorithm>

#include "job/loader.h"
#include "job/profile/profile.h"
#include "plan/search/choices.h"
#include "sim/schedule/schedule.h"

namespace rankcast {
namespace {

constexpr int kUsualVirtualStages = 8;

/// Whether one of the framework's rules refuses the job by keys that it already states. Most combinations of
/// pp, zero and a schedule end so, and would otherwise be resolved under every count of chunks.
bool is_ruled_out(const JobSpec& spec) {
  KeySet known;
  // Resolving a job keeps the values of these, but that `nvme` adds to `offload`.
  for (const JobKey key : {key_of<&Parallel::tp>(), key_of<&Parallel::cp>(), key_of<&Parallel::pp>(),
                           key_of<&Parallel::ep>(), key_of<&Parallel::zero>(), key_of<&Parallel::schedule>(),
                           key_of<&Training::recompute>(), key_of<&Training::offload>()}) {
    if (spec.stated.test(key)) known.set(key);
  }
  if (spec.states<&Training::nvme>()) known.reset(key_of<&Training::offload>());
  return std::ranges::any_of(spec.profile->rules, [&](const LaunchRule& rule) {
    return rule.verdict != LaunchRule::Verdict::Warned && rule.when.tests_only(known) &&
           rule.when.holds(spec.job);
  });
}

std::vector<ScheduleKind> schedules(const JobSpec& spec) {
  using enum ScheduleKind;
  if (spec.job.parallel.pp == 1) return {OneFOneB};
  if (!trains(spec.job)) return {OneFOneB, Interleaved};
  return generated_schedules();
}

/// A few, and those whose chunks hold the layers evenly, with or without the embedding and the head among
/// them.
std::vector<int> chunks_a_rank(const JobSpec& spec) {
  const Parallel& parallel = spec.job.parallel;
  if (parallel.schedule != ScheduleKind::Interleaved || !parallel.layers_per_stage.empty()) return {};
  const int layers = spec.job.model->layers;
  std::vector<int> counts;
  for (int count = 2; count * parallel.pp <= layers + 2; ++count) {
    const std::int64_t chunks = count * parallel.pp;
    if (count <= kUsualVirtualStages || round_up(layers, chunks) - layers <= 2) counts.push_back(count);
  }
  return counts;
}

}  // namespace

void Cut::state_in(JobSpec& spec) const {
  if (schedule != ScheduleKind::File) spec.state<&Parallel::schedule>(schedule);
  spec.state<&Parallel::virtual_stages>(virtual_stages);
  spec.state<&Parallel::layers_per_stage>(layers_per_stage);
}

std::vector<Cut> cuts_of(const JobSpec& spec, Outlines& outlines, bool one_will_do) {
  if (is_ruled_out(spec)) return {};
  std::vector<Cut> cuts;
  const auto is_done = [&] { return one_will_do && !cuts.empty(); };
  const auto add_cuts = [&](JobSpec chunked) {
    if (is_done()) return;
    std::optional<Job> job = try_resolve(chunked);
    if (job)
      cuts.push_back({job->parallel.schedule, job->parallel.virtual_stages, job->parallel.layers_per_stage});
    if ((job && one_will_do) || chunked.states<&Parallel::layers_per_stage>() || chunked.job.parallel.pp == 1)
      return;
    chunked.state<&Parallel::layers_per_stage>({});
    job = try_resolve(chunked);
    if (!job) return;
    const int count = job->parallel.virtual_stages;
    for (const std::vector<int>& split : outlines.of(*job, count).uneven_splits)
      cuts.push_back({job->parallel.schedule, count, split});
  };
  branch<&Parallel::schedule>(spec, schedules(spec), [&](const JobSpec& scheduled) {
    if (!is_done() && !is_ruled_out(scheduled))
      branch<&Parallel::virtual_stages>(scheduled, chunks_a_rank(scheduled), add_cuts);
  });
  return cuts;
}

}  // namespace rankcast
