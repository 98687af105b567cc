// Reads a stream of jobs and answers them in order.
#include "cli/batch.h"

#include "api/options/requests.h"
#include "base/document.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/context.h"
#include "job/compile.h"
#include "job/loader.h"
#include "reports/estimate/batch_report.h"
#include "runs/logs/line_splitter.h"
#include "runs/logs/log_file.h"

namespace rankcast::cli {
namespace {

bool holds_no_job(std::string_view line) {
  return line.empty() || line.starts_with('#') || line.starts_with("//");
}

struct Batch {
  const api::EstimateRequest& request;
  const Arguments& arguments;
  Path file = context().folder / arguments.required("jsonl").scalar();
  Place origin = Place::in(display_name(file.name));
  BatchReport report{arguments.format};
  LoweringCache graphs;
  std::int64_t jobs = 0;
  std::int64_t refused = 0;
  bool in_long_line = false;
  bool passed = true;

  /// A line, or a part of one that is too long.
  void take(std::string_view text, std::int64_t number) {
    const bool is_whole = text.ends_with('\n') && !in_long_line;
    in_long_line = !text.ends_with('\n');
    if (in_long_line || (is_whole && holds_no_job(trim(text)))) return;
    ++jobs;
    const Place place = origin.at_line(static_cast<int>(number));
    try {
      if (!is_whole) fail(place, "the line is longer than 1 MiB; put a large program in a file and name it");
      answer(trim(text), place);
    } catch (const InputError& error) {
      refuse(place, error.what());
    } catch (const std::logic_error& error) {
      refuse(place, fmt::format("{}: internal error: {}", place.text(), error.what()));
    }
    if (report.is_full()) print(report.take());
  }

  void answer(std::string_view line, const Place& place) {
    const JobDocument job = changed({parse_document(line, place), file.folder()}, request.job.overrides);
    const Estimate result = estimate(load_job(job.document, job.folder), request.options, &graphs);
    passed = passed && !api::failed_fit_check(result, arguments);
    report.add(place.line, result);
    if (arguments.format == Format::Json) return;
    for (const std::string& warning : result.warnings) warn(fmt::format("{}: {}", place.text(), warning));
  }

  void refuse(const Place& place, const std::string& message) {
    passed = passed && !arguments.has("require-fit");
    ++refused;
    report.add_error(place.line, message);
    if (arguments.format != Format::Json && arguments.format != Format::Csv) print_error(message);
  }
};

}  // namespace

Status estimate_batch(const api::EstimateRequest& request, const Arguments& arguments) {
  Batch batch{request, arguments};
  LogFile file(batch.file.name);
  LineSplitter lines(batch.origin.text());
  const LineSplitter::LineSink take = [&](std::string_view line, std::int64_t number) {
    batch.take(line, number);
  };
  for (LogFile::Chunk chunk = file.read(); chunk.state != LogFile::State::Ended; chunk = file.read()) {
    lines.feed(chunk.bytes, take);
    print(batch.report.take());
    // A check has to see every job, whether or not anybody reads on.
    if (stdout_is_closed() && !arguments.has("require-fit")) return Status::Done;
  }
  lines.finish(
      [&](std::string_view last, std::int64_t number) { batch.take(std::string(last) + '\n', number); });
  print(batch.report.take_rest());
  if (batch.jobs == 0) warn(fmt::format("{} holds no job", batch.origin.text()));
  if (batch.refused > 0)
    warn(fmt::format("{}: {} of {} lines are refused", batch.origin.text(), batch.refused, batch.jobs));
  return batch.passed ? Status::Done : Status::CheckFailed;
}

}  // namespace rankcast::cli
