#include "sim/walk/snapshot.h"

#include <algorithm>

namespace rankcast {

bool is_shifted(const Snapshot& before, const Snapshot& now) {
  const auto is_class_shift = [&](int rank_class, Seconds change) {
    return is_same_shift(change, now.clocks[rank_class].gpu - before.clocks[rank_class].gpu,
                         now.clocks[rank_class].gpu);
  };
  const auto same_place = [&](const Cursor& a, const Cursor& b) {
    return a.next == b.next && a.round - before.round == b.round - now.round;
  };
  const auto same_message = [&](const Channels::InFlight& a, const Channels::InFlight& b) {
    return a.channel == b.channel && a.microbatch == b.microbatch &&
           is_class_shift(a.rank_class, b.ready - a.ready);
  };
  const int classes = now.classes();
  for (int id = 0; id < std::ssize(now.clocks); ++id) {
    if (!is_class_shift(id % classes, now.clocks[id].gpu - before.clocks[id].gpu)) return false;
  }
  return std::ranges::equal(before.cursors, now.cursors, same_place) &&
         std::ranges::equal(before.in_flight, now.in_flight, same_message);
}

void jump(const Snapshot& before, const Snapshot& now, int times, std::span<Clocks> clocks) {
  for (std::size_t id = 0; id < clocks.size(); ++id) extrapolate(clocks[id], before.clocks[id], times);
  for (std::size_t i = 0; i < now.in_flight.size(); ++i)
    *now.in_flight[i].entry += (now.in_flight[i].ready - before.in_flight[i].ready) * real(times);
}

}  // namespace rankcast
