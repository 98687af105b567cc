// Folding. A lane is a set of seats that cannot be told apart: in every stage they hold the same shapes on
// the same hardware, and their peers in every group lie in the same lanes. A class of ranks is one lane of
// one stage.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/cost/deliveries.h"
#include "sim/lowered.h"

namespace rankcast {

struct Lane {
  std::int64_t seat = 0;  // the lowest
  std::int64_t count = 0;
  int shapes = 0;                    // lanes with the same number hold the same shapes
  std::vector<std::int64_t> places;  // of that seat in each mesh, or none
};

/// Lanes whose seats are in groups with one another.
using Meeting = std::vector<int>;

struct Lanes {
  std::vector<Lane> lanes;   // by seat
  std::vector<int> by_seat;  // empty where there is one lane; none for a seat in no mesh
  /// By communicator. Those of one lane, where nobody waits, are left out.
  std::vector<std::vector<Meeting>> meetings;

  [[nodiscard]] int size() const { return static_cast<int>(lanes.size()); }
  [[nodiscard]] int lane_of(std::int64_t seat) const { return by_seat.empty() ? 0 : by_seat[seat]; }
};

/// Without `fold`, every seat is a lane.
Lanes find_lanes(const Cluster& cluster, const Lowered& lowered, const std::vector<Delivery>& deliveries,
                 bool fold);

}  // namespace rankcast
