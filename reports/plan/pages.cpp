// The data of reports/page/compare.js and plan.js.
#include "reports/plan/pages.h"

#include <algorithm>

#include "base/text.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/json.h"
#include "reports/html_page.h"
#include "reports/json_list.h"
#include "reports/plan/compare_report.h"
#include "reports/plan/readings.h"

namespace rankcast {
namespace {

/// With two ranks: the limiting one, and the busiest.
void write_brief(JsonWriter& json, const Estimate& estimate) {
  Estimate brief = estimate;
  brief.ranks = {limiting_rank(estimate), busiest_rank(estimate)};
  brief.limiting = 0;
  brief.collectives.clear();
  write_estimate_fields(json.key("estimate").begin_object(), brief);
  json.end_object().field("limit", limit_words(estimate));
}

struct Point {
  const Estimate* estimate = nullptr;
  std::string source;
  bool on_frontier = false;
};

/// The plans first, and each layout once.
std::vector<Point> points_of(const Planning& planning) {
  std::vector<Point> points;
  const auto add = [&](const Estimate& estimate, bool on_frontier) {
    const auto known = std::ranges::find_if(points, [&](const Point& point) {
      return point.estimate->step_time == estimate.step_time &&
             layout_flags(point.estimate->job) == layout_flags(estimate.job);
    });
    (known != points.end() ? *known : points.emplace_back(&estimate)).on_frontier |= on_frontier;
  };
  for (const Plan& plan : planning.plans) points.push_back({&plan.estimate, plan.source});
  for (const Estimate& estimate : planning.frontier) add(estimate, true);
  for (const Estimate& estimate : planning.best_by_mesh) add(estimate, false);
  if (planning.closest_miss) points.push_back({&*planning.closest_miss, "the closest miss"});
  return points;
}

void write_point(JsonWriter& json, const Point& point) {
  const Job& job = point.estimate->job;
  const Parallel& parallel = job.parallel;
  std::vector<std::string> words = layout_words(job);
  words.push_back(fmt::format("micro-batch {}", job.training.micro_batch));
  if (job.training.recompute != Recompute::None) words.push_back("recompute " + recompute_words(job));
  if (!point.source.empty()) words.insert(words.begin(), point.source);
  json.begin_object().field("name", joined(words, " · ")).field("on_frontier", point.on_frontier);
  json.key("degrees")
      .begin_object()
      .field("tp", parallel.tp)
      .field("cp", parallel.cp)
      .field("pp", parallel.pp);
  json.field("ep", parallel.ep).field("ZeRO", parallel.zero).end_object();
  write_brief(json.field("flags", joined(layout_flags(job), " ")), *point.estimate);
  json.end_object();
}

}  // namespace

std::string compare_page(const Comparison& comparison) {
  const std::string title = job_title(comparison.rows[comparison.ranking.front()].estimate.value());
  JsonWriter json;
  json.begin_object()
      .field("title", title)
      .field("why", winner_words(comparison))
      .field("best", comparison.ranking.front());
  json.key("rows").begin_array();
  for (std::size_t i = 0; i < comparison.rows.size(); ++i) {
    const Compared& row = comparison.rows[i];
    json.begin_object().field("name", row_title(comparison, i)).field("error", row.error);
    if (row.estimate) write_brief(json, *row.estimate);
    json.end_object();
  }
  return html_page("compare", title, json.end_array().end_object().text());
}

std::string plan_page(const Planning& planning) {
  const std::vector<Point> points = points_of(planning);
  const Estimate& first = *points.at(0).estimate;
  const Training& training = first.job.training;
  const std::string title =
      planning.ranks_jobs ? model_title(first.job) + ": each job at its best" : job_title(first);
  JsonWriter json;
  json.begin_object().field("title", title).field("plans", planning.plans.size());
  write_list(json, "chips",
             std::array{batch_words(training), std::string(name_of(training.precision)),
                        format_count(planning.considered) + " layouts considered"});
  json.key("layouts").begin_array();
  for (const Point& point : points) write_point(json, point);
  return html_page("plan", title, json.end_array().end_object().text());
}

}  // namespace rankcast
