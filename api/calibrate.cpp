// Reads measurements, and scores or fits the estimates.
#include "api/calibrate.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "calibrate/inputs.h"
#include "cluster/cluster_reader.h"
#include "job/calibration/file.h"
#include "job/loader.h"
#include "reports/plan/validation_report.h"

namespace rankcast::api {
namespace {

void check_suites(const SuiteWeights& weights, std::span<const MeasuredRun> runs) {
  std::set<std::string_view> suites;
  for (const MeasuredRun& run : runs) suites.emplace(run.suite);
  for (const auto& [suite, weight] : weights) {
    if (suites.contains(suite)) continue;
    fail(Place::flag("--weight"), "no run is of the suite '{}'; {}", excerpt(suite),
         suggestion(suite, std::vector(suites.begin(), suites.end())));
  }
}

void warn_of_refusals(const Validation& validation, const Context& context) {
  constexpr std::size_t kMostShown = 5;
  std::size_t refused = 0;
  for (const Outcome& outcome : validation.outcomes) {
    if (!outcome.prediction && ++refused <= kMostShown)
      context.warn(fmt::format("{} is refused: {}", excerpt(outcome.run->id), outcome.refusal));
  }
  if (refused > kMostShown)
    context.warn(
        fmt::format("{} more runs are refused; --per-run --format json says why", refused - kMostShown));
}

Node cluster_of(const JobRequest& site, const Context& context) {
  if (site.files.empty() && site.overrides.empty()) return {};
  const JobDocument job = stated_job(site, context);
  if (!site.files.empty()) return to_node(*read_job(job.document, job.folder).job.cluster);
  const Node* stated = job.document.find("cluster");
  return stated != nullptr ? *stated : Node();
}

Measurements measurements_of(const CalibrationRequest& request, const Context& context) {
  const Site site{context.folder, [&] { return cluster_of(request.site, context); },
                  [&](const std::string& log) { return job_of_log(request.site, log, context); }};
  std::vector<std::string> warnings;
  Measurements measurements = read_measurements(request.files, site, warnings);
  context.warn_of(warnings);
  check_suites(request.settings.weights, measurements.runs);
  return measurements;
}

std::vector<MeasuredRun> only_runs(const CalibrationRequest& request, const Context& context) {
  Measurements measurements = measurements_of(request, context);
  if (measurements.kernels.empty() && measurements.collectives.empty()) return std::move(measurements.runs);
  fail(Place::flag("--cross-validate"),
       "this takes only measured runs; a fit on benchmarks always reports its held-out error");
}

}  // namespace

ValidationReport validate(const ValidationRequest& request, const Context& context) {
  auto runs = std::make_unique<std::vector<MeasuredRun>>();
  if (request.files.empty()) *runs = shipped_runs();
  for (const std::string& file : request.files)
    std::ranges::move(read_runs(context.folder / file), std::back_inserter(*runs));
  check_suites(request.weights, *runs);
  const auto calibration =
      request.calibration.is_null() ? nullptr : read_calibration(request.calibration, context.folder);
  Validation validation = score(predict(*runs, calibration), request.weights);
  validation.in_sample = request.files.empty();
  warn_of_refusals(validation, context);
  return {std::move(runs), std::move(validation), request.per_run};
}

std::string render(const ValidationReport& report, Format format, bool /*coloured*/) {
  return render_validation(report.validation, format, report.per_run);
}

std::string page_of(const ValidationReport& report, const Context& /*context*/) {
  return validation_page(report.validation);
}

CalibrationReport calibrate(const CalibrationRequest& request, const Context& context) {
  auto measurements = std::make_unique<const Measurements>(measurements_of(request, context));
  CalibrationResult result = rankcast::calibrate(*measurements, request.settings);
  context.warn_of(result.warnings);
  if (request.settings.from_scratch && result.after) warn_of_refusals(*result.after, context);
  require_findings(result, *measurements);
  std::string file = to_yaml(*result.calibration, calibration_title(*measurements, request.settings));
  return {std::move(measurements), std::move(result), std::move(file)};
}

ValidationReport cross_validate(const CalibrationRequest& request, HeldOut held_out, const Context& context) {
  auto runs = std::make_unique<const std::vector<MeasuredRun>>(only_runs(request, context));
  Validation validation = rankcast::cross_validate(*runs, held_out, request.settings);
  warn_of_refusals(validation, context);
  return {std::move(runs), std::move(validation), request.per_run};
}

std::vector<FewRunsGain> gains_from_few_runs(const CalibrationRequest& request, const Context& context) {
  return rankcast::gains_from_few_runs(only_runs(request, context), request.settings);
}

}  // namespace rankcast::api
