// Three figures, each measured, predicted and with its error.
#include "reports/runs/prediction_report.h"

#include <cmath>

#include "base/text.h"
#include "calibrate/validate/logged_run.h"
#include "job/estimate.h"
#include "reports/cells.h"

namespace rankcast {
namespace {

/// Calls `visit(title, key, unit, predicted, measured)` for each figure.
template <class Visit>
void for_each_figure(const RunStatus& status, const Estimate& estimate, Visit visit) {
  visit("Step time", "step_time", "s", estimate.step_time, status.step_time);
  visit("Peak allocated", "peak_allocated", "bytes", estimate.peak_allocated, status.peak_allocated);
  visit("Peak reserved", "peak_reserved", "bytes", estimate.peak_reserved, status.peak_reserved);
}

std::string shown(Seconds time) { return format_seconds(time); }
std::string shown(Bytes size) { return format_bytes(size); }

std::string cause_words(Seconds gap, const RunStatus& status) {
  constexpr std::string_view kWhereToLook =
      "To see where the time should go, give the job to rankcast estimate --explain time.";
  const GapCause cause = cause_of_gap(gap, status);
  if (cause == GapCause::Checkpoints) {
    return fmt::format(
        "The gap is {}, and saving checkpoints takes {} of each step. Save less often, or asynchronously.",
        format_seconds(gap), format_seconds(status.checkpoint_time_in_step));
  }
  if (cause == GapCause::Unknown) return std::string(kWhereToLook);
  if (cause == GapCause::NotDataLoader) {
    return fmt::format("The data loader is not the cause: its timer holds {} a step. {}",
                       format_seconds(status.data_time.value()), kWhereToLook);
  }
  return fmt::format(
      "The gap is {}, and the log's timer of the data loader (batch-generator in Megatron) holds {} a step: "
      "the GPUs wait for data. Give the loader more workers or faster storage.",
      format_seconds(gap), format_seconds(status.data_time.value()));
}

}  // namespace

std::optional<std::string> speed_verdict(const RunStatus& status, const Estimate& estimate) {
  if (!status.step_time) return std::nullopt;
  const Seconds measured = *status.step_time;
  const auto [low, high] = estimate.step_time_range;
  const std::string range =
      fmt::format("the likely range of {} to {}", format_seconds(low), format_seconds(high));
  const Speed speed = speed_of(measured, estimate);
  if (speed == Speed::AsPredicted) return fmt::format("The run is as fast as predicted: within {}.", range);
  const std::string gap = format_percent(std::abs((measured / estimate.step_time) - 1));
  if (speed == Speed::Faster)
    return fmt::format("A step takes {} less than predicted, below {}.", gap, range);
  return fmt::format("A step takes {} longer than predicted, beyond {}. {}", gap, range,
                     cause_words(measured - estimate.step_time, status));
}

void add_prediction(Sheet& sheet, const RunStatus& status, const Estimate& estimate) {
  Table table{.columns = {{"", Align::Left}, {"measured"}, {"predicted"}, {"prediction's error"}}};
  for_each_figure(
      status, estimate,
      [&](const char* title, const char* /*key*/, const char* /*unit*/, auto predicted, auto measured) {
        table.rows.push_back({title, measured ? shown(*measured) : "not logged", shown(predicted),
                              signed_percent(prediction_error(predicted, measured))});
      });
  sheet.table(table);
  sheet.gap();
  if (const auto verdict = speed_verdict(status, estimate)) sheet.line(*verdict);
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
            .field(fmt::format("{}_error", key), prediction_error(predicted, measured));
      });
  json.field("speed",
             status.step_time ? std::optional(name_of(speed_of(*status.step_time, estimate))) : std::nullopt);
  const auto [low, high] = estimate.step_time_range;
  json.key("step_time_range_s").begin_array().value(low).value(high).end_array().end_object();
}

}  // namespace rankcast
