// Three figures, each measured, predicted and with its error.
#include "reports/runs/prediction_report.h"

#include "base/text.h"
#include "reports/cells.h"
#include "sim/estimate.h"

namespace rankcast {
namespace {

template <class Amount>
std::optional<double> error_of(Amount predicted, std::optional<Amount> measured) {
  return measured && *measured > Amount{} ? std::optional((predicted / *measured) - 1) : std::nullopt;
}

/// Calls `visit(title, key, unit, predicted, measured)` for each figure.
template <class Visit>
void for_each_figure(const RunStatus& status, const Estimate& estimate, Visit visit) {
  visit("Step time", "step_time", "s", estimate.step_time, status.step_time);
  visit("Peak allocated", "peak_allocated", "bytes", estimate.peak_allocated, status.peak_allocated);
  visit("Peak reserved", "peak_reserved", "bytes", estimate.peak_reserved, status.peak_reserved);
}

std::string shown(Seconds time) { return format_seconds(time); }
std::string shown(Bytes size) { return format_bytes(size); }

}  // namespace

Table prediction_table(const RunStatus& status, const Estimate& estimate) {
  Table table{.columns = {{"", Align::Left}, {"measured"}, {"predicted"}, {"error"}}};
  for_each_figure(
      status, estimate,
      [&](const char* title, const char* /*key*/, const char* /*unit*/, auto predicted, auto measured) {
        table.rows.push_back({title, measured ? shown(*measured) : "not logged", shown(predicted),
                              signed_percent(error_of(predicted, measured))});
      });
  return table;
}

void add_prediction_columns(Table& table, const RunStatus& status, const Estimate& estimate) {
  for_each_figure(
      status, estimate,
      [&](const char* /*title*/, const char* key, const char* unit, auto predicted, auto /*measured*/) {
        table.columns.push_back({fmt::format("predicted_{}_{}", key, unit)});
        table.rows.front().push_back(cell(predicted));
      });
}

void write_prediction(JsonWriter& json, const RunStatus& status, const Estimate& estimate) {
  json.begin_object();
  for_each_figure(
      status, estimate,
      [&](const char* /*title*/, const char* key, const char* unit, auto predicted, auto measured) {
        json.field(fmt::format("{}_{}", key, unit), predicted)
            .field(fmt::format("{}_error", key), error_of(predicted, measured));
      });
  const auto [low, high] = estimate.step_time_range;
  json.key("step_time_range_s").begin_array().value(low).value(high).end_array().end_object();
}

}  // namespace rankcast
