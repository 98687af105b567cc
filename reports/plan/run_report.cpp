// Time, GPU-hours, cost and checkpoints of a whole run.
#include "reports/plan/run_report.h"

#include <cmath>

#include "base/text.h"
#include "reports/cells.h"
#include "reports/plan/readings.h"

namespace rankcast {
namespace {

std::string format_whole(double count) {
  return count < 1e7 ? format_count(std::llround(count)) : format_amount(count);
}

std::string format_energy(double kwh) {
  return kwh < 1e4 ? format_amount(kwh) + " kWh" : format_whole(kwh / 1e3) + " MWh";
}

bool is_empty(const WholeRun& run) { return !run.totals && !run.checkpoints && !run.cost_per_billion_tokens; }

void add_checkpoints(Sheet& sheet, const Checkpoints& saves, const std::optional<RunTotals>& totals) {
  sheet.figure("Checkpoint", format_bytes(saves.size),
               fmt::format(", a pause of {}{}", format_seconds(saves.pause),
                           saves.interval ? " every " + format_seconds(*saves.interval) : ""));
  if (!saves.goodput) return;
  std::string note = saves.job_mtbf ? ", with a failure every " + format_seconds(*saves.job_mtbf) : "";
  if (totals && totals->failures >= 1)
    note += fmt::format(", about {} in all", format_whole(totals->failures.value_or(0)));
  sheet.figure("Goodput", format_percent(*saves.goodput), note);
}

}  // namespace

void write_run(JsonWriter& json, const WholeRun& run) {
  if (is_empty(run)) return;
  const auto optional_field = [&](std::string_view key, const auto& value) {
    if (value) json.field(key, value);
  };
  json.key("run").begin_object();
  if (const std::optional<RunTotals>& totals = run.totals) {
    json.field("days", totals->wall_time / kDay)
        .field("gpu_hours", totals->gpu_hours)
        .field("energy_kwh", totals->energy_kwh);
    json.key("steps");
    totals->steps < 0x1p53 ? json.value(std::llround(totals->steps)) : json.value(totals->steps);
    json.field("tokens", totals->tokens)
        .field("training_time_s", totals->training_time)
        .field("wall_time_s", totals->wall_time);
    optional_field("cost", totals->cost);
    optional_field("expected_failures", totals->failures);
  }
  optional_field("cost_per_billion_tokens", run.cost_per_billion_tokens);
  if (const std::optional<Checkpoints>& saves = run.checkpoints) {
    json.field("checkpoint_bytes", saves->size).field("checkpoint_pause_s", saves->pause);
    optional_field("checkpoint_interval_s", saves->interval);
    optional_field("job_mtbf_s", saves->job_mtbf);
    optional_field("goodput", saves->goodput);
  }
  json.end_object();
}

void add_run(Sheet& sheet, const WholeRun& run) {
  if (is_empty(run)) return;
  sheet.heading("The whole run");
  if (const std::optional<RunTotals>& totals = run.totals) {
    sheet.figure(
        "Time", format_seconds(totals->wall_time),
        fmt::format(" for {} steps{}", format_whole(totals->steps),
                    totals->tokens ? fmt::format(" and {} tokens", format_amount(*totals->tokens)) : ""));
    sheet.figure("GPU-hours",
                 totals->gpu_hours < 100 ? format_amount(totals->gpu_hours) : format_whole(totals->gpu_hours),
                 fmt::format(", using {} at the GPUs' rated power", format_energy(totals->energy_kwh)));
  }
  const std::string rate =
      run.cost_per_billion_tokens ? format_cost(*run.cost_per_billion_tokens) + " for a billion tokens" : "";
  if (run.totals && run.totals->cost) {
    sheet.figure("Cost", format_cost(*run.totals->cost), rate.empty() ? "" : ", or " + rate);
  } else if (!rate.empty()) {
    sheet.figure("Cost", rate);
  }
  if (run.checkpoints) add_checkpoints(sheet, *run.checkpoints, run.totals);
}

}  // namespace rankcast
