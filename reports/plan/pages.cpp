// The data of reports/page/compare.js and plan.js.
#include "reports/plan/pages.h"

#include <algorithm>

#include "base/text.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/json.h"
#include "reports/estimate/page.h"
#include "reports/estimate/screen.h"
#include "reports/html_page.h"
#include "reports/json_list.h"
#include "reports/plan/compare_report.h"
#include "reports/plan/plan_report.h"
#include "reports/plan/plan_words.h"
#include "reports/plan/readings.h"
#include "reports/plan/run_report.h"
#include "reports/plan/sharding_report.h"

namespace rankcast {
namespace {

/// The `Layout` of reports/page/shared/layouts.js. Its estimate keeps only the limiting rank.
void write_layout(JsonWriter& json, const Estimate& estimate, const WholeRun& run, bool is_planned) {
  Estimate brief = estimate;
  brief.ranks = {limiting_rank(estimate)};
  brief.limiting = 0;
  brief.collectives.clear();
  write_estimate_fields(json.key("estimate").begin_object(), brief);
  json.end_object().field("limit", limit_words(estimate));
  write_list(json.field("job_title", job_title(estimate)), "flags",
             is_planned && estimate.job.model ? layout_flags(estimate.job) : std::vector<std::string>());
  write_time_parts(json, estimate, busiest_rank(estimate));
  write_run(json, run);
  Sheet remarks;
  if (is_planned) add_needs(remarks, estimate);
  add_remarks(remarks, estimate);
  write_sheet(json, "remarks", remarks);
  Sheet notes;
  if (is_planned && estimate.job.program) add_sharding(notes, estimate.job);
  add_run(notes, run);
  write_sheet(json, "notes", notes);
}

struct Point {
  const Estimate* estimate = nullptr;
  std::string source;
  WholeRun run;
  bool is_tied = true;  // with the first plan
  std::optional<double> scaling_efficiency;
  std::optional<std::size_t> place;  // among the plans that the terminal lists
  bool is_recommended = false;
  std::string telling_flags;
};

/// Each layout once: the best plan, and then the others from the fastest on. Jobs keep their ranking.
std::vector<Point> points_of(const Planning& planning) {
  std::vector<Point> points;
  points.reserve(planning.plans.size());
  for (const Plan& plan : planning.plans)
    points.push_back({&plan.estimate, plan.source, plan.run, plan.tied_with_best, plan.scaling_efficiency,
                      points.size() + 1, plan.is_recommended});
  for (const std::vector<Estimate>* estimates : {&planning.frontier, &planning.best_by_mesh}) {
    for (const Estimate& estimate : *estimates) {
      const auto is_it = [&](const Point& point) {
        return point.estimate->step_time == estimate.step_time &&
               layout_flags(point.estimate->job) == layout_flags(estimate.job);
      };
      if (std::ranges::none_of(points, is_it))
        points.push_back({&estimate, "", whole_run(estimate), is_tied(*points.at(0).estimate, estimate)});
    }
  }
  if (!planning.ranks_jobs && !points.empty()) {
    std::ranges::stable_sort(std::span(points).subspan(1), {},
                             [](const Point& point) { return point.estimate->step_time; });
  }
  if (planning.closest_miss) points.push_back({&*planning.closest_miss, "the closest miss"});
  std::vector<const Estimate*> layouts;
  std::ranges::transform(points, std::back_inserter(layouts), &Point::estimate);
  const std::vector<std::string> flags = telling_flags(layouts);
  for (std::size_t i = 0; i < points.size() && !planning.ranks_jobs; ++i) points[i].telling_flags = flags[i];
  return points;
}

bool recomputes(const Job& job) {
  return job.training.recompute != Recompute::None || !job.training.recompute_modules.empty();
}

/// The columns that tell the layouts apart.
void write_settings(JsonWriter& json, const Point& point) {
  const Job& job = point.estimate->job;
  const Parallel& parallel = job.parallel;
  json.field("source", point.source).key("settings").begin_object();
  if (job.program) {
    json.field("mesh", mesh_words(*point.estimate));
  } else {
    json.field("tp", parallel.tp).field("cp", parallel.cp).field("pp", parallel.pp).field("dp", parallel.dp);
  }
  std::string schedule(parallel.pp > 1 ? name_of(parallel.schedule) : "");
  if (parallel.pp > 1 && parallel.virtual_stages > 1) schedule += fmt::format("×{}", parallel.virtual_stages);
  json.field("ep", parallel.ep).field("schedule", schedule).field("ZeRO", parallel.zero);
  job.model ? json.field("mbs", job.training.micro_batch)
            : json.field("microbatches", job.training.grad_accum);
  json.field("recompute", recomputes(job) ? recompute_words(job) : "");
  json.field("offload", value_words(job, key_of<&Training::offload>()));
  json.field("differs by", point.telling_flags).end_object();
}

void write_point(JsonWriter& json, const Point& point, const Estimate& first) {
  const Job& job = point.estimate->job;
  const Parallel& parallel = job.parallel;
  std::vector<std::string> words = layout_words(job);
  words.push_back(job.model ? fmt::format("micro-batch {}", job.training.micro_batch)
                            : fmt::format("grad_accum {}", job.training.grad_accum));
  if (recomputes(job)) words.push_back("recompute " + recompute_words(job));
  if (!job.training.offload.empty())
    words.push_back("offload " + value_words(job, key_of<&Training::offload>()));
  if (!point.telling_flags.empty()) words.push_back(point.telling_flags);
  if (!point.source.empty()) words.insert(words.begin(), point.source);
  json.begin_object().field("name", joined(words, " · ")).field("tied", point.is_tied);
  const bool is_preferred = point.is_recommended && point.estimate != &first;
  json.field("preferred", is_preferred ? preference_words(*point.estimate, first) : "");
  json.field("against", difference_words(first, *point.estimate));
  json.field("scaling_efficiency", point.scaling_efficiency).field("place", point.place);
  // The parts of a `MeshKey`, so that the fastest layout under any choice of them is on the page.
  json.key("degrees").begin_object();
  for (const auto& [axis, size] :
       {std::pair("tp", parallel.tp), {"cp", parallel.cp}, {"pp", parallel.pp}, {"ep", parallel.ep}})
    json.field(axis, std::to_string(size));
  json.field("zero", parallel.zero == 3 ? "3" : "0,1,2").end_object();
  write_settings(json, point);
  write_layout(json, *point.estimate, point.run, /*is_planned=*/true);
  json.end_object();
}

std::string plan_title(const Planning& planning, const PlanRequest& request, const Estimate& first) {
  if (!planning.ranks_jobs) return page_title(first);
  const char* order = request.deadline ? "smallest" : "fastest";
  if (request.objective == Objective::Cost) order = "cheapest";
  return fmt::format("{}: each job at its best, the {} first", model_title(first.job), order);
}

}  // namespace

std::string compare_page(const Comparison& comparison) {
  const Estimate& best = comparison.rows[comparison.ranking.front()].estimate.value();
  const std::string title = page_title(best);
  JsonWriter json;
  write_list(json.begin_object().field("title", title), "chips",
             std::array{parameter_words(best), framework_words(best.job)});
  json.field("why", winner_words(comparison)).field("best", comparison.ranking.front());
  write_list(json, "warnings", comparison.warnings);
  json.key("rows").begin_array();
  for (std::size_t i = 0; i < comparison.rows.size(); ++i) {
    const Compared& row = comparison.rows[i];
    json.begin_object().field("name", row_title(comparison, i)).field("error", row.error);
    if (row.estimate) write_layout(json, *row.estimate, row.run, /*is_planned=*/false);
    json.end_object();
  }
  return html_page("compare", title, json.end_array().end_object().text(),
                   render(comparison, Format::Table, /*coloured=*/false));
}

std::string plan_page(const Planning& planning, const PlanRequest& request,
                      std::span<const std::string> command, std::string_view report,
                      const RecipePlan* recipe) {
  const std::vector<Point> points = points_of(planning);
  const Estimate& first = *points.at(0).estimate;
  const std::string title = plan_title(planning, request, first);
  std::vector<std::string> chips;
  if (!planning.ranks_jobs) {
    chips = {parameter_words(first), framework_words(first.job), step_batch_words(first.job),
             std::string(name_of(first.job.training.precision))};
  }
  JsonWriter json;
  write_list(json.begin_object().field("title", title), "chips", chips);
  json.field("searched", search_words(planning));
  json.field("plans", planning.plans.size()).field("considered", planning.considered);
  json.field("ranks_jobs", planning.ranks_jobs).field("finding", finding_words(planning, request));
  Sheet lines;
  if (recipe != nullptr) add_recipe_plan(lines, *recipe, plan_to_run(planning).estimate);
  write_sheet(json, "recipe", lines);
  Sheet offers;
  add_other_ways(offers, planning);
  write_sheet(json, "offers", offers);
  std::vector<std::string> unplanned;
  unplanned.reserve(planning.unplanned.size());
  for (const Unplanned& job : planning.unplanned) unplanned.push_back(job.source + ": " + job.reason);
  write_list(json, "unplanned", unplanned);
  write_list(json, "warnings", planning.warnings);
  write_list(json, "command", command);
  json.key("layouts").begin_array();
  for (const Point& point : points) write_point(json, point, first);
  return html_page("plan", title, json.end_array().end_object().text(), report);
}

}  // namespace rankcast
