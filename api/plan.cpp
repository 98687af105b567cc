// Makes the jobs of a request, and hands them to the planner.
#include "api/plan.h"

#include <algorithm>
#include <map>

#include "api/recipe.h"
#include "base/text.h"
#include "job/loader.h"
#include "launch/launchable.h"
#include "reports/plan/pages.h"
#include "reports/plan/plan_report.h"

namespace rankcast::api {
namespace {

/// The prices go with the kinds of GPU, in order. The kind is each job's first change.
void set_prices(std::span<VariedJob> jobs, std::span<const Variation> clusters, const Variation& prices) {
  const Place& place = prices.values.front().place();
  if (clusters.empty() || clusters[0].key != "cluster.gpu" ||
      clusters[0].values.size() != prices.values.size()) {
    fail(place, "commas part this into {} prices; give one, such as 2.5, or one for each kind in --gpu",
         prices.values.size());
  }
  std::map<std::string, Node> price_of;
  for (std::size_t i = 0; i < prices.values.size(); ++i) {
    const std::string kind = typed_text(clusters[0].values[i]);
    if (!price_of.emplace(kind, prices.values[i]).second)
      fail(place, "{} has two prices; name it once in --gpu", excerpt(kind));
  }
  for (VariedJob& job : jobs)
    override_key(job.job.document, prices.key, price_of.at(typed_text(job.changes.front().value)));
}

PlanRequest supervised(PlanRequest question, const Context& context) {
  question.search.stop = context.stop_flag();
  return question;
}

/// People get the best plan of each mesh, and programs the strict top. A search by `Ranking::Both` serves
/// either.
Ranking ranking_for(Format format) {
  return format == Format::Table || format == Format::Markdown ? Ranking::Distinct : Ranking::Fastest;
}

}  // namespace

PlanningReport plan(const PlanningRequest& request, const Context& context) {
  JobRequest open = request.jobs;
  open.frees_defaults = true;
  auto [named, warnings, waived] = read_each(open, context);
  std::vector<VariedJob> jobs = vary(named, request.clusters);
  if (request.prices) set_prices(jobs, request.clusters, *request.prices);
  if (jobs.size() > 1 && request.question.frontier)
    fail(Place::flag("--pareto"), "this takes one job, and {} are given; plan them one by one", jobs.size());
  for (VariedJob& job : jobs) {
    if (request.target != nullptr) aim_at(request.target, job.job);
  }
  // An export is a new script, and whoever names an engine has a launcher for it.
  const auto names_engine = [](const Override& change) {
    return find_setting(change.key) == key_of<&Training::engine>();
  };
  const bool keeps_to_tool =
      request.target == nullptr && std::ranges::none_of(request.jobs.overrides, names_engine);
  auto [planning, recipe] =
      plan_in_own_words(jobs, supervised(request.question, context), keeps_to_tool, request.jobs, context);
  context.warn_of(planning.warnings);
  planning.warnings.insert(planning.warnings.begin(), warnings.begin(), warnings.end());
  return {request.question, std::move(planning), request.command, std::move(waived), std::move(recipe)};
}

std::string launch_text(const PlanningReport& report, Target target, const Context& context) {
  return with_waived_noted(launch_text(plan_to_run(report.planning).estimate.job, target, context),
                           report.waived);
}

std::string render(const PlanningReport& report, Format format, bool coloured) {
  return render_planning(narrowed(report.planning, report.question, ranking_for(format)), report.question,
                         format, coloured, report.recipe ? &*report.recipe : nullptr);
}

std::string page_of(const PlanningReport& report, const Context& context) {
  if (report.planning.plans.empty() && !report.planning.closest_miss) return {};
  Planning planning = narrowed(report.planning, report.question, Ranking::Distinct);
  if (planning.unsurveyed) planning = surveyed(std::move(planning), supervised(report.question, context));
  return plan_page(planning, report.question, report.command,
                   render(report, Format::Table, /*coloured=*/false),
                   report.recipe ? &*report.recipe : nullptr);
}

Comparison compare(const CompareRequest& request, const Context& context) {
  const auto [jobs, warnings, waived] = read_each(request.jobs, context);
  Comparison comparison = rankcast::compare(jobs, request.variations);
  context.warn_of(comparison.warnings);
  comparison.warnings.insert(comparison.warnings.begin(), warnings.begin(), warnings.end());
  return comparison;
}

std::string page_of(const Comparison& comparison, const Context& /*context*/) {
  return compare_page(comparison);
}

}  // namespace rankcast::api
