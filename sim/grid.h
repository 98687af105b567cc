// Where ranks lie. A rank is a pipeline stage and a seat in it; all stages share one mesh, whose places are
// the seats. A program is a single stage, with a seat for each rank.
#pragma once

#include <cstdint>
#include <vector>

#include "cluster/collectives.h"
#include "job/job.h"
#include "model/graph/layout.h"

namespace rankcast {

struct Grid {
  int stages = 1;
  std::int64_t seats = 1;
  std::int64_t stage_stride = 1;  // between the ranks of one seat in neighbouring stages

  [[nodiscard]] std::int64_t rank(int stage, std::int64_t seat) const {
    return seat % stage_stride + stage_stride * (stage + stages * (seat / stage_stride));
  }
  [[nodiscard]] int stage_of(std::int64_t rank) const {
    return static_cast<int>(rank / stage_stride % stages);
  }
  /// The groups along some axes of a mesh whose ranks are its places, in all stages at once.
  [[nodiscard]] Groups groups(const Mesh& mesh, AxisSet axes) const;
  /// Each seat of one stage paired with the same seat of another.
  [[nodiscard]] Groups pairs(int from, int to) const;
};

/// The mesh of a transformer's stage. An axis of one rank is left out, so its list is empty.
struct StageMesh {
  Grid grid;
  Mesh mesh;
  AxisList dp, cp, tp;
  AxisList edp, ep, etp;  // the same seats, as expert layers group them
  AxisList shards;        // the part of dp and cp over which ZeRO shards
  AxisList expert_shards;
};

StageMesh stage_mesh(const Job& job);

}  // namespace rankcast
