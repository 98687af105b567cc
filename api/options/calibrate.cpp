// The options of validate and calibrate.
#include "api/options/job.h"
#include "api/options/outputs.h"
#include "api/options/requests.h"
#include "base/text.h"
#include "base/values.h"

namespace rankcast::api {
namespace {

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

}  // namespace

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

std::vector<Option> calibrate_options() {
  using enum Option::Kind;
  const std::vector<Option> own{
      {"output", Value, "CAL.yaml", "Write the fitted values here, for --calibration", {"o"}},
      {"from-scratch", Switch, "",
       "Start from the presets and not from the shipped values, and write a complete calibration"},
      {"cross-validate", Value, "source|suite|sweep|few",
       "Write nothing: score runs that a fit has not seen; few fits on three runs of each sweep"},
      {"pull", Value, "X", "How strongly values are held to their defaults (1)"},
  };
  return own + scoring_options() + log_job_options();
}

CalibrationRequest calibration_request(const Arguments& arguments) {
  CalibrationRequest request{
      arguments.operands,
      log_job_request(arguments),
      {.from_scratch = arguments.has("from-scratch"), .weights = suite_weights(arguments)},
      arguments.has("per-run")};
  if (arguments.has("cross-validate")) {
    arguments.refuse_beside("--cross-validate", "writes no calibration", {"output"});
  } else if (!request.settings.from_scratch || arguments.format != Format::Json) {
    arguments.refuse({"per-run"},
                     "this lists cross-validated runs; add --cross-validate, or use rankcast validate");
  }
  if (const Node* pull = arguments.find("pull")) request.settings.pull = as_number(*pull, 1e-3, 1e3);
  return request;
}

}  // namespace rankcast::api
