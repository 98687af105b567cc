// Formats the result of a watch.
#include "reports/runs/watch_report.h"

#include <fmt/core.h>

#include <cmath>

#include "base/local_time.h"
#include "base/text.h"
#include "calibrate/validate/logged_run.h"
#include "reports/cells.h"
#include "reports/json_list.h"
#include "reports/runs/prediction_report.h"
#include "reports/sheet.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostAlertRows = 20;

std::string loss_text(double loss) { return std::isnan(loss) ? "NaN" : fmt::format("{:.5g}", loss); }

std::string eta_text(const RunStatus& status, WallTime now) {
  if (status.finished()) return "finished";
  if (const auto reason = why_no_eta(status))
    return (status.crashed() || status.stopped ? "none: " : "unknown: ") + *reason;
  const auto end = end_date_text(status, now);
  return format_seconds(*status.eta) + (end ? " from now, on " + *end : "");
}

std::string memory_text(const RunStatus& status) {
  std::vector<std::string> parts;
  if (status.peak_allocated) parts.push_back(format_bytes(*status.peak_allocated) + " allocated");
  if (status.peak_reserved) parts.push_back(format_bytes(*status.peak_reserved) + " reserved");
  return joined(parts, ", ");
}

std::string step_time_text(const RunStatus& status) {
  constexpr double kWorthSaying = 0.05;  // of a step
  std::string text = format_seconds(*status.step_time);
  const Seconds least = *status.step_time * kWorthSaying;
  if (status.data_time >= least)
    text += fmt::format(", of which {} wait for data", format_seconds(*status.data_time));
  if (status.checkpoint_time >= least)
    text += fmt::format("; checkpoints take {} a step on average", format_seconds(*status.checkpoint_time));
  return text;
}

std::string health_text(const RunStatus& status, const Estimate* prediction = nullptr) {
  if (const std::optional<Alert>& alert = status.alarm ? status.alarm : status.slowdown)
    return fmt::format("{} at step {}", name_of(alert->kind), format_count(alert->step));
  const bool slower =
      prediction != nullptr && status.step_time && speed_of(*status.step_time, *prediction) == Speed::Slower;
  return slower ? "slower than predicted" : "no alarm";
}

/// If there are too many, spikes give way, and then the latest.
Table alerts_table(const std::vector<Alert>& alerts) {
  Table table{.columns = {{"step"}, {"alert", Align::Left}, {"what happened", Align::Left}}};
  const auto urgent = static_cast<std::size_t>(std::ranges::count_if(alerts, needs_attention, &Alert::kind));
  std::size_t room_for_spikes = kMostAlertRows - std::min(urgent, kMostAlertRows);
  for (const Alert& alert : alerts) {
    if (table.rows.size() == kMostAlertRows) break;
    if (!needs_attention(alert.kind)) {
      if (room_for_spikes == 0) continue;
      --room_for_spikes;
    }
    table.rows.push_back({format_count(alert.step), std::string(name_of(alert.kind)), alert.message});
  }
  return table;
}

void add_alerts(Sheet& sheet, const WatchResult& result) {
  if (result.alerts.empty()) return;
  const Table alerts = alerts_table(result.alerts);
  sheet.table(alerts);
  sheet.gap();
  const std::int64_t hidden = std::ssize(result.alerts) - std::ssize(alerts.rows) + result.alerts_left_out;
  if (hidden > 0) sheet.line(fmt::format("{} more are not shown; see --format json.", format_count(hidden)));
  sheet.gap();
}

std::string watch_text(const WatchResult& result, Format format, WallTime now, const Estimate* prediction) {
  const RunStatus& status = result.status;
  Table summary = status_table(status, now, prediction);
  std::string log = counted(status.records, "record");
  if (!result.log_format.empty()) log = fmt::format("{}, {}", result.log_format, log);
  if (status.restarts > 0) log += ", " + counted(status.restarts, "restart");
  if (const auto written = last_written_text(result, now))
    summary.rows.insert(summary.rows.begin(), {"Last written", *written});
  summary.rows.insert(summary.rows.begin(), {"Log", log});
  Sheet sheet(format);
  sheet.table(summary);
  sheet.gap();
  add_alerts(sheet, result);
  if (prediction != nullptr) {
    add_prediction(sheet, status, *prediction);
  } else if (status.step_time && !status.crashed() && !status.stopped && format == Format::Table) {
    sheet.line(
        "To see whether the run is as fast as it should be, add --job with its job file or launch script.");
  }
  return sheet.text();
}

Table watch_csv(const WatchResult& result) {
  const RunStatus& status = result.status;
  const auto first = std::ranges::find_if(result.alerts, needs_attention, &Alert::kind);
  const bool alerted = first != result.alerts.end();
  return {.columns = csv_columns("log_format records last_step total_steps last_loss step_time_s eta_s "
                                 "peak_allocated_bytes peak_reserved_bytes first_alert first_alert_step"),
          .rows = {cells(result.log_format, status.records, status.last_step, status.total_steps,
                         status.last_loss, status.step_time, status.eta, status.peak_allocated,
                         status.peak_reserved, alerted ? name_of(first->kind) : "",
                         alerted ? cell(first->step) : "")}};
}

}  // namespace

std::string date_text(WallTime time) {
  return local_time(std::chrono::system_clock::to_time_t(time), "%Y-%m-%d %H:%M");
}

std::string progress_text(const RunStatus& status) {
  std::string text = status.last_step ? format_count(*status.last_step) : "not logged";
  const auto& position = status.position;
  if (position && position->measure != Measure::Steps) {
    text += fmt::format(", {} of {} {}", format_amount(position->done), format_amount(position->total),
                        name_of(position->measure));
  } else if (status.total_steps && status.last_step) {
    text += " of " + format_count(*status.total_steps);
  }
  return position
             ? fmt::format("{} ({:.1f}%)", text, std::floor(1000 * position->done / position->total) / 10)
             : text;
}

std::optional<std::string> end_date_text(const RunStatus& status, WallTime now) {
  constexpr Seconds kCentury{100 * 365 * 86400.0};
  if (!status.eta || status.finished() || *status.eta > kCentury) return std::nullopt;
  return date_text(now + std::chrono::seconds(std::llround(status.eta->value)));
}

std::optional<std::string> why_no_eta(const RunStatus& status) {
  if (status.eta) return std::nullopt;
  if (status.crashed()) return "the run has crashed";
  if (status.stopped) return "the run has stopped";
  if (status.records == 0) return "no step has been logged";
  if (!status.last_step) return "the log names no step";
  if (!status.step_time) return status.records == 1 ? "one record tells no pace" : "the log tells no time";
  return "give --total-steps";
}

std::optional<std::string> last_written_text(const WatchResult& result, WallTime now) {
  constexpr Seconds kWorthSaying{600};
  if (!result.last_written || result.status.finished()) return std::nullopt;
  const Seconds age{std::chrono::duration<double>(now - *result.last_written).count()};
  if (age < kWorthSaying) return std::nullopt;
  return fmt::format("{}, {} ago", date_text(*result.last_written), format_seconds(age));
}

void write_watch_fields(JsonWriter& json, const WatchResult& result) {
  const RunStatus& status = result.status;
  json.field("log_format", result.log_format)
      .field("records", status.records)
      .field("restarts", status.restarts);
  json.field("last_step", status.last_step)
      .field("total_steps", status.total_steps)
      .field("last_loss", status.last_loss);
  json.field("step_time_s", status.step_time)
      .field("data_time_s", status.data_time)
      .field("checkpoint_time_s", status.checkpoint_time)
      .field("eta_s", status.eta);
  json.field("eta_by", status.eta ? std::optional(name_of(status.position->measure)) : std::nullopt);
  json.field("peak_allocated_bytes", status.peak_allocated)
      .field("peak_reserved_bytes", status.peak_reserved);
  json.field("alarm", status.alarm ? std::optional(name_of(status.alarm->kind)) : std::nullopt);
  json.field("slowed_down", status.slowdown.has_value());
  json.key("alerts").begin_array();
  for (const Alert& alert : result.alerts) {
    json.begin_object()
        .field("kind", name_of(alert.kind))
        .field("step", alert.step)
        .field("message", alert.message)
        .end_object();
  }
  json.end_array().field("alerts_left_out", result.alerts_left_out);
  write_list(json, "warnings", result.warnings);
}

Table status_table(const RunStatus& status, WallTime now, const Estimate* prediction) {
  Table table{.columns = {{"", Align::Left}, {"", Align::Left}}, .rows = {{"Step", progress_text(status)}}};
  if (status.last_loss) table.rows.push_back({"Loss", loss_text(*status.last_loss)});
  if (status.step_time) table.rows.push_back({"Step time", step_time_text(status)});
  table.rows.push_back({"ETA", eta_text(status, now)});
  if (status.peak_allocated || status.peak_reserved)
    table.rows.push_back({"Peak memory", memory_text(status)});
  table.rows.push_back({"Health", health_text(status, prediction)});
  return table;
}

std::string status_line(const RunStatus& status, WallTime now) {
  std::vector<std::string> parts{"step " + progress_text(status)};
  if (status.last_loss) parts.push_back("loss " + loss_text(*status.last_loss));
  if (status.step_time) parts.push_back(format_seconds(*status.step_time) + " a step");
  parts.push_back((status.finished() ? "" : "ETA ") + eta_text(status, now));
  if (status.alarm || status.slowdown) parts.push_back(health_text(status));
  return joined(parts, " | ");
}

std::string render_watch(const WatchResult& result, Format format, WallTime now, const Estimate* prediction) {
  if (format == Format::Csv) {
    Table table = watch_csv(result);
    if (prediction != nullptr) add_prediction_columns(table, result.status, *prediction);
    return render(table, format);
  }
  if (format != Format::Json) return watch_text(result, format, now, prediction);
  JsonWriter json;
  write_watch_fields(json.begin_object().field("format", 1), result);
  if (prediction != nullptr) write_prediction(json.key("prediction"), result.status, *prediction);
  return json.end_object().text() + '\n';
}

}  // namespace rankcast
