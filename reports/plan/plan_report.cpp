// The best layouts, the best of each of several jobs, or the closest miss.
#include "reports/plan/plan_report.h"

#include <algorithm>

#include "base/text.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/json.h"
#include "reports/estimate/rows.h"
#include "reports/json_list.h"
#include "reports/plan/advice_report.h"
#include "reports/plan/layout_table.h"
#include "reports/plan/plan_words.h"
#include "reports/plan/readings.h"
#include "reports/plan/run_report.h"
#include "reports/plan/sharding_report.h"

namespace rankcast {
namespace {

std::int64_t largest_value(const Job& job, Largest key) {
  return key == Largest::SeqLen ? job.training.seq_len : job.training.micro_batch;
}

void write_plan(JsonWriter& json, const Plan& plan) {
  json.begin_object();
  if (!plan.source.empty()) json.field("source", plan.source);
  write_estimate_fields(json, plan.estimate);
  json.field("limited_by", limit_words(plan.estimate)).field("tied_with_best", plan.tied_with_best);
  json.field("recommended", plan.is_recommended).field("flags", joined(layout_flags(plan.estimate.job), " "));
  write_list(json, "packages", plan.packages);
  if (plan.scaling_efficiency) json.field("scaling_efficiency", plan.scaling_efficiency);
  write_sharding(json, plan.estimate.job);
  write_run(json, plan.run);
  json.end_object();
}

std::string as_json(const Planning& planning, const PlanRequest& request, const RecipePlan* recipe) {
  JsonWriter json(JsonWriter::Style::Indented);
  json.begin_object()
      .field("format", 1)
      .field("considered", planning.considered)
      .field("simulated", planning.simulated);
  json.field("interrupted", planning.interrupted).field("gap", planning.gap);
  if (!planning.plans.empty()) {
    const Estimate& best = planning.plans.front().estimate;
    if (request.largest)
      json.field(fmt::format("max_{}", name_of(*request.largest)), largest_value(best.job, *request.largest));
    if (request.deadline) json.field("deadline_s", request.deadline).field("gpus", best.gpus);
  }
  json.key("plans").begin_array();
  for (const Plan& plan : planning.plans) write_plan(json, plan);
  json.end_array();
  if (planning.recommended) {
    write_plan(json.key("recommended"), *planning.recommended);
    write_advice(json, "offers", planning.offers, planning.recommended->estimate);
  }
  if (request.frontier) {
    json.key("pareto").begin_array();
    for (const Estimate& estimate : planning.frontier) {
      write_estimate_fields(json.begin_object(), estimate);
      json.end_object();
    }
    json.end_array();
  }
  json.key("unplanned").begin_array();
  for (const Unplanned& job : planning.unplanned)
    json.begin_object().field("source", job.source).field("reason", job.reason).end_object();
  json.end_array();
  if (planning.closest_miss) {
    write_estimate_fields(json.key("closest_miss").begin_object(), *planning.closest_miss);
    write_advice(json.end_object(), "advice", planning.remedies, *planning.closest_miss);
  }
  if (recipe != nullptr) write_recipe_plan(json, *recipe);
  write_list(json, "warnings", planning.warnings);
  return json.end_object().text() + '\n';
}

std::string as_csv(const Planning& planning, const PlanRequest& request) {
  Table table{.columns = {{"source"}}};
  append(table.columns, job_columns(Format::Csv));
  append(table.columns,
         csv_columns("seq_len schedule virtual_stages recompute recompute_layers scaling_efficiency "
                     "days cost flags"));
  const bool has_programs =
      std::ranges::any_of(planning.plans, [](const Plan& plan) { return !plan.estimate.job.model; });
  if (has_programs) table.columns.push_back({"mesh"});
  const auto add = [&](const Plan& plan) {
    const Job& job = plan.estimate.job;
    const std::optional<RunTotals>& totals = plan.run.totals;
    Row& row = table.rows.emplace_back(Row{plan.source});
    append(row, job_row(plan.estimate, Format::Csv));
    append(row, cells(job.training.seq_len, name_of(job.parallel.schedule), job.parallel.virtual_stages,
                      name_of(job.training.recompute), job.training.recompute_layers, plan.scaling_efficiency,
                      totals ? cell(totals->wall_time / kDay) : "", totals ? cell(totals->cost) : "",
                      joined(layout_flags(job), " ")));
    if (has_programs) row.push_back(mesh_words(plan.estimate));
  };
  if (request.frontier) {
    for (const Estimate& estimate : planning.frontier) add({estimate});
  } else {
    std::ranges::for_each(planning.plans, add);
  }
  return render(table, Format::Csv);
}

void add_plan_title(Sheet& sheet, const Estimate& estimate) {
  const Training& training = estimate.job.training;
  sheet.heading(job_title(estimate));
  sheet.line(fmt::format("{} · {}", step_batch_words(estimate.job), name_of(training.precision)));
}

void add_flags(Sheet& sheet, std::string_view heading, const Plan& plan) {
  const Estimate& estimate = plan.estimate;
  if (estimate.job.program) return add_sharding(sheet, estimate.job);
  sheet.heading(heading);
  sheet.items(layout_flags(estimate.job), " ");
  add_needs(sheet, estimate);
}

/// The mark after the label of a plan that is tied with the first.
std::string tie_mark(const std::vector<Plan>& plans, const Plan& plan) {
  if (&plan == plans.data()) return {};
  if (plan.is_recommended) return " ★";
  return plan.tied_with_best ? " ≈" : "";
}

void explain_ties(Sheet& sheet, const std::vector<Plan>& plans, std::string_view first) {
  if (std::ranges::none_of(plans, [&](const Plan& plan) { return tie_mark(plans, plan) == " ≈"; })) return;
  sheet.line(
      painted(fmt::format("≈ is within the estimate's error of {}, so a trial run may rank it first", first),
              Tone::Faint));
}

void add_ranking(Sheet& sheet, const std::vector<Plan>& plans) {
  const Estimate& best = plans.front().estimate;
  std::vector<const Estimate*> layouts;
  std::ranges::transform(plans, std::back_inserter(layouts), [](const Plan& plan) { return &plan.estimate; });
  Table table = layout_table(layouts);
  for (std::size_t i = 0; i < plans.size(); ++i)
    table.rows[i].front() = std::to_string(i + 1) + tie_mark(plans, plans[i]);
  drop_idle_columns(table);
  sheet.gap();
  sheet.table(table);
  explain_ties(sheet, plans, "plan 1");
  for (const Plan& plan : std::span(plans).subspan(1)) {
    if (plan.is_recommended)
      sheet.line(fmt::format("★ is recommended: {}", preference_words(plan.estimate, best)));
  }
  if (plans.size() == 1) return;
  sheet.gap();
  sheet.line(fmt::format("Against plan 2, plan 1 has {}.", difference_words(best, plans[1].estimate)));
}

/// The table keeps only the points that save a noticeable amount.
void add_frontier(Sheet& sheet, const std::vector<Estimate>& frontier) {
  constexpr double kLeastSaving = 0.04;  // of the fastest plan's peak
  const Bytes least_saving = frontier.empty() ? Bytes{} : scaled(frontier.front().peak_device, kLeastSaving);
  std::vector<const Estimate*> shown;
  for (const Estimate& estimate : frontier) {
    if (shown.empty() || shown.back()->peak_device - estimate.peak_device >= least_saving)
      shown.push_back(&estimate);
  }
  Table table = layout_table(shown);
  table.columns.front() = {"peak GiB"};
  const auto free_memory =
      std::ranges::find(table.columns, "free GiB", &Column::title) - table.columns.begin();
  for (std::size_t i = 0; i < shown.size(); ++i) {
    table.rows[i].front() = format_gib(shown[i]->peak_device);
    table.rows[i][free_memory].clear();  // the peak says the same
  }
  drop_idle_columns(table);
  sheet.heading(fmt::format("Time against memory: {} of the {} layouts that no other beats in both",
                            table.rows.size(), frontier.size()));
  sheet.table(table);
}

Table offers_table(const Planning& planning, const PlanRequest& request) {
  constexpr Align kLeft = Align::Left;
  Table table{.columns = {{"", kLeft},
                          {"best layout", kLeft},
                          {request.largest ? std::string(name_of(*request.largest)) : ""},
                          {"GPUs"},
                          {"step"},
                          {"tokens/s"},
                          {"MFU"},
                          {"scaling"},
                          {"run"},
                          {"cost"},
                          {"cost/B tokens"}}};
  for (const Plan& plan : planning.plans) {
    const auto& [estimate, run, source, scaling, tied, recommended, packages] = plan;
    const bool has_cost = run.totals && run.totals->cost;
    table.rows.push_back(
        {excerpt(source) + tie_mark(planning.plans, plan), mesh_words(estimate),
         request.largest ? format_count(largest_value(estimate.job, *request.largest)) : "",
         source.ends_with(" GPUs") || source.ends_with(" GPU") ? "" : format_count(estimate.gpus),
         format_seconds(estimate.step_time),
         estimate.tokens_per_s ? format_amount(*estimate.tokens_per_s) : "", format_percent(estimate.mfu),
         scaling ? format_percent(*scaling) : "", run.totals ? format_seconds(run.totals->wall_time) : "",
         has_cost ? format_cost(run.totals->cost.value_or(0)) : "",
         run.cost_per_billion_tokens && !has_cost ? format_cost(*run.cost_per_billion_tokens) : ""});
  }
  drop_idle_columns(table);
  return table;
}

void add_offers(Sheet& sheet, const Planning& planning, const PlanRequest& request) {
  const char* first = request.deadline ? "smallest" : "fastest";
  if (request.objective == Objective::Cost) first = "cheapest";
  sheet.heading(planning.plans.empty() ? "No job has a plan"
                                       : fmt::format("Each at its best, the {} first", first));
  if (!planning.plans.empty()) sheet.table(offers_table(planning, request));
  explain_ties(sheet, planning.plans, "the top row");
  for (const Unplanned& job : planning.unplanned)
    sheet.line(fmt::format("{}: {}", excerpt(job.source), job.reason));
  if (planning.plans.empty()) return;
  add_flags(sheet, "The layout for " + excerpt(planning.plans.front().source), planning.plans.front());
}

std::string miss_words(const Estimate& miss, const FitRule& rule) {
  const char* const if_tight = miss.fits ? "; --allow-tight takes it" : "";
  const bool lacks_headroom =
      miss.fits && miss.headroom < rule.kept_free(limiting_rank(miss).memory.capacity);
  return fmt::format("The closest layout has {}{}.", headroom_words(miss),
                     lacks_headroom ? ", which is less than --headroom" : if_tight);
}

/// The answer to --max or --deadline: its opening words, and its figure.
std::pair<std::string, std::string> size_words(const Estimate& best, const PlanRequest& request) {
  if (request.largest) {
    return {fmt::format("The largest {} that fits is", name_of(*request.largest)),
            format_count(largest_value(best.job, *request.largest))};
  }
  return {fmt::format("The fewest GPUs that finish within {}:", format_seconds(request.deadline.value())),
          format_count(best.gpus)};
}

void add_miss(Sheet& sheet, const Estimate& miss, const FitRule& rule) {
  add_plan_title(sheet, miss);
  sheet.gap();
  sheet.line(
      fmt::format("{} {}", painted(painted("Nothing fits.", Tone::Red), Tone::Bold), miss_words(miss, rule)));
  if (miss.job.program) sheet.line("Its mesh is " + mesh_words(miss) + ".");
  sheet.items(layout_flags(miss.job), " ");
}

void add_plans(Sheet& sheet, const Planning& planning, const PlanRequest& request) {
  const Plan& best = planning.plans.front();
  add_plan_title(sheet, best.estimate);
  if (request.largest || request.deadline) {
    const auto [opening, figure] = size_words(best.estimate, request);
    sheet.gap();
    sheet.line(fmt::format("{} {}.", opening, painted(figure, Tone::Bold)));
  }
  add_ranking(sheet, planning.plans);
  const auto marked = std::ranges::find(planning.plans, true, &Plan::is_recommended);
  const Plan& chosen = marked != planning.plans.end() ? *marked : best;
  add_flags(sheet, fmt::format("Plan {} as flags of estimate and export", &chosen - &best + 1), chosen);
  add_other_ways(sheet, planning);
  add_run(sheet, chosen.run);
  if (request.frontier) add_frontier(sheet, planning.frontier);
}

std::string as_sheet(const Planning& planning, const PlanRequest& request, const RecipePlan* recipe,
                     Sheet sheet) {
  if (planning.ranks_jobs) {
    add_offers(sheet, planning, request);
  } else if (!planning.plans.empty()) {
    add_plans(sheet, planning, request);
  } else if (planning.closest_miss) {
    add_miss(sheet, *planning.closest_miss, request.search.fit);
    add_other_ways(sheet, planning);
  } else if (!planning.interrupted) {
    sheet.line(request.deadline ? fmt::format("No number of GPUs finishes within {} at this batch; raise "
                                              "global_batch, or allow more time.",
                                              format_seconds(*request.deadline))
                                : "Nothing fits.");
  }
  sheet.gap();
  if (planning.interrupted) sheet.line(painted("Interrupted: this is the best so far.", Tone::Yellow));
  if (planning.considered > 0 && !planning.interrupted)
    sheet.line(painted(search_words(planning), Tone::Faint));
  if (recipe != nullptr) add_recipe_plan(sheet, *recipe, plan_to_run(planning).estimate);
  return sheet.text();
}

}  // namespace

std::string finding_words(const Planning& planning, const PlanRequest& request) {
  if (planning.closest_miss) return "Nothing fits. " + miss_words(*planning.closest_miss, request.search.fit);
  if (planning.ranks_jobs || planning.plans.empty() || !(request.largest || request.deadline)) return {};
  const auto [opening, figure] = size_words(planning.plans.front().estimate, request);
  return fmt::format("{} {}.", opening, figure);
}

std::string render_planning(const Planning& planning, const PlanRequest& request, Format format,
                            bool coloured, const RecipePlan* recipe) {
  if (format == Format::Json) return as_json(planning, request, recipe);
  return format == Format::Csv ? as_csv(planning, request)
                               : as_sheet(planning, request, recipe, Sheet(format, coloured));
}

}  // namespace rankcast
