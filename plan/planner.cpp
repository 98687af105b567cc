#include "plan/planner.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "job/loader.h"
#include "plan/offers.h"
#include "plan/questions/advised.h"
#include "plan/questions/miss.h"
#include "plan/questions/size.h"
#include "plan/settings.h"

namespace rankcast {
namespace {

void add_plan(Inquiry& inquiry, Estimate estimate, std::string source = {}) {
  Planning& result = inquiry.result;
  if (result.ranks_jobs || result.plans.empty()) {
    for (const std::string& warning : estimate.warnings) inquiry.warn(warning);
  }
  Plan plan{
      .run = whole_run(estimate), .source = std::move(source), .packages = packages_needed(estimate.job)};
  plan.estimate = std::move(estimate);
  result.plans.push_back(std::move(plan));
}

/// Of a search for many layouts. It is rough unless the request is for their list.
SearchOptions survey_options(const Inquiry& inquiry, Ranking ranking) {
  constexpr std::size_t kMostMeshes = 200;
  const bool is_listed = ranking == Ranking::Frontier && inquiry.request.frontier;
  SearchOptions options = inquiry.aside(ranking, is_listed ? 0.5 : 0.25);
  options.top = kMostMeshes;
  options.is_narrow = !is_listed;
  options.widens = false;
  return options;
}

/// The plans are finished, and so can beat the layouts of that search.
std::vector<Estimate> frontier_of(Inquiry& inquiry, const JobSpec& spec, SearchCache* cache) {
  std::vector<Estimate> all = inquiry.plans_of(spec, survey_options(inquiry, Ranking::Frontier), cache);
  for (const Plan& plan : inquiry.result.plans) all.push_back(plan.estimate);
  std::ranges::stable_sort(
      all, {}, [](const Estimate& each) { return std::pair(time_per_token(each), each.peak_device); });
  std::vector<Estimate> frontier;
  for (Estimate& each : all) {
    if (frontier.empty() || each.peak_device < frontier.back().peak_device)
      frontier.push_back(std::move(each));
  }
  return frontier;
}

void survey(Inquiry& inquiry, SearchCache* cache) {
  const std::optional<JobSpec> spec = std::exchange(inquiry.result.unsurveyed, std::nullopt);
  if (!spec) return;
  if (!inquiry.request.frontier) inquiry.result.frontier = frontier_of(inquiry, *spec, cache);
  inquiry.result.best_by_mesh = inquiry.plans_of(*spec, survey_options(inquiry, Ranking::Distinct), cache);
  std::erase_if(inquiry.result.best_by_mesh, [&](const Estimate& rough) {
    return std::ranges::any_of(inquiry.result.plans, [&](const Plan& plan) {
      return mesh_key(plan.estimate.job) == mesh_key(rough.job);
    });
  });
}

void recommend(Planning& planning, const JobSpec& spec) {
  for (Plan& plan : planning.plans)
    plan.tied_with_best = is_tied(planning.plans.front().estimate, plan.estimate);
  Plan& safest = planning.plans[safest_plan(planning.plans)];
  safest.is_recommended = true;
  planning.recommended = safest;
  if (!planning.interrupted) planning.offers = offers_beside(safest.estimate, spec);
}

void add_advised(std::vector<Estimate>& plans, const JobDocument& job, const JobSpec& spec,
                 const SearchOptions& options) {
  std::optional<Estimate> advised = better_by_advice(
      job, spec, options, plans.empty() ? std::nullopt : std::optional(plans.front().step_time));
  if (!advised) return;
  plans.insert(plans.begin(), *std::move(advised));
  if (options.ranking != Ranking::Both && plans.size() > options.top) plans.pop_back();
}

void plan_one_job(Inquiry& inquiry, const JobDocument& stated) {
  const PlanRequest& request = inquiry.request;
  const std::optional<SizedJob> asked = sized(inquiry, stated);
  if (!asked) return;
  const JobSpec spec = inquiry.opened(asked->job);
  SearchResult found = inquiry.counted(*asked, spec, request.search);
  if (found.considered == 0 && !found.interrupted) refuse_without_layouts(spec);
  if (found.considered == 1 && !found.interrupted && request.free.empty() && asked->splits.empty())
    inquiry.warn(
        "the job leaves only one layout to try; --free all also searches the keys that its files state");
  if (!request.free.empty() && !found.interrupted) add_advised(found.plans, asked->job, spec, request.search);
  for (Estimate& estimate : found.plans) add_plan(inquiry, std::move(estimate));
  if (inquiry.result.plans.empty() && request.explains_miss) explain_miss(inquiry, asked->job, spec);
  if (inquiry.result.plans.empty()) return;
  recommend(inquiry.result, spec);
  if (request.frontier) inquiry.result.frontier = frontier_of(inquiry, spec, asked->cache.get());
  inquiry.result.unsurveyed = spec;
  if (request.surveys) survey(inquiry, asked->cache.get());
}

std::string unit_of(const Override& change) {
  const std::string plural = typed_text(change.value) == "1" ? "" : "s";
  if (change.key == "cluster.gpus") return " GPU" + plural;
  return change.key == "cluster.nodes" ? " node" + plural : "";
}

std::string source_of(const VariedJob& job) {
  std::vector<std::string> words;
  if (!job.name.empty()) words.push_back(job.name);
  for (const Override& change : job.changes) words.push_back(typed_text(change.value) + unit_of(change));
  return joined(words, ", ");
}

/// Returns why there is none. A job that cannot be read is an error.
std::string add_best_plan(Inquiry& inquiry, const VariedJob& varied,
                          const std::shared_ptr<SearchCache>& cache) {
  const std::optional<Seconds> deadline = inquiry.request.deadline;
  const bool has_size = std::ranges::count(varied.changes, "cluster.gpus", &Override::key) > 0;
  std::optional<SizedJob> asked =
      has_size && deadline ? SizedJob{with_pinned_batch(inquiry, varied.job)} : sized(inquiry, varied.job);
  if (!asked) return "no number of GPUs meets the deadline";
  if (!inquiry.request.largest && (has_size || !deadline)) asked->cache = cache;
  const JobSpec spec = inquiry.opened(asked->job);
  SearchOptions options = inquiry.request.search;
  options.top = 1;
  // Its runners-up take half of the search of an expert model, which is long already, and seldom win.
  if (spec.job.model && spec.job.model->moe) options.finalists = 1;
  options.ranking = Ranking::Fastest;
  SearchResult found = inquiry.counted(*asked, spec, options);
  if (found.plans.empty() && found.interrupted) return "interrupted";
  if (found.considered == 0 && spec.job.training.seq_len == 0) refuse_without_layouts(spec);
  if (found.plans.empty())
    return found.considered == 0 ? "no layout divides the model and the batch" : "nothing fits";
  Estimate& best = found.plans.front();
  if (deadline && !is_in_time(best, *deadline))
    return fmt::format("takes {}", format_seconds(whole_run(best).totals.value_or(RunTotals{}).wall_time));
  add_plan(inquiry, std::move(best), source_of(varied));
  return {};
}

/// `jobs` stands beside the plans.
void add_scaling(std::span<Plan> plans, std::span<const VariedJob* const> jobs) {
  const auto series = [&](std::size_t i) {
    return std::pair(jobs[i]->name, plans[i].estimate.job.cluster->gpu().name);
  };
  const auto gpu_time = [](const Estimate& estimate) {
    return time_per_token(estimate) * static_cast<double>(estimate.gpus);
  };
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Estimate* smallest = &plans[i].estimate;
    int members = 0;
    for (std::size_t other = 0; other < jobs.size(); ++other) {
      if (series(other) != series(i)) continue;
      ++members;
      if (plans[other].estimate.gpus < smallest->gpus) smallest = &plans[other].estimate;
    }
    if (members > 1) plans[i].scaling_efficiency = gpu_time(*smallest) / gpu_time(plans[i].estimate);
  }
}

/// Whether two jobs are one on different counts of GPUs or nodes, which is the last of their changes.
bool differ_in_size(const VariedJob& a, const VariedJob& b) {
  const auto others = [](const VariedJob& job) {
    return std::span(job.changes).first(job.changes.size() - 1);
  };
  const auto text = [](const Override& change) { return typed_text(change.value); };
  return a.name == b.name && !a.changes.empty() && !b.changes.empty() && !unit_of(a.changes.back()).empty() &&
         std::ranges::equal(others(a), others(b), {}, text, text);
}

/// The sizes of each job from the smallest up, as a search can build on that of a smaller cluster.
std::vector<const VariedJob*> by_size(std::span<const VariedJob> jobs) {
  std::vector<const VariedJob*> order;
  for (const VariedJob& job : jobs) order.push_back(&job);
  const auto ranks = [](const VariedJob* one) {
    return read_job(one->job.document, one->job.folder).job.cluster->ranks();
  };
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::find_if_not(first + 1, order.end(),
                                      [&](const VariedJob* one) { return differ_in_size(**first, *one); });
    std::ranges::stable_sort(first, end, {}, ranks);
    first = end;
  }
  return order;
}

void plan_several_jobs(Inquiry& inquiry, std::span<const VariedJob> jobs) {
  Planning& result = inquiry.result;
  result.ranks_jobs = true;
  std::vector<const VariedJob*> planned;
  std::shared_ptr<SearchCache> cache;
  const VariedJob* last = nullptr;
  for (const VariedJob* job : by_size(jobs)) {
    if (last == nullptr || !differ_in_size(*last, *job)) cache = new_search_cache();
    last = job;
    if (std::string reason = add_best_plan(inquiry, *job, cache); reason.empty()) {
      planned.push_back(job);
    } else {
      result.unplanned.push_back({source_of(*job), std::move(reason)});
    }
  }
  add_scaling(result.plans, planned);
  rank_offers(result.plans, inquiry.request);
}

}  // namespace

Planning plan(std::span<const VariedJob> jobs, const PlanRequest& request) {
  Inquiry inquiry(request);
  jobs.size() == 1 ? plan_one_job(inquiry, jobs.front().job) : plan_several_jobs(inquiry, jobs);
  return std::move(inquiry.result);
}

const Plan& plan_to_run(const Planning& planning) {
  return planning.recommended ? *planning.recommended : planning.plans.front();
}

Planning surveyed(Planning planning, const PlanRequest& request) {
  Inquiry inquiry(request, std::move(planning));
  survey(inquiry, new_search_cache().get());
  return std::move(inquiry.result);
}

Planning narrowed(Planning planning, const PlanRequest& request, Ranking ranking) {
  if (request.search.ranking != Ranking::Both || planning.ranks_jobs) return planning;
  std::set<MeshKey> meshes;
  for (Plan& found : std::exchange(planning.plans, {})) {
    const bool is_taken = ranking == Ranking::Distinct ? meshes.insert(mesh_key(found.estimate.job)).second &&
                                                             meshes.size() <= request.search.top
                                                       : planning.plans.size() < request.search.top;
    if (is_taken || (ranking == Ranking::Distinct && found.is_recommended))
      planning.plans.push_back(std::move(found));
  }
  return planning;
}

}  // namespace rankcast
