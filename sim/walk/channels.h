// The tensors on their way between pipeline stages.
#pragma once

#include <array>
#include <vector>

#include "sim/walk/execution_plan.h"

namespace rankcast {

/// What one chunk sends in one direction.
struct Channel {
  int from = kNone;  // stages; none at the model's ends, and where the next chunk lies on the same stage
  int to = kNone;
  const Seconds* times = nullptr;  // of a transfer, by rank class
  Seconds* ready = nullptr;        // its messages, by place and rank class
  std::int64_t in_flight = 0;      // messages that are sent and not yet received
};

/// Each is null where an action has no input from, or no output for, another stage.
struct Ports {
  Channel* in = nullptr;
  Channel* out = nullptr;
};

class Channels {
 public:
  static constexpr Seconds kEmpty{-1};

  Channels(const Setup& setup, const Workload& workload, const ExecutionPlan& execution);
  Channels(const Channels&) = delete;
  Channels& operator=(const Channels&) = delete;

  [[nodiscard]] Ports ports(const Action& action) const {
    return ports_[action.chunk][static_cast<std::size_t>(action.work)];
  }

  /// When each class can start sending this microbatch. Entry 0 is `kEmpty` while nothing is in flight. Only
  /// the listed microbatches can be in flight at once, so later ones reuse their entries.
  [[nodiscard]] Seconds* message(const Channel& channel, int microbatch, int classes) const {
    return channel.ready + static_cast<std::ptrdiff_t>(microbatch & last_place_) * classes;
  }

  struct InFlight {
    const Channel* channel = nullptr;
    int microbatch = 0;  // counted from `first`
    int rank_class = 0;
    Seconds ready;
    Seconds* entry = nullptr;  // where the channel keeps that
  };
  std::vector<InFlight> in_flight(int first);

 private:
  int classes_;
  int last_place_;  // for a message in a channel, which has a power of two of them
  /// Channel 2c + 2 carries the output of chunk c forward, and channel 2c + 3 its gradient back. The two
  /// before the first chunk are closed.
  std::vector<Channel> channels_;
  std::vector<std::array<Ports, 4>> ports_;  // by chunk and work
  std::vector<Seconds> hops_;
  std::vector<Seconds> ready_;  // by channel, place and rank class
};

}  // namespace rankcast
