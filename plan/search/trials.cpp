#include "plan/search/trials.h"

#include <algorithm>

#include "job/methods/passes.h"
#include "plan/search/bounds.h"

namespace rankcast {
namespace {

constexpr double kEffortOfOp = 1;  // that is lowered, counted and priced
constexpr double kEffortOfWalk = 40;
constexpr double kEffortOfAction = 0.03;
constexpr double kEffortOfPhases = 3000;  // of an estimate that has several programs

}  // namespace

const Workload& Trials::workload_of(const Job& job, const PipelineTraits& traits) {
  const auto key = std::tuple(recipe_of(job, traits), Costs(job.behaviour), job.parallel.overlap.ep);
  auto found = workloads_.find(key);
  if (found != workloads_.end()) return found->second;
  found = workloads_.emplace(key, prepare(job, traits, /*fold=*/true, &lowerings_)).first;
  effort_ += kEffortOfOp * real(std::ssize(found->second.lowered->program.order));
  return found->second;
}

std::optional<Estimate> Trials::simulated(const Job& job, const PipelineTraits& traits,
                                          const Screen& screen) {
  try {
    if (!is_one_pass(job)) {
      effort_ += kEffortOfPhases;
      return estimate(job, {}, &lowerings_);
    }
    const Workload& workload = workload_of(job, traits);
    Schedule schedule = schedule_of(job);
    const double walk = kEffortOfWalk + kEffortOfAction * real(std::ssize(schedule.actions) *
                                                               std::ssize(schedule.actions.front()));
    effort_ += walk;
    if (screen && !job.parallel.layers_per_stage.empty() &&
        !std::ranges::all_of(early_memory(job, workload), screen))
      return std::nullopt;
    effort_ += walk * workload.classes.size();
    return estimate(job, workload, std::move(schedule));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace rankcast
