// Simulates a request's job, and records a step only for the views that need it.
#include "api/estimate.h"

#include "api/recipe.h"
#include "base/document.h"
#include "base/file.h"
#include "base/text.h"
#include "job/compile.h"
#include "job/loader.h"
#include "reports/estimate/page.h"
#include "reports/estimate/trace.h"
#include "runs/logs/line_splitter.h"
#include "runs/logs/log_file.h"

namespace rankcast::api {
namespace {

bool holds_no_job(std::string_view line) {
  return line.empty() || line.starts_with('#') || line.starts_with("//");
}

BatchAnswer answer_line(std::string_view line, const Place& place, const Path& folder,
                        const EstimateRequest& request, LoweringCache& graphs) {
  try {
    const JobDocument job = changed({parse_document(line, place), folder}, request.job.overrides);
    return {place, rankcast::estimate(load_job(job.document, job.folder), request.options, &graphs)};
  } catch (const InputError& error) {
    return {.place = place, .refusal = error.what()};
  } catch (const std::logic_error& error) {
    return {.place = place, .refusal = fmt::format("{}: internal error: {}", place.text(), error.what())};
  }
}

}  // namespace

EstimateReport estimate(const EstimateRequest& request, const Context& context) {
  const auto [stated, warnings, waived] = read_stated(request.job, context);
  EstimateReport report{
      .job = load_job(stated.document, stated.folder), .waived = waived, .sections = request.sections};
  report.job.warnings.insert(report.job.warnings.begin(), warnings.begin(), warnings.end());
  report.estimate = rankcast::estimate(report.job, request.options);
  context.warn_of(report.estimate.warnings);
  if (request.has_outlook)
    report.outlook = outlook_in_own_words(stated, report.estimate, request.advises, request.job, context);
  if (request.sections.timeline || request.sections.memory_peak || request.sections.critical_path)
    report.recorded = rankcast::estimate(report.job, {.record = Detail::Actions});
  return report;
}

void estimate_batch(const std::string& file, const EstimateRequest& request, const Context& context,
                    const std::function<void(const BatchAnswer&)>& take,
                    const std::function<bool()>& goes_on) {
  const Path path = context.folder / file;
  const Place origin = Place::in(display_name(file));
  LoweringCache graphs;
  std::int64_t jobs = 0;
  std::int64_t refused = 0;
  bool in_long_line = false;  // which comes in parts
  const LineSplitter::LineSink read = [&](std::string_view text, std::int64_t number) {
    const bool is_long = std::exchange(in_long_line, !text.ends_with('\n'));
    if (in_long_line || (!is_long && holds_no_job(trim(text)))) return;
    const Place place = origin.at_line(static_cast<int>(number));
    const BatchAnswer answer =
        is_long
            ? BatchAnswer{.place = place,
                          .refusal =
                              place.text() +
                              ": the line is longer than 1 MiB; put a large program in a file and name it"}
            : answer_line(trim(text), place, path.folder(), request, graphs);
    ++jobs;
    if (!answer.estimate) ++refused;
    take(answer);
  };
  LogFile input(path);
  LineSplitter lines(origin.text());
  for (LogFile::Chunk chunk = input.read(); chunk.state != LogFile::State::Ended; chunk = input.read()) {
    lines.feed(chunk.bytes, read);
    if (!goes_on()) return;
  }
  lines.finish([&](std::string_view last, std::int64_t number) { read(std::string(last) + '\n', number); });
  if (jobs == 0) context.warn(fmt::format("{} holds no job", origin.text()));
  if (refused > 0) context.warn(fmt::format("{}: {} of {} lines are refused", origin.text(), refused, jobs));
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
