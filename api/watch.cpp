// Reads a log for as long as it is wanted, and sends its alerts on their way meanwhile.
#include "api/watch.h"

#include <chrono>
#include <list>
#include <thread>
#include <utility>

#include "calibrate/validate/logged_run.h"
#include "reports/runs/watch_page.h"
#include "runs/alerts/dispatcher.h"

namespace rankcast::api {
namespace {

constexpr Seconds kPollInterval{0.2};
constexpr Seconds kWaitAfterStop{1};
constexpr Seconds kWaitBeforeUrgentEnd{3};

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

class Session {
 public:
  Session(const WatchRequest& request, const Context& context, const WatchObserver& observer)
      : request_(request),
        context_(context),
        observer_(observer),
        watch_(context.folder / request.log, request.options, echo()) {
    for (const Destination& destination : request.destinations) couriers_.emplace_back(destination);
  }

  WatchReport run() && {
    if (request_.options.follow) stop_ = context_.stop_flag();
    while (!is_stopped() && has_reader_ && advance()) {
    }
    watch_.stop();
    if (is_annotated()) annotator_.annotate(watch_.monitor());  // the last record may have no line end
    flush();
    tick();
    finish_deliveries();
    // A job that crashed or hung before its first step has that for its report.
    if (has_reader_ && !watch_.monitor().status().alarm) watch_.require_records();
    return {.result = watch_.result(), .made = std::chrono::system_clock::now(), .alerted = alerted_};
  }

 private:
  [[nodiscard]] bool is_annotated() const { return request_.annotates_every > 0; }
  [[nodiscard]] bool is_stopped() const { return stop_ != nullptr && *stop_; }
  [[nodiscard]] bool is_urgent() const { return request_.ends_on_alert && alerted_; }
  [[nodiscard]] Seconds now() const {
    return {std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()};
  }

  Watch::Echo echo() {
    if (!is_annotated()) return {};
    return [this](std::string_view bytes) { annotator_.echo(bytes, watch_.monitor()); };
  }

  void flush() {
    const std::string text = std::exchange(annotator_.text, {});
    if (!text.empty() && observer_.print) has_reader_ = observer_.print(text);
  }

  /// Returns whether to go on.
  bool advance() {
    const Watch::State state = watch_.advance();
    flush();
    for (const Alert& alert : watch_.take_alerts()) {
      alerted_ = alerted_ || needs_attention(alert.kind);
      if (gate_.admit(alert, now())) post(alert);
    }
    const bool polls = request_.options.follow && !watch_.reads_stream();
    if (state == Watch::State::Ended || (polls && is_urgent())) return false;

    // A busy pipe is never idle.
    if (state == Watch::State::Idle || (watch_.reads_stream() && now() - last_tick_ > kPollInterval)) {
      last_tick_ = now();
      tick();
      if (observer_.show) observer_.show(watch_.result());
    }
    if (polls && state == Watch::State::Idle)
      std::this_thread::sleep_for(std::chrono::duration<double>(kPollInterval.value));
    return true;
  }

  void post(const Alert& alert) {
    const Message message{alert, request_.run, std::chrono::system_clock::now()};
    if (observer_.notify) observer_.notify(message);
    if (alert.kind == AlertKind::Spike) return;  // nobody should be woken for what has healed
    for (Courier& courier : couriers_) courier.send(message);
  }

  /// Posts the alerts that the throttle held back, and a heartbeat.
  void tick() {
    for (const Alert& alert : gate_.release(now())) post(alert);
    // A heartbeat vouches for progress, so there is none without a new record.
    if (const Monitor& monitor = watch_.monitor();
        request_.heartbeats && monitor.records() > records_at_heartbeat_) {
      const RunStatus status = monitor.status();
      const Alert heartbeat{AlertKind::Ok, status.last_step.value_or(status.records),
                            "No divergence | " + status_line(status, std::chrono::system_clock::now())};
      if (!status.alarm && !monitor.suspects_crash() && gate_.admit(heartbeat, now())) {
        records_at_heartbeat_ = status.records;
        post(heartbeat);
      }
    }
    for (Courier& courier : couriers_) context_.warn_of(courier.take_failures());
  }

  /// Waits for a moment only after a stop, and for a few seconds on a server where a job is to be cancelled.
  void finish_deliveries() {
    const Seconds start = now();
    for (Courier& courier : couriers_) {
      courier.finish([&] {
        const Seconds waited = now() - start;
        return (is_stopped() && waited > kWaitAfterStop) ||
               (is_urgent() && courier.is_remote() && waited > kWaitBeforeUrgentEnd);
      });
      context_.warn_of(courier.take_failures());
    }
  }

  const WatchRequest& request_;
  const Context& context_;
  const WatchObserver& observer_;
  Annotator annotator_{request_.annotates_every};
  Watch watch_;
  AlertGate gate_{request_.options.monitor.alert_frequency};
  std::list<Courier> couriers_;
  const std::atomic<bool>* stop_ = nullptr;
  bool has_reader_ = true;
  bool alerted_ = false;
  std::int64_t records_at_heartbeat_ = 0;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Seconds last_tick_;
};

/// Sets the estimate beside the run, and adds both to the file of measured runs.
void add_estimate(WatchReport& report, Estimate prediction, const Node& runs_file, const Context& context) {
  std::vector<std::string> mismatches;
  const MeasuredRun measured = logged_run(report.result, prediction.job, mismatches);
  if (!runs_file.is_null()) {
    if (!mismatches.empty()) fail(runs_file.place(), "{}", mismatches.front());
    report.runs = with_run_added(measured, context.folder / runs_file.scalar());
  }
  context.warn_of(mismatches);
  report.result.warnings.insert(report.result.warnings.end(), mismatches.begin(), mismatches.end());
  report.prediction = std::move(prediction);
}

}  // namespace

WatchReport watch(const WatchRequest& request, const Context& context, const WatchObserver& observer) {
  if (request.options.follow && request.log != "-" && !(context.folder / request.log).exists())
    context.warn(fmt::format("{} does not exist yet; waiting for it", request.log));
  const std::optional<Job> job = job_of_log(request.job, request.log, context);
  if (!job && !request.runs_file.is_null()) {
    fail(request.runs_file.place(),
         "a measured run needs its job; add --job JOB, or only --gpu if the log lists Megatron's arguments");
  }
  // First, so that a job that is refused does not wait for the end of the run.
  std::optional<Estimate> prediction = job ? std::optional(rankcast::estimate(*job)) : std::nullopt;
  WatchReport report = Session(request, context, observer).run();
  context.warn_of(report.result.warnings);
  if (prediction) add_estimate(report, *std::move(prediction), request.runs_file, context);
  return report;
}

std::string render(const WatchReport& report, Format format, bool /*coloured*/) {
  return render_watch(report.result, format, report.made, report.prediction ? &*report.prediction : nullptr);
}

std::string page_of(const WatchReport& report, const Context& /*context*/) {
  return watch_page(report.result, report.made, report.prediction ? &*report.prediction : nullptr);
}

}  // namespace rankcast::api
