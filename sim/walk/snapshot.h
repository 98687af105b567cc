// The state of a walk between two rounds of a periodic schedule.
#pragma once

#include <span>
#include <vector>

#include "sim/walk/channels.h"
#include "sim/walk/clocks.h"

namespace rankcast {

/// Where a stage is in its list of actions.
struct Cursor {
  std::size_t next = 0;
  int round = 0;  // of the schedule's period
  Window window;
  const Seconds* awaited = nullptr;  // the message for want of which it last stopped
};

/// Taken when no stage can go on without entering the next round.
struct Snapshot {
  int round = 0;
  std::vector<Cursor> cursors;  // by stage
  std::vector<Clocks> clocks;   // by stage class
  std::vector<Channels::InFlight> in_flight;

  [[nodiscard]] int classes() const { return static_cast<int>(clocks.size() / cursors.size()); }
  [[nodiscard]] std::span<const Clocks> of_stage(int stage) const {
    return std::span(clocks).subspan(stage * classes(), classes());
  }
};

/// Whether the stages and their messages stand where they stood, but for a shift in time that all stages
/// of a rank class share.
bool is_shifted(const Snapshot& before, const Snapshot& now);

/// Moves the clocks and the messages on as if the rounds from `before` to `now` had run `times` more often.
void jump(const Snapshot& before, const Snapshot& now, int times, std::span<Clocks> clocks);

}  // namespace rankcast
