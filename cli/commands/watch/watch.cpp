// rankcast watch: the ETA and the health of a run, from its log.
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "api/options/job.h"
#include "base/file.h"
#include "base/values.h"
#include "calibrate/validate/logged_run.h"
#include "cli/commands/watch/alerts.h"
#include "cli/context.h"
#include "cli/interrupt.h"
#include "reports/runs/watch_page.h"
#include "reports/runs/watch_view.h"
#include "runs/monitor/watch.h"

namespace rankcast::cli {
namespace {

constexpr std::chrono::milliseconds kPollInterval{200};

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
      api::html_option(),
      {"save-run", Value, "RUNS.jsonl", "Add the job and what was measured to a file for calibrate"},
  };
  return own + api::monitor_options() + alert_options() + api::log_job_options();
}

LogOptions log_options(const Arguments& arguments) {
  LogOptions log;
  std::vector<std::string> patterns;
  for (const Node& pattern : arguments.all("pattern")) patterns.push_back(as_text(pattern));
  if (!patterns.empty()) log.format = custom_format(patterns, Place::flag("--pattern"));
  if (const Node* name = arguments.find("loss")) {
    if (log.format) fail(name->place(), "a pattern names its own loss, as {{loss}}; leave out --loss");
    log.loss_name = as_text(*name);
  }
  if (const Node* run = arguments.find("run")) {
    if (log.format) fail(run->place(), "this chooses among the rows of a CSV; leave out --run or --pattern");
    log.run = as_text(*run);
  }
  return log;
}

/// Passes the log's bytes on unchanged, with a line of its own after every `every` records.
struct Annotator {
  std::int64_t every = 1;
  std::int64_t next = every;
  bool mid_line = false;
  std::string text;  // that is yet to be printed

  void echo(std::string_view bytes, const Monitor& monitor) {
    text += bytes;
    mid_line = !bytes.ends_with('\n');
    if (!mid_line) annotate(monitor);
  }

  void annotate(const Monitor& monitor) {
    if (monitor.records() < next) return;
    if (mid_line) text += '\n';
    text += fmt::format("[rankcast] {}\n", status_line(monitor.status(), std::chrono::system_clock::now()));
    next = monitor.records() - monitor.records() % every + every;
  }
};

std::optional<Annotator> annotator_for(const Arguments& arguments) {
  if (!arguments.has("annotate")) {
    arguments.refuse({"every"}, "this says how often to annotate; add --annotate");
    return std::nullopt;
  }
  if (arguments.format != Format::Table)
    fail({}, "--annotate prints the log and no report; leave out --format");
  return Annotator{arguments.has("every") ? as_int(arguments.required("every"), 1) : 1};
}

/// One run of the command.
class Session {
 public:
  explicit Session(const Arguments& arguments)
      : follows_(arguments.has("follow")),
        fails_on_alert_(arguments.has("fail-on-alert")),
        annotator_(annotator_for(arguments)),
        sender_(arguments, display_name(arguments.operands.front())),
        watch_(arguments.operands.front(), {log_options(arguments), monitor_request(arguments), follows_},
               echo()) {}

  WatchResult run() {
    // A signal is the usual way to stop following, so the report is still made.
    const SignalScope signals(follows_ ? std::vector{SIGINT, SIGTERM} : std::vector<int>(), note_interrupt);
    while (!interrupted && !stdout_is_closed() && advance()) {
    }
    watch_.stop();
    if (annotator_) annotator_->annotate(watch_.monitor());  // the last record may have no line end
    if (annotator_) print(annotator_->text);
    sender_.tick(watch_.monitor());
    show_live({});
    sender_.finish(failed());
    // A job that crashed or hung before its first step has that for its report.
    if (!stdout_is_closed() && !watch_.monitor().status().alarm) watch_.require_records();
    return watch_.result();
  }

  [[nodiscard]] bool failed() const { return fails_on_alert_ && alerted_; }

 private:
  Watch::Echo echo() {
    if (!annotator_) return {};
    return [this](std::string_view bytes) { annotator_->echo(bytes, watch_.monitor()); };
  }

  /// Returns whether to go on.
  bool advance() {
    const Watch::State state = watch_.advance();
    if (annotator_) print(std::exchange(annotator_->text, {}));
    for (const Alert& alert : watch_.take_alerts()) {
      alerted_ = alerted_ || needs_attention(alert.kind);
      sender_.send(alert);
    }
    const bool polls = follows_ && !watch_.reads_stream();
    if (state == Watch::State::Ended || (polls && failed())) return false;

    // A busy pipe is never idle.
    const auto now = std::chrono::steady_clock::now();
    if (state == Watch::State::Idle || (watch_.reads_stream() && now - last_tick_ > kPollInterval)) {
      last_tick_ = now;
      sender_.tick(watch_.monitor());
      if (follows_ && !annotator_ && stderr_is_decorated())
        show_live(render_watch_view(watch_.result(), terminal_columns(), std::chrono::system_clock::now()));
    }
    if (polls && state == Watch::State::Idle) std::this_thread::sleep_for(kPollInterval);
    return true;
  }

  bool follows_;
  bool fails_on_alert_;
  bool alerted_ = false;
  std::chrono::steady_clock::time_point last_tick_ = std::chrono::steady_clock::now();
  std::optional<Annotator> annotator_;
  AlertSender sender_;
  Watch watch_;
};

/// Where the command line names a job, or completes the one in the log.
std::optional<Estimate> prediction_for(const Arguments& arguments) {
  if (const std::optional<Job> job =
          job_of_log(log_job_request(arguments), arguments.operands.front(), context()))
    return estimate(*job);
  arguments.refuse(
      {"save-run"},
      "a measured run needs its job; add --job JOB, or only --gpu if the log lists Megatron's arguments");
  return std::nullopt;
}

Status run_watch(const Arguments& arguments) {
  std::error_code error;
  const std::string& path = arguments.operands.front();
  if (arguments.has("follow") && path != "-" && !std::filesystem::exists(path, error) && !error) {
    warn(fmt::format("{} does not exist yet; waiting for it", path));
  }
  const std::optional<Estimate> prediction = prediction_for(arguments);
  Session session(arguments);
  WatchResult result = session.run();
  std::vector<std::string> mismatches;
  const MeasuredRun measured = prediction ? logged_run(result, prediction->job, mismatches) : MeasuredRun{};
  context().warn_of(result.warnings);
  if (const Node* file = arguments.find("save-run")) {
    if (!mismatches.empty()) fail(file->place(), "{}", mismatches.front());
    rewrite_output(*file, with_run_added(measured, file->scalar()));
  }
  context().warn_of(mismatches);
  result.warnings.insert(result.warnings.end(), mismatches.begin(), mismatches.end());
  const WallTime now = std::chrono::system_clock::now();
  const Estimate* predicted = prediction ? &*prediction : nullptr;
  if (const Node* page = arguments.find("html")) write_output(*page, watch_page(result, now, predicted));
  if (!arguments.has("annotate") && prints_report(arguments))
    print(render_watch(result, arguments.format, now, predicted));
  return session.failed() ? Status::CheckFailed : Status::Done;
}

}  // namespace

Command watch_command() {
  return {.name = "watch",
          .summary = "Read a run's log: ETA, speed against the estimate, divergence and alerts",
          .operands = "LOG",
          .examples = {"rankcast watch train.log", "rankcast watch train.log --gpu h100",
                       "rankcast watch train.log --follow --webhook",
                       "rankcast watch train.log --job job.yaml --save-run my-runs.jsonl",
                       "torchrun train.py 2>&1 | rankcast watch - --annotate --every 10",
                       "rankcast watch my.log --pattern 'it {step} * loss={loss}' --total-steps 50000"},
          .options = watch_options,
          .run = run_watch};
}

}  // namespace rankcast::cli
