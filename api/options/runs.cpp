// The options about runs that exist: those of validate, and those of the loss monitor.
#include <algorithm>

#include "api/options/outputs.h"
#include "api/options/requests.h"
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

}  // namespace

std::vector<Option> scoring_options() {
  return {{"per-run", Option::Kind::Switch, "", "List every run with its errors"},
          {"weight", Option::Kind::Repeated, "SUITE,...=X",
           "Give coarse suites a weight below 1 in a fit, and leave them out of the overall figures"}};
}

SuiteWeights suite_weights(const Arguments& arguments) {
  SuiteWeights weights;
  for (const Node& assignment : arguments.all("weight")) {
    const std::string_view text = assignment.scalar();
    const std::size_t equals = text.rfind('=');
    const double weight =
        equals != std::string_view::npos ? parse_number(text.substr(equals + 1)).value_or(-1) : -1;
    if (!(weight >= 0 && weight <= 1))
      refuse_value(assignment, "gives no weight from 0 to 1", "write SUITE=0.2");
    for (const std::string_view suite : split(text.substr(0, equals), ','))
      weights[std::string(suite)] = weight;
  }
  return weights;
}

std::vector<Option> validate_options() {
  const Option calibration{"calibration", Option::Kind::Value, "FILE",
                           "Estimate every run with these fitted parameters"};
  return std::vector{calibration, html_option()} + scoring_options();
}

ValidationRequest validate_request(const Arguments& arguments) {
  const Node* calibration = arguments.find("calibration");
  return {arguments.operands, suite_weights(arguments), calibration != nullptr ? *calibration : Node(),
          arguments.has("per-run")};
}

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

}  // namespace rankcast::api
