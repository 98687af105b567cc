// The alert options of `rankcast watch`, and the sending that they ask for.
#pragma once

#include <chrono>
#include <list>
#include <string>
#include <vector>

#include "cli/command.h"
#include "runs/alerts/dispatcher.h"
#include "runs/monitor/monitor.h"

namespace rankcast::cli {

std::vector<Option> alert_options();

class AlertSender {
 public:
  AlertSender(const Arguments& arguments, const std::string& source);

  void send(const Alert& alert);
  /// While the log is idle, and at its end: alerts that the throttle held back, a heartbeat, and failures.
  void tick(const Monitor& monitor);
  /// Waits for the deliveries that are under way: for a moment only after Ctrl-C, and for a few
  /// seconds on a server if the exit is `urgent`, because a job is to be cancelled by it.
  void finish(bool urgent);

 private:
  [[nodiscard]] Seconds now() const;
  void post(const Alert& alert);
  void report_failures();

  RunIdentity run_;
  AlertGate gate_;
  bool heartbeats_;
  bool writes_lines_;
  std::list<Courier> couriers_;
  std::int64_t records_at_heartbeat_ = 0;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace rankcast::cli
