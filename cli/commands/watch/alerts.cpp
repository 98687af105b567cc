// Reads where alerts should go, and sends them there. Keys come from the environment only.
#include "cli/commands/watch/alerts.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/options/requests.h"
#include "base/environment.h"
#include "base/text.h"
#include "base/values.h"
#include "cli/console.h"
#include "cli/interrupt.h"
#include "reports/runs/watch_report.h"

namespace rankcast::cli {
namespace {

constexpr Seconds kWaitAfterInterrupt{1};
constexpr Seconds kWaitBeforeUrgentExit{3};

std::string variable(const char* name, std::string_view fallback = {}) {
  const std::string_view value = trim(environment(name));
  return std::string(value.empty() ? fallback : value);
}

std::string required_variable(const char* name, const char* flag, std::string_view meaning) {
  std::string value = variable(name);
  if (value.empty()) fail(Place::in(flag), "{} is not set; set it to {}", name, meaning);
  return value;
}

/// The message leaves the value out, as it may hold a key.
std::string checked_url(std::string url, const char* name) {
  if (!url.starts_with("https://") && !url.starts_with("http://")) {
    fail(Place::in(name), "this is not a web address; it must begin with https:// or http://");
  }
  return url;
}

WandbRun wandb_run(const Node& path) {
  const auto parts = split(as_text(path), '/');
  if (parts.size() != 3 || std::ranges::any_of(parts, &std::string_view::empty)) {
    fail(path.place(), "this is not a run path; write ENTITY/PROJECT/RUN_ID, as on the run's overview page");
  }
  return {.base_url = checked_url(variable("WANDB_BASE_URL", "https://api.wandb.ai"), "WANDB_BASE_URL"),
          .api_key = required_variable("WANDB_API_KEY", "--wandb", "your W&B API key"),
          .entity = std::string(parts[0]),
          .project = std::string(parts[1]),
          .run_id = std::string(parts[2])};
}

std::vector<Destination> destinations(const Arguments& arguments) {
  std::vector<Destination> all;
  if (const Node* command = arguments.find("on-alert")) all.push_back(command_destination(as_text(*command)));
  if (arguments.has("webhook")) {
    constexpr const char* kName = "RANKCAST_WEBHOOK_URL";
    all.push_back(webhook_destination(
        checked_url(required_variable(kName, "--webhook", "the webhook's address"), kName)));
  }
  if (const Node* path = arguments.find("wandb"))
    all.push_back(wandb_destination(wandb_run(*path), monitor_request(arguments).alert_frequency));
  return all;
}

std::string run_name(const Arguments& arguments, const std::string& source) {
  if (const Node* name = arguments.find("run-name")) return as_text(*name);
  const std::filesystem::path path = source;
  return variable("RUN_NAME", variable("SLURM_JOB_NAME",
                                       (path.has_filename() ? path : path.parent_path()).stem().string()));
}

/// A plain report lists the alerts anyway.
bool wants_lines(const Arguments& arguments) {
  return arguments.has("follow") || arguments.has("annotate") || arguments.has("alert-frequency") ||
         std::ranges::any_of(alert_options(),
                             [&](const Option& option) { return arguments.has(option.name); });
}

}  // namespace

std::vector<Option> alert_options() {
  using enum Option::Kind;
  std::vector<Option> options{
      {"on-alert", Value, "COMMAND", "Run this, with the alert in RANKCAST_ALERT_* variables"},
      {"webhook", Switch, "", "Post to the Slack-style webhook in RANKCAST_WEBHOOK_URL"},
      {"wandb", Value, "ENTITY/PROJECT/RUN_ID", "Alert through Weights & Biases, with WANDB_API_KEY"},
      {"run-name", Value, "NAME", "What alerts call the run (default: the log's name)"},
      {"report-ok", Switch, "", "Also send a heartbeat while the run is well"},
  };
  return in_group("Alerts", std::move(options));
}

AlertSender::AlertSender(const Arguments& arguments, const std::string& source)
    : run_(RunIdentity::from_environment(run_name(arguments, source))),
      gate_(monitor_request(arguments).alert_frequency),
      heartbeats_(arguments.has("report-ok")),
      writes_lines_(wants_lines(arguments)) {
  for (Destination& destination : destinations(arguments)) couriers_.emplace_back(std::move(destination));
}

Seconds AlertSender::now() const {
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()};
}

void AlertSender::send(const Alert& alert) {
  if (gate_.admit(alert, now())) post(alert);
}

void AlertSender::post(const Alert& alert) {
  const Message message{alert, run_, std::chrono::system_clock::now()};
  if (writes_lines_) {
    print_progress(fmt::format("{} {}\n", render_line(message.title(), Format::Table),
                               render_line(message.text(), Format::Table)));
  }
  if (alert.kind == AlertKind::Spike) return;  // nobody should be woken for what has healed
  for (Courier& courier : couriers_) courier.send(message);
}

void AlertSender::tick(const Monitor& monitor) {
  for (const Alert& alert : gate_.release(now())) post(alert);
  // A heartbeat vouches for progress, so there is none without a new record.
  if (heartbeats_ && monitor.records() > records_at_heartbeat_) {
    const RunStatus status = monitor.status();
    const Alert heartbeat{AlertKind::Ok, status.last_step.value_or(status.records),
                          "No divergence | " + status_line(status, std::chrono::system_clock::now())};
    if (!status.alarm && !monitor.suspects_crash() && gate_.admit(heartbeat, now())) {
      records_at_heartbeat_ = status.records;
      post(heartbeat);
    }
  }
  report_failures();
}

void AlertSender::finish(bool urgent) {
  const Seconds start = now();
  for (Courier& courier : couriers_) {
    courier.finish([&] {
      const Seconds waited = now() - start;
      return (interrupted && waited > kWaitAfterInterrupt) ||
             (urgent && courier.is_remote() && waited > kWaitBeforeUrgentExit);
    });
  }
  report_failures();
}

void AlertSender::report_failures() {
  for (Courier& courier : couriers_) {
    for (const std::string& failure : courier.take_failures()) warn(failure);
  }
}

}  // namespace rankcast::cli
