// A job's transformer as an annotated program, with one block for each distinct kind of layer.
#pragma once

#include <array>

#include "job/job.h"
#include "model/graph/program.h"
#include "sim/grid.h"

namespace rankcast {

/// The blocks of the program. They pass one another hidden states of the same shape and layout, so a pipeline
/// chunk may chain them in any order.
struct TransformerBlocks {
  static constexpr BlockId kRuntime = 0;  // no ops: the workspaces that every stage holds

  BlockId embedding = kNone;
  BlockId head = kNone;
  std::vector<BlockId> layers;  // the distinct ones
  TensorId hidden = kNone;      // what passes between blocks
  TensorId table_copy = kNone;  // the last stage's copy of a tied embedding

  [[nodiscard]] BlockId layer(LayerKind kind, bool recomputed) const {
    return by_kind[index_of(kind, recomputed)];
  }
  static std::size_t index_of(LayerKind kind, bool recomputed) {
    return (kind.experts ? 1U : 0U) + (kind.windowed ? 2U : 0U) + (recomputed ? 4U : 0U);
  }
  std::array<BlockId, 8> by_kind{};
};

/// `ends_meet` says that the embedding and the head lie on one stage.
Program build_transformer(const Job& job, const StageMesh& axes, bool ends_meet, TransformerBlocks& blocks);

}  // namespace rankcast
