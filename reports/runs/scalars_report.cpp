// Formats scalars.
#include "reports/runs/scalars_report.h"

#include <cmath>

#include "base/file.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "reports/cells.h"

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

constexpr std::string_view kPointTitles = "tag step value wall_time_s";

Row point_row(const std::string& tag, const ScalarPoint& point, const std::string& value) {
  return cells(tag, point.step, value, fmt::format("{:.3f}", point.wall_time.value));
}

/// Line by line, as a long run has millions of points.
std::string points_csv(const Scalars& scalars) {
  std::string text = render({.columns = csv_columns(kPointTitles)}, Format::Csv);
  for (const auto& [tag, series] : scalars.by_tag) {
    for (const ScalarPoint& point : series)
      text += csv_line(point_row(tag, point, cell(unsigned_nan(point.value))));
  }
  return text;
}

Table points_table(const Scalars& scalars) {
  Table table{.columns = csv_columns(kPointTitles)};
  table.columns.front().align = Align::Left;
  for (const auto& [tag, series] : scalars.by_tag) {
    for (const ScalarPoint& point : series)
      table.rows.push_back(point_row(tag, point, short_number(point.value)));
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
  if (format == Format::Csv) return points_csv(scalars);
  return render(every_point ? points_table(scalars) : summary_table(scalars), format);
}

}  // namespace rankcast
