// The reading loop of `rankcast watch`.
#include "runs/monitor/watch.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "runs/events/event_reader.h"

namespace rankcast {
namespace {

// A file's time is set by another machine's clock, and read in whole seconds.
constexpr Seconds kFileClockSkew{5};

template <class Clock>
Seconds since(std::chrono::time_point<Clock> start) {
  return {std::chrono::duration<double>(Clock::now() - start).count()};
}

/// The time of arrival stands in for a time stamp. Polling blurs it, so it is a clock of whole seconds.
LogRecord stamped(LogRecord record, Seconds arrival) {
  record.clock = Seconds{std::floor(arrival.value)};
  return record;
}

/// Where the total that the user gave does not suit the log.
std::optional<std::string> doubt_about(const Totals& given, const std::optional<RunPosition>& position) {
  if (given.tokens || given.samples) {
    const Measure wanted = given.tokens ? Measure::Tokens : Measure::Samples;
    if (!position)
      return fmt::format("the log does not count {}, so there is no ETA; give --total-steps instead",
                         name_of(wanted));
    if (position->measure != wanted) {
      return fmt::format("the log does not count {}, so the ETA goes by its own total of {}", name_of(wanted),
                         name_of(position->measure));
    }
  } else if (!given.steps) {
    return std::nullopt;
  }
  // The last step may overshoot a total of samples or tokens.
  if (!position || position->done < position->total + position->per_step) return std::nullopt;
  return fmt::format(
      "--total-{0} {1:.0f} is below the {2:.0f} {0} that the log has reached; give the whole run's total",
      name_of(position->measure), position->total, position->done);
}

}  // namespace

void WatchResult::add(Alert alert) {
  constexpr std::int64_t kMostOfKind = 1000;
  if (++raised.at(static_cast<std::size_t>(alert.kind)) <= kMostOfKind) {
    alerts.push_back(std::move(alert));
  } else {
    ++alerts_left_out;
  }
}

Watch::Watch(Path path, const WatchOptions& options, Echo echo)
    : path_(std::move(path)),
      source_(display_name(path_.name)),
      options_(options),
      echo_(std::move(echo)),
      monitor_(options.monitor) {
  open();
}

void Watch::open() {
  if (!holds_events(path_)) {
    file_.emplace(path_, options_.follow);
    reader_.emplace(
        source_, options_.log, [this](const LogRecord& record) { add(record); },
        [this](const Failure& failure) { add_failure(failure); });
    return;
  }
  if (echo_ || options_.log.format) {
    fail(Place::in(source_), "TensorBoard events are not text; leave out {}",
         echo_ ? "--annotate" : "--pattern");
  }
  if (!options_.log.run.empty())
    fail(Place::in(source_), "--run chooses among the rows of a CSV; give the folder of one run instead");
  file_.reset();
  reader_.reset();
  events_.emplace(path_, options_.log.loss_name);
}

Watch::State Watch::advance() {
  // What did not exist at the start may turn out to be a TensorBoard folder.
  if (file_ && !file_->exists() && holds_events(path_)) open();
  return file_ ? advance_file() : advance_events();
}

Watch::State Watch::advance_file() {
  const LogFile::Chunk chunk = file_->read();
  if (chunk.state == LogFile::State::Data) {
    feed(chunk.bytes);
    return State::Reading;
  }
  if (chunk.state == LogFile::State::Idle) {
    // A slow pipe that is not followed must give the same result as a file.
    if (!options_.follow) return State::Idle;
    reader_->pause();
    return idle();
  }
  reader_->finish();
  if (chunk.state == LogFile::State::Replaced) return State::Reading;
  stop();
  return State::Ended;
}

void Watch::stop() {
  if (auto crash = monitor_.end()) raise(std::move(*crash));
  if (!options_.follow && !monitor_.suspects_crash()) judge_age();
}

// A log is often copied or read long after its run, so its age is a stall only by the user's own limit.
void Watch::judge_age() {
  const auto written = file_ ? file_->last_written() : std::nullopt;
  if (!written) return;
  const Seconds silence = since(*written) - kFileClockSkew;
  if (auto alert = options_.monitor.stall_after ? monitor_.wait(silence) : monitor_.settle_failure(silence))
    raise(std::move(*alert));
}

Watch::State Watch::advance_events() {
  const auto start = Clock::now();
  if (start < next_events_reading_) return idle();
  try {
    events_problem_.clear();
    events_->read_new([this](const LogRecord& record) { add(record); });
  } catch (const InputError& error) {
    if (!options_.follow) throw;
    events_problem_ = error.what();  // a job that has just started has written no loss yet
  }
  // Each reading starts from the top, so a large folder is read less often.
  next_events_reading_ =
      Clock::now() + std::max<Clock::duration>(std::chrono::seconds(2), 50 * (Clock::now() - start));
  return options_.follow ? idle() : State::Ended;
}

Watch::State Watch::idle() {
  if (!caught_up_ && !reads_stream()) {
    judge_age();
    if (auto alarm = monitor_.status().alarm) fresh_.push_back(std::move(*alarm));
  }
  caught_up_ = true;
  if (std::exchange(active_, false)) last_active_ = Clock::now();
  if (auto alert = monitor_.wait(since(last_active_))) raise(std::move(*alert));
  const bool finished = monitor_.records() > 0 && !monitor_.suspects_crash() && monitor_.status().finished();
  return finished && !reads_stream() ? State::Ended : State::Idle;
}

void Watch::feed(std::string_view bytes) {
  if (!echo_) {
    reader_->feed(bytes);
    return;
  }
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    reader_->feed(line);
    echo_(line);
    bytes.remove_prefix(line.size());
  }
}

void Watch::add(const LogRecord& record) {
  const bool is_step = record.kind == LogRecord::Kind::Step;
  active_ = active_ || is_step || record.step;
  const bool timeless = caught_up_ && is_step && !record.clock && !record.step_time;
  for (Alert& alert : timeless ? monitor_.add(stamped(record, since(started_))) : monitor_.add(record))
    raise(std::move(alert));
}

void Watch::add_failure(const Failure& failure) {
  if (monitor_.add_failure(failure)) active_ = true;
}

void Watch::raise(Alert alert) {
  if (!options_.follow || caught_up_ || reads_stream()) fresh_.push_back(alert);
  alerts_.add(std::move(alert));
}

void Watch::require_records() const {
  if (monitor_.records() > 0) return;
  if (reader_) fail(Place::in(source_), "{}", why_no_records());
  if (!events_problem_.empty()) throw InputError({}, events_problem_);
}

std::string Watch::why_no_records() const {
  return file_->exists() ? reader_->why_no_records() : "the file has not appeared; check its path";
}

std::vector<Alert> Watch::take_alerts() { return std::exchange(fresh_, {}); }

std::vector<std::string> Watch::warnings(const RunStatus& status) const {
  std::vector<std::string> found = reader_ ? reader_->warnings() : events_->warnings();
  if (!events_problem_.empty()) found.push_back(events_problem_);
  if (status.records == 0) {
    if (reader_ && status.alarm) found.push_back(why_no_records());
    return found;
  }

  if (auto doubt = doubt_about(options_.monitor.totals, status.position)) found.push_back(std::move(*doubt));
  if (!status.last_step) found.emplace_back("the log names no step, so alerts give the number of the record");
  if (!status.last_loss) found.emplace_back("no record holds a loss, so divergence is not watched");
  if (status.restarts > 2 && status.restarts > status.records / 5) {
    found.push_back(
        fmt::format("the step goes back {} times in {} records; sort the log by step, or part its runs",
                    format_count(status.restarts), format_count(status.records)));
  }
  return found;
}

WatchResult Watch::result() const {
  WatchResult result = alerts_;
  result.source = source_;
  result.last_written = file_ ? file_->last_written() : std::nullopt;
  result.status = monitor_.status();
  result.history = monitor_.history().points();
  if (result.status.records > 0) result.log_format = reader_ ? reader_->format() : TensorBoardLog::kFormat;
  result.warnings = warnings(result.status);
  return result;
}

WatchResult watch_log(const Path& path, const LogOptions& log, const MonitorOptions& monitor) {
  Watch watch(path, {.log = log, .monitor = monitor});
  while (watch.advance() != Watch::State::Ended) watch.take_alerts();
  watch.require_records();
  return watch.result();
}

}  // namespace rankcast
