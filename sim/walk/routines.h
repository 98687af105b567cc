// Where a chunk's sections go: when weights are fetched and freed, and when gradients and activations leave.
#pragma once

#include <span>

#include "sim/walk/execution_plan.h"

namespace rankcast {

/// The part of a program that one action runs.
struct Chunk {
  Pattern blocks;
  Border in;       // from the chunk before
  Border out;      // to the chunk after
  Border context;  // what it holds for a whole pass
  bool is_first = false;
  bool is_last = false;
  friend bool operator==(const Chunk&, const Chunk&) = default;
};

/// Which of a chunk's passes in the step this is.
struct Occasion {
  bool first = false;
  bool last = false;
  Pairing pairing = Pairing::Alone;
  BlockId following = kNone;  // the next chunk's first block, which a first forward prefetches
};

/// Each routine that it returns lasts until the next is asked for.
class Routines {
 public:
  Routines(const ExecutionOptions& execution, const Lowered& lowered);

  /// `first` is the block that the stage runs first.
  const Routine& start(std::span<const BlockCopies> owned, BlockId first);
  const Routine& action(const Chunk& chunk, Work work, const Occasion& occasion);
  const Routine& sync(std::span<const BlockCopies> owned);
  const Routine& update(std::span<const BlockCopies> owned);

 private:
  class Writer;

  const ExecutionOptions& execution_;
  const Lowered& lowered_;
  std::optional<Phase> step_fetch_;  // brings weights once a step, in each chunk's first forward
  Routine routine_;
};

}  // namespace rankcast
