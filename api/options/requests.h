// For each command: its options, the typed request that they state, and the files that they ask for.
#pragma once

#include <optional>
#include <vector>

#include "api/calibrate.h"
#include "api/estimate.h"
#include "api/options/option.h"
#include "api/plan.h"
#include "api/runs.h"
#include "api/watch.h"

namespace rankcast::api {

std::vector<Option> estimate_options();
EstimateRequest estimate_request(const Arguments& arguments);
void write_files(const EstimateReport& report, const Arguments& arguments, const Context& context);
/// Why --require-fit, if it was given, does not take this estimate.
std::optional<std::string> failed_fit_check(const Estimate& estimate, const Arguments& arguments);

std::vector<Option> plan_options();
PlanningRequest plan_request(Arguments arguments);
/// An unfinished search replaces no file.
void write_files(const PlanningReport& report, const Arguments& arguments, const Context& context);

std::vector<Option> compare_options();
CompareRequest compare_request(const Arguments& arguments);

std::vector<Option> validate_options();
ValidationRequest validate_request(const Arguments& arguments);

std::vector<Option> calibrate_options();
CalibrationRequest calibration_request(const Arguments& arguments);

std::vector<Option> watch_options();
WatchRequest watch_request(const Arguments& arguments);
/// Those that set its rules and its ETA.
std::vector<Option> monitor_options();
MonitorOptions monitor_request(const Arguments& arguments);

std::vector<Option> scalars_options();

std::vector<Option> check_options();
GoldenRequest<CheckSettings> check_request(const Arguments& arguments);
GoldenRequest<UpdateSettings> update_request(const Arguments& arguments);

std::vector<Option> shards_options();
ShardsRequest shards_request(const Arguments& arguments);

/// For a report whose only file is its page.
template <class Report>
void write_files(const Report& report, const Arguments& arguments, const Context& context) {
  if (const Node* page = arguments.find("html")) context.write(*page, page_of(report, context));
}

}  // namespace rankcast::api
