// Reads a stream of jobs and answers them in order.
#include "cli/commands/estimate/batch.h"

#include "base/document.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/arguments/job.h"
#include "cli/console.h"
#include "job/loader.h"
#include "reports/estimate/json.h"
#include "reports/estimate/rows.h"
#include "reports/plan/run_report.h"
#include "runs/logs/line_splitter.h"
#include "runs/logs/log_file.h"

namespace rankcast::cli {
namespace {

bool holds_no_job(std::string_view line) {
  return line.empty() || line.starts_with('#') || line.starts_with("//");
}

/// JSON and CSV go out as they come. A table waits for its last row, which may set a column's width.
class Answers {
 public:
  explicit Answers(Format format) : format_(format), table_{.columns = job_columns(format)} {
    table_.columns.insert(table_.columns.begin(), {"line"});
    if (format == Format::Csv) {
      table_.columns.push_back({"error"});
      pending_ = render(table_, format);
      header_size_ = pending_.size();
    }
  }

  void add(const Place& place, const Estimate& result) {
    if (format_ == Format::Json) {
      JsonWriter json;
      write_estimate_fields(json.begin_object().field("format", 1), result);
      write_run(json, whole_run(result));
      add_line(json.end_object());
      return;
    }
    for (const std::string& warning : result.warnings) warn(fmt::format("{}: {}", place.text(), warning));
    std::vector<std::string>& row = table_.rows.emplace_back(job_row(result, format_));
    row.insert(row.begin(), std::to_string(place.line));
  }

  void add_error(const Place& place, const std::string& message) {
    if (format_ == Format::Json) {
      add_line(JsonWriter().begin_object().field("error", message).end_object());
      return;
    }
    std::vector<std::string>& row = table_.rows.emplace_back(table_.columns.size());
    row.front() = std::to_string(place.line);
    row.back() = format_ == Format::Csv ? message : "error";
    if (format_ != Format::Csv) print_error(message);
  }

  void flush() {
    if (format_ == Format::Csv) {
      pending_ += render(table_, format_).substr(header_size_);
      table_.rows.clear();
    }
    print(pending_);
    pending_.clear();
  }

  void finish() {
    flush();
    if (!table_.rows.empty()) print(render(table_, format_));
  }

 private:
  void add_line(const JsonWriter& json) {
    constexpr std::size_t kFullBuffer = 1 << 16;
    pending_.append(json.text()).push_back('\n');
    if (pending_.size() >= kFullBuffer) flush();
  }

  Format format_;
  Table table_;
  std::string pending_;
  std::size_t header_size_ = 0;
};

class Batch {
 public:
  Batch(const Arguments& arguments, const EstimateOptions& options, const std::filesystem::path& path)
      : arguments_(&arguments),
        options_(options),
        overrides_(overrides_of(arguments)),
        origin_(Place::in(display_name(path))),
        folder_(path.parent_path()),
        answers_(arguments.format) {}

  /// A line, or a part of one that is too long.
  void take(std::string_view text, std::int64_t number) {
    const bool is_whole = text.ends_with('\n') && !in_long_line_;
    in_long_line_ = !text.ends_with('\n');
    if (in_long_line_ || (is_whole && holds_no_job(trim(text)))) return;
    ++jobs_;
    const Place place = origin_.at_line(static_cast<int>(number));
    try {
      if (!is_whole) fail(place, "the line is longer than 1 MiB; put a large program in a file and name it");
      answer(trim(text), place);
    } catch (const InputError& error) {
      refuse(place, error.what());
    } catch (const std::logic_error& error) {
      refuse(place, fmt::format("{}: internal error: {}", place.text(), error.what()));
    }
  }

  Answers& answers() { return answers_; }
  [[nodiscard]] std::int64_t jobs() const { return jobs_; }
  [[nodiscard]] Status status() const { return passed_ ? Status::Done : Status::CheckFailed; }

 private:
  void answer(std::string_view line, const Place& place) {
    Node document = parse_document(line, place);
    for (const Override& change : overrides_) override_key(document, change.key, change.value);
    const Estimate result = estimate(load_job(document, folder_), options_);
    passed_ = passed_ && passes_fit_check(*arguments_, result);
    answers_.add(place, result);
  }

  void refuse(const Place& place, const std::string& message) {
    passed_ = passed_ && !arguments_->has("require-fit");
    answers_.add_error(place, message);
  }

  const Arguments* arguments_;
  EstimateOptions options_;
  std::vector<Override> overrides_;
  Place origin_;
  std::filesystem::path folder_;
  Answers answers_;
  std::int64_t jobs_ = 0;
  bool in_long_line_ = false;
  bool passed_ = true;
};

}  // namespace

bool passes_fit_check(const Arguments& arguments, const Estimate& result) {
  return !arguments.has("require-fit") || result.verdict == Verdict::Fits ||
         (result.verdict == Verdict::Tight && arguments.has("allow-tight"));
}

Status estimate_batch(const Arguments& arguments, const EstimateOptions& options) {
  const std::filesystem::path path = arguments.required("jsonl").scalar();
  LogFile file(path);
  LineSplitter lines(display_name(path));
  Batch batch(arguments, options, path);
  const LineSplitter::LineSink take = [&](std::string_view line, std::int64_t number) {
    batch.take(line, number);
  };
  for (LogFile::Chunk chunk = file.read(); chunk.state != LogFile::State::Ended; chunk = file.read()) {
    lines.feed(chunk.bytes, take);
    batch.answers().flush();
    // A check has to see every job, whether or not anybody reads on.
    if (stdout_is_closed() && !arguments.has("require-fit")) return Status::Done;
  }
  lines.finish(
      [&](std::string_view last, std::int64_t number) { batch.take(std::string(last) + '\n', number); });
  batch.answers().finish();
  if (batch.jobs() == 0) warn(fmt::format("{} holds no job", display_name(path)));
  return batch.status();
}

}  // namespace rankcast::cli
