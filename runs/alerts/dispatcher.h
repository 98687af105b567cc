// Decides when an alert goes out, and delivers it without holding up the watch.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/units.h"
#include "runs/alerts/destinations.h"
#include "runs/monitor/throttle.h"

namespace rankcast {

/// Each kind has a throttle of its own, so that neither a heartbeat nor a slowdown delays a NaN.
class AlertGate {
 public:
  explicit AlertGate(Seconds frequency) : frequency_(frequency) {}

  /// Whether the alert may go now. If not, it waits in place of any earlier one of its kind.
  bool admit(const Alert& alert, Seconds now);
  /// Those whose wait is over.
  std::vector<Alert> release(Seconds now);

 private:
  struct Lane {
    Throttle throttle;
    std::optional<Alert> waiting;
  };
  Seconds frequency_;
  std::map<AlertKind, Lane> lanes_;
};

/// Delivers to one destination from a thread of its own, alerts before heartbeats.
class Courier {
 public:
  static constexpr int kAttempts = 3;
  static constexpr std::size_t kLongestQueue = 100;

  /// The pause before a second attempt; it doubles for each later one.
  explicit Courier(Destination destination, Seconds retry_pause = Seconds{1});
  ~Courier() { finish(); }

  void send(Message message);
  /// Waits for what is under way. Once a delivery has failed for good, the rest is given up.
  void finish();
  /// A sentence for each failure since the last call.
  std::vector<std::string> take_failures();

 private:
  void work();
  [[nodiscard]] std::optional<std::string> deliver(const Message& message) const;

  Destination destination_;
  Seconds retry_pause_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Message> queue_;
  std::vector<std::string> failures_;
  std::size_t dropped_ = 0;
  bool finishing_ = false;
  std::thread worker_;
};

}  // namespace rankcast
