// Simulates a request's job, and records a step only for the views that need it.
#include "api/estimate.h"

#include "api/recipe.h"
#include "job/loader.h"
#include "reports/estimate/page.h"
#include "reports/estimate/trace.h"

namespace rankcast::api {

EstimateReport estimate(const EstimateRequest& request, const Context& context) {
  const auto [stated, warnings, waived] = read_stated(request.job, context);
  EstimateReport report{
      .job = load_job(stated.document, stated.folder), .waived = waived, .sections = request.sections};
  report.job.warnings.insert(report.job.warnings.begin(), warnings.begin(), warnings.end());
  report.estimate = rankcast::estimate(report.job, request.options);
  context.warn_of(report.estimate.warnings);
  if (request.has_outlook) report.outlook = outlook_of(stated, report.estimate, request.advises);
  put_in_own_words(report, request.job, context);
  if (request.sections.timeline || request.sections.memory_peak || request.sections.critical_path)
    report.recorded = rankcast::estimate(report.job, {.record = Detail::Actions});
  return report;
}

std::string dump(const JobRequest& request, Dump stage, const Context& context) {
  const JobDocument stated = stated_job(request, context);
  const Job job = load_job(stated.document, stated.folder);
  context.warn_of(job.warnings);
  return rankcast::dump(job, stage);
}

std::string page_of(const EstimateReport& report, const Context& /*context*/) {
  return estimate_page(report, rankcast::estimate(report.job, {.ops = true, .record = Detail::Layers}));
}

std::string trace_of(const EstimateReport& report, Detail detail) {
  return chrome_trace(rankcast::estimate(report.job, {.record = detail}), detail);
}

}  // namespace rankcast::api
