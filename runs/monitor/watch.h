// A monitor that is fed from a log: to its end, or for as long as it grows.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runs/logs/log_file.h"
#include "runs/logs/log_reader.h"
#include "runs/logs/tensorboard_log.h"
#include "runs/monitor/monitor.h"

namespace rankcast {

struct WatchOptions {
  LogOptions log;
  MonitorOptions monitor;
  bool follow = false;
};

struct WatchResult {
  std::string source;
  std::string log_format;                                             // empty while no record has come
  std::optional<std::chrono::system_clock::time_point> last_written;  // of a file, by the file system
  RunStatus status;
  std::vector<Alert> alerts;
  std::int64_t alerts_left_out = 0;
  std::vector<HistoryPoint> history;
  std::vector<std::string> warnings;
  std::array<std::int64_t, names_of(AlertKind{}).size()> raised{};  // by kind

  /// Keeps the first thousand of each kind, and counts the rest.
  void add(Alert alert);
};

class Watch {
 public:
  enum class State : std::uint8_t { Reading, Idle, Ended };
  /// Gets the log's own bytes, a line or less at a time, after the monitor has seen them.
  using Echo = std::function<void(std::string_view bytes)>;

  Watch(Path path, const WatchOptions& options, Echo echo = {});
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// Reads a little. A followed file ends when its run has reached the total, and a pipe when it is closed.
  State advance();
  /// Reads no more. A failure that no step has followed is now a crash.
  void stop();

  /// Fails, saying what was looked for, unless a step has been read.
  void require_records() const;

  /// Those raised since the last call. Of what a followed file held at the start, only an alarm that still
  /// stands: a divergence that was rolled back last week must not cancel the job today.
  std::vector<Alert> take_alerts();

  /// Whether another process writes into it, and would be killed if the watch ended first.
  [[nodiscard]] bool reads_stream() const { return file_ && file_->is_stream(); }
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  [[nodiscard]] WatchResult result() const;

 private:
  using Clock = std::chrono::steady_clock;

  void open();
  State advance_file();
  State advance_events();
  State idle();
  /// Counts the time since the file was last written as silence.
  void judge_age();
  void feed(std::string_view bytes);
  void add(const LogRecord& record);
  void add_failure(const Failure& failure);
  void raise(Alert alert);
  [[nodiscard]] std::string why_no_records() const;
  [[nodiscard]] std::vector<std::string> warnings(const RunStatus& status) const;

  Path path_;
  std::string source_;
  WatchOptions options_;
  Echo echo_;
  Monitor monitor_;
  std::optional<LogFile> file_;
  std::optional<LogReader> reader_;
  std::optional<TensorBoardLog> events_;

  WatchResult alerts_;  // and nothing else
  std::vector<Alert> fresh_;

  bool caught_up_ = false;
  bool active_ = false;  // a step or a first failure was logged since the last idle moment
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_active_ = started_;
  Clock::time_point next_events_reading_ = started_;
  std::string events_problem_;
};

/// Reads a log to its end.
WatchResult watch_log(const Path& path, const LogOptions& log = {}, const MonitorOptions& monitor = {});

}  // namespace rankcast
