// Where a chunk's sections go: when weights are fetched and freed, and when gradients and activations leave.
#pragma once

#include <span>

#include "sim/walk/script.h"

namespace rankcast {

struct Chunk {
  std::vector<Run> runs;
  bool is_first = false;
  bool is_last = false;
};

/// Which of a chunk's passes in the step this is.
struct Occasion {
  bool first = false;
  bool last = false;
  Pairing pairing = Pairing::Alone;
  BlockId following = kNone;  // whose weights a first forward fetches as it ends
};

class Routines {
 public:
  Routines(const Job& job, const Lowered& lowered);

  /// `first` is the block that the stage runs first.
  [[nodiscard]] Routine start(std::span<const Run> holdings, BlockId first) const;
  [[nodiscard]] Routine action(const Chunk& chunk, Work work, const Occasion& occasion) const;
  [[nodiscard]] Routine sync(std::span<const Run> holdings) const;
  [[nodiscard]] Routine update(std::span<const Run> holdings) const;
  /// One phase of every block held.
  [[nodiscard]] Routine for_holdings(std::span<const Run> holdings, Phase phase) const;

 private:
  class Writer;

  const Job& job_;
  const Lowered& lowered_;
  std::optional<Phase> step_fetch_;  // brings weights once a step, in each chunk's first forward
  bool overlaps_sync_ = false;
  TensorId hidden_gradient_ = kNone;
};

}  // namespace rankcast
