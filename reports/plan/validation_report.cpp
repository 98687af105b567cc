// Lays out scores by suite, the worst cases, and single runs.
#include "reports/plan/validation_report.h"

#include <algorithm>

#include "base/text.h"
#include "reports/cells.h"
#include "reports/html_page.h"
#include "reports/sheet.h"

namespace rankcast {
namespace {

struct Figure {
  std::string_view key;    // in JSON and CSV
  std::string_view title;  // in a table; a figure without one is left out there
  std::optional<double> value;
};

std::vector<Figure> figures_of(const SuiteScore& score) {
  const auto of = [](const std::optional<ErrorScore>& errors, double ErrorScore::* field) {
    return errors ? std::optional((*errors).*field) : std::nullopt;
  };
  return {{"time_error", "time", of(score.time, &ErrorScore::mean)},
          {"time_bias", "bias", of(score.time, &ErrorScore::bias)},
          {"time_error_q10", "time 10%", of(score.time, &ErrorScore::low)},
          {"time_error_q90", "time 90%", of(score.time, &ErrorScore::high)},
          {"memory_error", "memory", of(score.memory, &ErrorScore::mean)},
          {"memory_bias", "", of(score.memory, &ErrorScore::bias)},
          {"memory_error_q10", "mem 10%", of(score.memory, &ErrorScore::low)},
          {"memory_error_q90", "mem 90%", of(score.memory, &ErrorScore::high)},
          {"fit", "fit", score.fit},
          {"oom", "oom", score.oom},
          {"regret", "regret", score.regret},
          {"in_range", "in range", score.in_range},
          {"plain_fits", "", score.plain_fits},
          {"oom_warned", "", score.oom_warned},
          {"phase_error", "phases", of(score.phases, &ErrorScore::mean)}};
}

/// A run's figures in base units, for JSON and CSV.
std::vector<Figure> figures_of(const Outcome& outcome) {
  const Prediction prediction = outcome.prediction.value_or(Prediction{});
  const MemoryReading memory = prediction.memory.value_or(MemoryReading{});
  const auto known = [](double value) { return value > 0 ? std::optional(value) : std::nullopt; };
  return {{"measured_step_time_s", "", known(outcome.run->measured.step_time.value_or(Seconds{}).value)},
          {"step_time_s", "", known(prediction.step_time.value)},
          {"time_error", "", outcome.time_error()},
          {"measured_memory_bytes", "", known(memory.measured.real())},
          {"memory_bytes", "", known(memory.predicted.real())},
          {"memory_error", "", outcome.memory_error()},
          {"memory_use", "", known(prediction.memory_use)},
          {"phase_error", "", outcome.phase_error()}};
}

bool fits(const Outcome& outcome) { return outcome.prediction && outcome.prediction->fits; }

void write_score(JsonWriter& json, const SuiteScore& score) {
  json.begin_object()
      .field("suite", score.suite)
      .field("weight", score.weight)
      .field("runs", score.runs)
      .field("refused", score.refused);
  for (const Figure& figure : figures_of(score)) json.field(figure.key, figure.value);
  for (const auto& [key, cases] :
       {std::pair{"worst_times", &score.worst_times}, {"worst_memory", &score.worst_memory}}) {
    json.key(key).begin_array();
    for (const WorstCase& worst : *cases)
      json.begin_object().field("id", worst.id).field("error", worst.error).end_object();
    json.end_array();
  }
  json.end_object();
}

void write_outcome(JsonWriter& json, const Outcome& outcome) {
  json.begin_object().field("id", outcome.run->id).field("suite", outcome.run->suite);
  for (const Figure& figure : figures_of(outcome)) json.field(figure.key, figure.value);
  json.field("measured_oom", outcome.run->measured.oom).field("fits", fits(outcome));
  if (const std::optional<Prediction>& prediction = outcome.prediction) {
    const JobKind& kind = prediction->kind;
    json.field("tight", prediction->is_tight).field("in_range", outcome.in_range());
    json.key("step_time_range_s")
        .begin_array()
        .value(prediction->step_time_range[0])
        .value(prediction->step_time_range[1])
        .end_array();
    json.field("framework", kind.framework).field("gpu", kind.gpu).field("method", name_of(kind.method));
    json.key("with").begin_array();
    for (const auto& [name, feature] : names_of(Feature{})) {
      if (kind.has(feature)) json.value(name);
    }
    json.end_array();
  } else {
    json.field("error", outcome.refusal);
  }
  json.end_object();
}

std::string as_json(const Validation& validation, bool per_run) {
  JsonWriter json(JsonWriter::Style::Indented);
  json.begin_object().field("format", 1).field("in_sample", validation.in_sample);
  write_scores(json, validation, per_run);
  return json.end_object().text() + '\n';
}

/// One row a suite, and one over all of them.
Table suite_table(const Validation& validation, Format format) {
  const bool is_csv = format == Format::Csv;
  const bool shows_refused = is_csv || std::ranges::any_of(validation.suites, [](const SuiteScore& suite) {
                               return suite.refused > 0;
                             });
  const bool has_phases = std::ranges::any_of(
      validation.suites, [](const SuiteScore& suite) { return suite.phases.has_value(); });
  const auto shows = [&](const Figure& figure) {
    return is_csv || (!figure.title.empty() && (has_phases || figure.key != "phase_error"));
  };
  Table table{.columns = {{"suite", Align::Left}, {"runs"}}};
  if (shows_refused) table.columns.push_back({"refused"});
  for (const Figure& figure : figures_of(validation.overall)) {
    if (shows(figure)) table.columns.push_back({std::string(is_csv ? figure.key : figure.title)});
  }
  const auto add_row = [&](const SuiteScore& score) {
    auto& row = table.rows.emplace_back(std::vector{
        score.weight < 1 && !is_csv ? '(' + score.suite + ')' : score.suite, std::to_string(score.runs)});
    if (shows_refused) row.push_back(std::to_string(score.refused));
    for (const Figure& figure : figures_of(score)) {
      if (shows(figure)) row.push_back(share_cell(figure.value, format));
    }
  };
  std::ranges::for_each(validation.suites, add_row);
  if (validation.suites.size() > 1) add_row(validation.overall);
  return table;
}

Table run_csv(const Validation& validation) {
  Table table{.columns = csv_columns("id suite measured_oom fits")};
  for (const Figure& figure : figures_of(validation.outcomes.front()))
    table.columns.push_back({std::string(figure.key)});
  for (const Outcome& outcome : validation.outcomes) {
    const MeasuredRun& run = *outcome.run;
    auto& row = table.rows.emplace_back(cells(run.id, run.suite, run.measured.oom, fits(outcome)));
    for (const Figure& figure : figures_of(outcome)) row.push_back(cell(figure.value));
  }
  return table;
}

std::string verdict_cell(const Outcome& outcome) {
  if (!outcome.prediction) return "refused";
  return fmt::format("{}{}", fits(outcome) ? "fits" : "oom",
                     fits(outcome) == outcome.run->measured.oom ? " (wrong)" : "");
}

Table run_table(const Validation& validation) {
  Table table{
      .columns = {
          {"run", Align::Left}, {"measured"}, {"error"}, {"memory"}, {"error"}, {"said", Align::Left}}};
  for (const Outcome& outcome : validation.outcomes) {
    const std::optional<Seconds>& time = outcome.run->measured.step_time;
    const std::optional<MemoryReading> memory = outcome.prediction.value_or(Prediction{}).memory;
    table.rows.push_back({outcome.run->id, time ? format_seconds(*time) : "",
                          signed_percent(outcome.time_error()), memory ? format_bytes(memory->measured) : "",
                          signed_percent(outcome.memory_error()), verdict_cell(outcome)});
  }
  return table;
}

void add_worst(Sheet& sheet, std::string_view heading, std::span<const WorstCase> cases) {
  if (cases.empty()) return;
  Table table{.columns = {{"error"}, {"run", Align::Left}}};
  for (const WorstCase& worst : cases) table.rows.push_back({signed_percent(worst.error), worst.id});
  sheet.heading(heading);
  sheet.table(table);
}

std::string as_sheet(const Validation& validation, Format format, bool per_run) {
  Sheet sheet(format);
  sheet.table(suite_table(validation, format));
  sheet.gap();
  sheet.line(
      "time, memory: the mean absolute error. bias, 10%, 90%: the error's median and quantiles; above 0 the "
      "prediction is too high. fit, oom: right verdicts on runs that finished, and that did not. regret: "
      "throughput lost by launching a sweep's predicted best. Overall, each suite weighs the same.");
  if (validation.in_sample)
    sheet.line("The shipped values were fitted on these runs, so expect larger errors on your own.");
  if (std::ranges::any_of(validation.suites, [](const SuiteScore& suite) { return suite.weight < 1; })) {
    sheet.line("A suite in brackets has a lowered weight, and is not part of the overall figures.");
  }
  if (per_run) {
    sheet.heading("Runs");
    sheet.table(run_table(validation));
  } else {
    add_worst(sheet, "Worst step times", validation.overall.worst_times);
    add_worst(sheet, "Worst memory", validation.overall.worst_memory);
  }
  return sheet.text();
}

}  // namespace

void write_scores(JsonWriter& json, const Validation& validation, bool per_run) {
  json.key("suites").begin_array();
  for (const SuiteScore& suite : validation.suites) write_score(json, suite);
  write_score(json.end_array().key("overall"), validation.overall);
  if (!per_run) return;
  json.key("runs").begin_array();
  for (const Outcome& outcome : validation.outcomes) write_outcome(json, outcome);
  json.end_array();
}

std::string validation_page(const Validation& validation) {
  return html_page("validate", "Predicted against measured", as_json(validation, /*per_run=*/true),
                   as_sheet(validation, Format::Table, /*per_run=*/false));
}

std::string render_validation(const Validation& validation, Format format, bool per_run) {
  if (format == Format::Json) return as_json(validation, per_run);
  if (format == Format::Csv)
    return render(per_run ? run_csv(validation) : suite_table(validation, format), format);
  return as_sheet(validation, format, per_run);
}

}  // namespace rankcast
