// Formats a golden-value check.
#include "reports/runs/check_report.h"

#include "base/text.h"
#include "reports/cells.h"
#include "reports/json_list.h"
#include "reports/markup.h"

namespace rankcast {
namespace {

void write_pair(JsonWriter& json, std::string_view key, const std::optional<ValuePair>& pair) {
  if (!pair) return;
  json.key(key).begin_object().field("step", pair->step).field("value", pair->value);
  json.field("golden", pair->golden).field("deviation", pair->deviation()).end_object();
}

void write_metric(JsonWriter& json, const MetricCheck& metric) {
  json.key(metric.name).begin_object().field("passed", metric.passed()).field("compared", metric.compared);
  if (metric.exact) {
    json.field("exact", metric.exact->passed);
    write_pair(json, "first_difference", metric.exact->first_miss);
  }
  if (metric.approximate) {
    json.field("approximate", metric.approximate->passed).field("margin", metric.margin);
    json.field("misses", metric.approximate->misses)
        .field("misses_allowed", metric.approximate->misses_allowed);
    write_pair(json, "first_miss", metric.approximate->first_miss);
  }
  write_pair(json, "widest", metric.widest);
  if (!metric.passed()) json.field("failure", metric.failure);
  json.end_object();
}

std::string check_json(const RunCheck& check) {
  JsonWriter json(JsonWriter::Style::Indented);
  json.begin_object()
      .field("format", 1)
      .field("passed", check.passed())
      .field("layout", name_of(check.layout));
  json.key("metrics").begin_object();
  for (const MetricCheck& metric : check.metrics) write_metric(json, metric);
  json.end_object();
  write_list(json, "faults", check.faults);
  write_list(json, "warnings", check.warnings);
  return json.end_object().text() + '\n';
}

std::string outcome_cell(const std::optional<Agreement>& outcome) {
  if (!outcome) return "-";
  return outcome->passed ? "yes" : "no";
}

std::string margin_cell(const MetricCheck& metric) {
  if (!metric.margin) return "-";
  return fmt::format("{:g}%{}", 100 * *metric.margin,
                     metric.widest && metric.widest->relative_to_run ? " of run" : "");
}

std::string widest_cell(const MetricCheck& metric) {
  if (!metric.widest) return "-";
  const std::string deviation = format_deviation(*metric.widest);
  if (metric.widest->deviation() == 0 || !metric.widest->step)
    return deviation.empty() ? "no value" : deviation;
  return fmt::format("{} at step {}", deviation.empty() ? "unmatched" : deviation, *metric.widest->step);
}

Table metrics_table(const RunCheck& check) {
  Table table{.columns = {{"metric", Align::Left},
                          {"result", Align::Left},
                          {"exact", Align::Left},
                          {"approximate", Align::Left},
                          {"margin"},
                          {"widest deviation"},
                          {"compared", Align::Left}}};
  for (const MetricCheck& metric : check.metrics) {
    table.rows.push_back({metric.name, metric.passed() ? "pass" : "FAIL", outcome_cell(metric.exact),
                          outcome_cell(metric.approximate), margin_cell(metric), widest_cell(metric),
                          metric.summary.empty() ? counted(metric.compared, "sample") : metric.summary});
  }
  table.rows.push_back({"run whole and finite", check.faults.empty() ? "pass" : "FAIL", "", "", "", "", ""});
  return table;
}

/// The run's own faults first: they usually explain the rest.
Table reasons_table(const RunCheck& check, Format format) {
  Table table{.columns = {{format == Format::Markdown ? "why" : "", Align::Left}}};
  for (const std::string& fault : check.faults) table.rows.push_back({fault});
  for (const MetricCheck& metric : check.metrics) {
    if (!metric.passed()) table.rows.push_back({fmt::format("{}: {}", metric.name, metric.failure)});
  }
  return table;
}

std::string test_case(std::string_view suite, std::string_view name, std::span<const std::string> failures) {
  const std::string opening =
      fmt::format(R"(    <testcase classname="{}" name="{}")", escape_markup(suite), escape_markup(name));
  if (failures.empty()) return opening + "/>\n";
  std::string details;
  for (const std::string& failure : failures) details += escape_markup(failure) + '\n';
  return fmt::format("{}>\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n", opening,
                     escape_markup(failures.front()), details);
}

}  // namespace

std::string render_check(const RunCheck& check, Format format) {
  if (format == Format::Json) return check_json(check);
  std::string text = render(metrics_table(check), format);
  if (format == Format::Csv) return text;
  return text + '\n' +
         (check.passed() ? "PASSED\n" : "FAILED\n\n" + render(reasons_table(check, format), format));
}

std::string render_junit(const RunCheck& check, std::string_view suite) {
  std::string cases = test_case(suite, "run whole and finite", check.faults);
  int failures = check.faults.empty() ? 0 : 1;
  for (const MetricCheck& metric : check.metrics) {
    cases += test_case(suite, metric.name, {&metric.failure, metric.passed() ? 0U : 1U});
    failures += metric.passed() ? 0 : 1;
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0">
{}  </testsuite>
</testsuites>
)",
                     escape_markup(suite), check.metrics.size() + 1, failures, cases);
}

std::string render_golden_update(const GoldenValues& golden, std::string_view path, Format format) {
  if (format == Format::Json) {
    JsonWriter json(JsonWriter::Style::Indented);
    json.begin_object().field("format", 1).field("updated", path).field("layout", name_of(golden.layout));
    write_list(json, "metrics", golden.names());
    return json.end_object().text() + '\n';
  }
  Table table{
      .columns = {{"metric", Align::Left}, {"values"}, {"start_step"}, {"end_step"}, {"step_interval"}}};
  for (const GoldenMetric& metric : golden.metrics) {
    table.rows.push_back(
        cells(metric.name, metric.samples.size(), metric.start_step, metric.end_step, metric.step_interval));
  }
  if (golden.mean_step_time) table.rows.push_back({golden.mean_step_time_key, "1", "", "", ""});
  if (format != Format::Table) return render(table, format);
  return fmt::format("{}\nWrote {} in the {} layout.\n", render(table, format), render_line(path, format),
                     name_of(golden.layout));
}

}  // namespace rankcast
