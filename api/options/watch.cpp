// The options of watch and of the loss monitor. The keys of alerts come from the environment only.
#include <algorithm>

#include "api/options/job.h"
#include "api/options/outputs.h"
#include "api/options/requests.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "base/values.h"

namespace rankcast::api {
namespace {

constexpr int kLargestWindow = 100'000;
constexpr Seconds kLongestDuration{365 * 86400.0};

/// "5 min", or a bare number of seconds.
Seconds as_duration(const Node& node) {
  if (parse_number(as_text(node))) return {as_number(node, 0, kLongestDuration.value)};
  return std::min(as_seconds(node), kLongestDuration);
}

Totals totals(const Arguments& arguments) {
  Totals given;
  int measures = 0;
  for (const auto& [name, total] : {std::pair("total-steps", &given.steps),
                                    {"total-samples", &given.samples},
                                    {"total-tokens", &given.tokens}}) {
    if (!arguments.has(name)) continue;
    *total = as_amount(arguments.required(name));
    if (++measures > 1)
      fail({},
           "the ETA counts by one measure; give only one of --total-steps, --total-samples and "
           "--total-tokens");
  }
  return given;
}

LogOptions log_options(const Arguments& arguments) {
  LogOptions log;
  if (arguments.has("pattern")) {
    log.format = custom_format(arguments.texts("pattern"), Place::flag("--pattern"));
    arguments.refuse({"loss"}, "a pattern names its own loss, as {loss}; leave out --loss");
    arguments.refuse({"run"}, "this chooses among the rows of a CSV; leave out --run or --pattern");
  }
  if (const Node* name = arguments.find("loss")) log.loss_name = name->scalar();
  if (const Node* run = arguments.find("run")) log.run = run->scalar();
  return log;
}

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

std::vector<Destination> destinations(const Arguments& arguments, Seconds frequency) {
  std::vector<Destination> all;
  if (const Node* command = arguments.find("on-alert")) all.push_back(command_destination(as_text(*command)));
  if (arguments.has("webhook")) {
    constexpr const char* kName = "RANKCAST_WEBHOOK_URL";
    all.push_back(webhook_destination(
        checked_url(required_variable(kName, "--webhook", "the webhook's address"), kName)));
  }
  if (const Node* path = arguments.find("wandb"))
    all.push_back(wandb_destination(wandb_run(*path), frequency));
  return all;
}

std::string run_name(const Arguments& arguments) {
  if (const Node* name = arguments.find("run-name")) return as_text(*name);
  const std::filesystem::path path = display_name(arguments.operands.front());
  return variable("RUN_NAME", variable("SLURM_JOB_NAME",
                                       (path.has_filename() ? path : path.parent_path()).stem().string()));
}

}  // namespace

std::vector<Option> monitor_options() {
  using enum Option::Kind;
  const std::vector<Option> eta{
      {"total-steps", Value, "N", "The run's last step (default: from the log)"},
      {"total-samples", Value, "N", "Count by samples, as when the batch ramps up"},
      {"total-tokens", Value, "N", "Count by tokens, such as 300B"},
  };
  const std::vector<Option> rules{
      {"rule", Value, "default|classic", "The divergence rule"},
      {"policy-loss", Switch, "", "The loss is a policy's, and may rest at zero (default: from the log)"},
      {"window-size", Value, "N", "Classic: the samples in the window (default: 100)"},
      {"frequency-threshold", Value, "X", "Classic: the share of them that must be raised (default: 0.6)"},
      {"magnitude-threshold", Value, "X", "Classic: what counts as raised (default: 0.05)"},
      {"slope-threshold", Value, "X", "Classic: the least slope (default: 0.1)"},
      {"stall-after", Value, "TIME", "The silence that is a stall (default: 10 min or 10 records)"},
  };
  const Option frequency{"alert-frequency", Value, "TIME",
                         "The least time between alerts of a kind (default: 300 s)"};
  return in_group("ETA", eta) + in_group("Rules", rules) + in_group("Alerts", {frequency});
}

MonitorOptions monitor_request(const Arguments& arguments) {
  MonitorOptions monitor{.totals = totals(arguments), .policy_loss = arguments.has("policy-loss")};
  if (const Node* frequency = arguments.find("alert-frequency"))
    monitor.alert_frequency = as_duration(*frequency);
  if (const Node* rule = arguments.find("rule")) monitor.rule = as_enum<DivergenceRule>(*rule);
  if (const Node* silence = arguments.find("stall-after")) monitor.stall_after = as_duration(*silence);

  if (monitor.rule != DivergenceRule::Classic) {
    arguments.refuse({"window-size", "frequency-threshold", "magnitude-threshold", "slope-threshold"},
                     "this is a setting of the classic rule; add --rule classic, or leave it out");
  }
  ClassicSettings& classic = monitor.classic;
  if (const Node* size = arguments.find("window-size"))
    classic.window_size = as_int(*size, 2, kLargestWindow);
  if (const Node* share = arguments.find("frequency-threshold"))
    classic.frequency_threshold = as_number(*share, 0, 1);
  if (const Node* height = arguments.find("magnitude-threshold"))
    classic.magnitude_threshold = as_number(*height, 0, 1);
  if (const Node* slope = arguments.find("slope-threshold")) classic.slope_threshold = as_number(*slope);
  return monitor;
}

std::vector<Option> watch_options() {
  using enum Option::Kind;
  const std::vector<Option> own{
      {"follow", Switch, "", "Keep reading as the log grows, until the run ends", {"f"}},
      {"annotate", Switch, "", "Pass the log through, with the ETA added"},
      {"every", Value, "N", "Annotate every Nth record (default: 1)"},
      {"pattern", Repeated, "PATTERN", "Your own format, such as 'step {step} * loss {loss}'"},
      {"loss", Value, "NAME", "The CSV column or TensorBoard tag of the loss"},
      {"run", Value, "NAME", "The run to read from a CSV whose rows name several (default: the first)"},
      {"fail-on-alert", Switch, "", "Exit with status 1 on any alert but a spike"},
      html_option(),
      {"save-run", Value, "RUNS.jsonl", "Add the job and what was measured to a file for calibrate"},
  };
  const std::vector<Option> alerts{
      {"on-alert", Value, "COMMAND", "Run this, with the alert in RANKCAST_ALERT_* variables"},
      {"webhook", Switch, "", "Post to the Slack-style webhook in RANKCAST_WEBHOOK_URL"},
      {"wandb", Value, "ENTITY/PROJECT/RUN_ID", "Alert through Weights & Biases, with WANDB_API_KEY"},
      {"run-name", Value, "NAME", "What alerts call the run (default: the log's name)"},
      {"report-ok", Switch, "", "Also send a heartbeat while the run is well"},
  };
  return own + monitor_options() + in_group("Alerts", alerts) + log_job_options();
}

WatchRequest watch_request(const Arguments& arguments) {
  WatchRequest request{
      .log = arguments.operands.front(),
      .options = {log_options(arguments), monitor_request(arguments), arguments.has("follow")},
      .job = log_job_request(arguments),
      .ends_on_alert = arguments.has("fail-on-alert"),
      .run = RunIdentity::from_environment(run_name(arguments)),
      .heartbeats = arguments.has("report-ok")};
  request.destinations = destinations(arguments, request.options.monitor.alert_frequency);
  if (const Node* file = arguments.find("save-run")) request.runs_file = *file;
  if (arguments.has("annotate")) {
    if (arguments.format != Format::Table)
      fail({}, "--annotate prints the log and no report; leave out --format");
    request.annotates_every = arguments.has("every") ? as_int(arguments.required("every"), 1) : 1;
  } else {
    arguments.refuse({"every"}, "this says how often to annotate; add --annotate");
  }
  return request;
}

}  // namespace rankcast::api
