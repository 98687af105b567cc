// A branch of the tree of layouts, and the steps that take it further. A step reads nothing that another
// changes, so any number of them can run at once.
#pragma once

#include <memory>
#include <vector>

#include "plan/search/ladder.h"
#include "plan/search/limit.h"
#include "plan/search/prospects.h"
#include "plan/search/search.h"
#include "plan/search/space.h"

namespace rankcast {

/// What the stems of one slice share in one attempt.
struct SliceGround {
  Ladder ladder;
  std::vector<Swap> swaps;
  MemoryLimit limit;
  LoadCache* loads = nullptr;  // null in an exhaustive search

  /// The most that swaps are taken to free. A layout that misses by more gets none.
  [[nodiscard]] Bytes slack() const { return swaps.empty() ? Bytes{} : limit.capacity() / 8; }
};

struct GrownStem {
  Stem stem;
  std::shared_ptr<const SliceGround> slice;
};

struct Subtree {
  enum class Step : std::uint8_t {
    Try,    // its members are to be simulated
    Bound,  // its members are to get lower bounds on its rung
    Open,   // it is a whole stem
  };
  struct Member {
    std::size_t pipeline = 0;
    Seconds pace;  // a lower bound on this rung and all above it
  };

  Step step = Step::Open;
  Standing bound;      // under all that may come of it
  Bytes least_memory;  // of its sharding, on any rung
  std::size_t stem = 0;
  std::size_t sharding_index = 0;
  std::size_t rung = 0;
  std::size_t swaps = 0;   // a bit for each of its slice's
  std::size_t origin = 0;  // tells apart the branches that come to one rung by different steps
  ShardingChoice sharding;
  std::shared_ptr<const std::vector<PipelineChoice>> pipelines;
  std::vector<Member> members;  // none at the root, until it is bounded: all pipelines

  [[nodiscard]] bool is_root() const { return rung == 0 && swaps == 0; }
};

/// What all steps of one attempt share.
struct SearchGround {
  const SearchOptions& options;
  Outlines& outlines;
  Effort& effort;
  std::int64_t parameters;  // of the model
  std::size_t attempt = 0;
  std::optional<Seconds> slowest;        // of a step
  std::int64_t most_effort = 0;          // after which an attempt that has a plan ends
  std::optional<Generation> generation;  // where all layouts have the same

  /// Whether the branches with the least memory go first, and not the fastest.
  [[nodiscard]] bool goes_by_memory() const {
    return options.takes_any || options.ranking == Ranking::Leanest;
  }
  [[nodiscard]] bool is_fast_enough(Seconds step_time) const { return !slowest || step_time <= *slowest; }
};

struct Growth {
  std::vector<Subtree> branches;
  std::vector<Contender> contenders;
  std::int64_t considered = 0;  // beyond the one that the branch counted as
  std::int64_t simulated = 0;
};

double tokens_of(const Job& job);

/// Takes the branch's next step, against the leaders as they stand.
Growth grow(const Subtree& branch, const GrownStem& stem, const SearchGround& ground, const Leaders& leaders);

}  // namespace rankcast
