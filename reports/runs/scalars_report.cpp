// Formats scalars.
#include "reports/runs/scalars_report.h"

#include <fmt/core.h>

#include <cmath>

#include "base/file.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace rankcast {
namespace {

/// The sign of a NaN means nothing.
double unsigned_nan(double value) { return std::isnan(value) ? std::abs(value) : value; }

std::string short_number(double value) { return fmt::format("{:.7g}", unsigned_nan(value)); }

std::string scalars_json(const Scalars& scalars) {
  JsonWriter json;
  json.begin_object().field("format", 1).key("scalars").begin_object();
  for (const auto& [tag, series] : scalars.by_tag) {
    json.key(tag).begin_array();
    for (const ScalarPoint& point : series)
      json.begin_array().value(point.step).value(point.value).end_array();
    json.end_array();
  }
  json.end_object().key("files").begin_array();
  for (const EventFile& file : scalars.files) {
    json.begin_object().field("path", display_name(file.path)).field("good_records", file.good_records);
    json.field("good_bytes", file.good_bytes).field("end", name_of(file.end)).end_object();
  }
  return json.end_array().end_object().text() + '\n';
}

Table points_table(const Scalars& scalars, bool all_digits) {
  Table table{.columns = {{"tag", Align::Left}, {"step"}, {"value"}, {"wall_time_s"}}};
  for (const auto& [tag, series] : scalars.by_tag) {
    for (const ScalarPoint& point : series) {
      table.rows.push_back(
          {tag, std::to_string(point.step),
           all_digits ? fmt::format("{}", unsigned_nan(point.value)) : short_number(point.value),
           fmt::format("{:.3f}", point.wall_time.value)});
    }
  }
  return table;
}

Table summary_table(const Scalars& scalars) {
  Table table{
      .columns = {{"tag", Align::Left}, {"points"}, {"steps"}, {"first"}, {"last"}, {"lowest"}, {"highest"}}};
  for (const auto& [tag, series] : scalars.by_tag) {
    double lowest = series.front().value;
    double highest = lowest;
    for (const ScalarPoint& point : series) {
      lowest = std::fmin(lowest, point.value);
      highest = std::fmax(highest, point.value);
    }
    table.rows.push_back({tag, format_count(std::ssize(series)),
                          fmt::format("{} to {}", series.front().step, series.back().step),
                          short_number(series.front().value), short_number(series.back().value),
                          short_number(lowest), short_number(highest)});
  }
  return table;
}

}  // namespace

std::string render_scalars(const Scalars& scalars, Format format, bool every_point) {
  if (format == Format::Json) return scalars_json(scalars);
  const bool csv = format == Format::Csv;
  return render(csv || every_point ? points_table(scalars, csv) : summary_table(scalars), format);
}

}  // namespace rankcast
