// Reads measured runs, and scores their estimates.
#include "api/validate.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "calibrate/inputs.h"
#include "job/calibration/file.h"
#include "reports/plan/validation_report.h"

namespace rankcast::api {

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

}  // namespace rankcast::api
