// The questions that `plan` answers, each by one search or several.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "plan/advice/advice.h"
#include "plan/compare.h"
#include "plan/search/search.h"
#include "plan/whole_run.h"

namespace rankcast {

enum class Objective : std::uint8_t { Time, Cost };
enum class Largest : std::uint8_t { SeqLen, MicroBatch };

constexpr auto names_of(Objective /*tag*/) {
  return std::to_array<Named<Objective>>({{"time", Objective::Time}, {"cost", Objective::Cost}});
}
constexpr auto names_of(Largest /*tag*/) {
  return std::to_array<Named<Largest>>({{"seq_len", Largest::SeqLen}, {"micro_batch", Largest::MicroBatch}});
}

struct PlanRequest {
  SearchOptions search;
  std::vector<Node> free;  // keys to search although the job states them
  Objective objective = Objective::Time;
  bool frontier = false;
  bool surveys = false;       // also finds the frontier and the best of every mesh
  bool explains_miss = true;  // where nothing fits, finds the closest layout and the remedies
  std::optional<Largest> largest;
  std::optional<Seconds> deadline;  // of the whole run
};

struct Plan {
  Estimate estimate;
  WholeRun run;
  std::string source;  // among several jobs, the name of its own
  /// Its tokens a second for each GPU, over those of the same job on its fewest GPUs.
  std::optional<double> scaling_efficiency;
  /// Whether the error of the estimates could rank it ahead of the first plan. True of that plan itself.
  bool tied_with_best = true;
  bool is_recommended = false;
  std::vector<std::string> packages;  // that its settings need beyond the framework
};

/// One of several jobs that has no plan.
struct Unplanned {
  std::string source;
  std::string reason;
};

struct Planning {
  bool ranks_jobs = false;         // then each plan is the best of one job
  std::vector<Plan> plans;         // best first
  std::vector<Estimate> frontier;  // of time against memory, the fastest first
  std::vector<Estimate> best_by_mesh;
  std::optional<JobSpec>
      unsurveyed;  // the job of the plans, where `surveyed` has yet to find those two lists
  std::vector<Unplanned> unplanned;
  /// Of one job: the plan to run. It is the first of `plans`, or one within its error that is safer.
  std::optional<Plan> recommended;
  std::vector<Advice> offers;  // changes to that plan which gain much, and also change what is learned

  // Where nothing fits.
  std::optional<Estimate> closest_miss;
  std::vector<Advice> remedies;  // each with a plan

  std::int64_t considered = 0;
  std::int64_t simulated = 0;
  std::optional<double> gap;  // the largest of the searches that gave the plans
  bool interrupted = false;
  std::vector<std::string> warnings;
};

/// The plans of one job, or the best of each of several.
Planning plan(std::span<const VariedJob> jobs, const PlanRequest& request);

/// The plan that is written and exported, of a planning that has any.
const Plan& plan_to_run(const Planning& planning);

/// With the frontier and the best of every mesh, as if the request had asked for them.
Planning surveyed(Planning planning, const PlanRequest& request);

/// Of a search by `Ranking::Both`, with only the plans that `ranking` takes; a list by mesh keeps the
/// recommended one too. Any other is left as it is.
Planning narrowed(Planning planning, const PlanRequest& request, Ranking ranking);

}  // namespace rankcast
