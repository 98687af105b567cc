#include "plan/statable.h"

#include <algorithm>
#include <vector>

#include "plan/search/freedom.h"

namespace rankcast {
namespace {

Override value_in(const Job& job, JobKey key) {
  return {std::string(settings()[key].info.name), settings()[key].write(job)};
}

/// One file of an engine's gives several of these, and a sharding group hangs on the degrees, so they are
/// asked for together.
std::vector<JobKey> keys_of_engine(const JobSpec& spec, const Job& job) {
  const Parallel& parallel = job.parallel;
  const bool has_replicas = parallel.shard_group < parallel.dp * parallel.cp;
  std::vector<JobKey> keys;
  for (const auto& [key, matters] :
       {std::pair(key_of<&Training::engine>(), job.training.engine.has_value()),
        {key_of<&Parallel::zero>(), true},
        {key_of<&Training::offload>(), true},
        {key_of<&Training::recompute>(), true},
        {key_of<&Parallel::reshard_after_forward>(), parallel.zero == 3},
        {key_of<&Parallel::tp>(), has_replicas},
        {key_of<&Parallel::cp>(), has_replicas},
        {key_of<&Parallel::shard_group>(), has_replicas},
        {key_of<&Overlap::grad_reduce>(), spec.states<&Overlap::grad_reduce>()},
        {key_of<&Overlap::param_gather>(), spec.states<&Overlap::param_gather>()}}) {
    if (matters) keys.push_back(key);
  }
  return keys;
}

/// Whether a tool needs no setting for the key, as others imply its value.
bool is_implied(const Job& job, JobKey key) {
  const Parallel& parallel = job.parallel;
  if (key == key_of<&Parallel::schedule>())
    return parallel.schedule == ScheduleKind::OneFOneB || parallel.schedule == ScheduleKind::Interleaved;
  if (key == key_of<&Parallel::layers_per_stage>()) {
    const std::vector<int>& layers = parallel.layers_per_stage;
    return !layers.empty() && std::ranges::min(layers) == std::ranges::max(layers);
  }
  if (key == key_of<&Parallel::etp>()) return parallel.tp == 1;
  return key == key_of<&Parallel::dp>() || key == key_of<&Training::grad_accum>() ||
         key == key_of<&Parallel::shard_group>() || key == key_of<&Parallel::reshard_after_forward>();
}

}  // namespace

bool can_state(const StateTest& test, const JobSpec& spec, const Job& job) {
  if (!test) return true;
  const std::vector<JobKey> together = keys_of_engine(spec, job);
  std::vector<Override> values;
  values.reserve(together.size());
  for (const JobKey key : together) values.push_back(value_in(job, key));
  return test(values) && std::ranges::all_of(searched_keys(), [&](JobKey key) {
           return !spec.stated.test(key) || std::ranges::count(together, key) > 0 || is_implied(job, key) ||
                  test(std::array{value_in(job, key)});
         });
}

}  // namespace rankcast
