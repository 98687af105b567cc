// A routine as flat steps on the clocks of one stage's rank classes. Where nobody can be kept waiting,
// neighbouring work merges into one span, so a chunk on a uniform cluster is a single step.
#pragma once

#include <span>
#include <vector>

#include "sim/walk/execution_plan.h"

namespace rankcast {

/// In place of an op: the compute that is lost to an issued transfer.
inline constexpr OpId kSlowdown = -2;

struct ClockOp {
  enum class Kind : std::uint8_t {
    Run,      // `span` on the rank class
    Meet,     // the rank classes of `group` wait for the last
    Align,    // the same on the slot's stream
    Queue,    // a transfer of `span.gpu_to_gpu` into the slot
    Await,    // the slot
    Mark,     // the rank class has reached a transfer between meshes
    WaitFor,  // the rank class waits for the mark of `other`
    Repeat,   // `count` rounds of the next `other` steps
  };

  Kind kind = Kind::Run;
  Slot slot = Slot::Fetch;
  int rank_class = 0;
  int other = 0;
  Span span;
  std::int64_t count = 0;
  const CollectiveGroup* group = nullptr;
  const Item* item = nullptr;  // these two say what an unmerged step is
  OpId op = kNone;
};

/// What may be merged: everything, the ops of a section, or nothing.
enum class Merging : std::uint8_t { All, Sections, None };

/// Nearly always a stage has one rank class.
template <class T>
using ByRankClass = boost::container::small_vector<T, 1>;

struct CompiledRoutine {
  std::vector<ClockOp> steps;
  ByRankClass<Tally> tallies;
};

/// The result refers to the routine and the workload.
CompiledRoutine compile(const Setup& setup, const Workload& workload, int stage, const Routine& routine,
                        Merging merging);

/// The calls that some pooled sections make together.
struct PooledCall {
  OpId op = kNone;  // the first that takes part
  Instruction instruction;
  Cost cost;
};

std::vector<PooledCall> pool(const Setup& setup, const Workload& workload, int stage, int rank_class,
                             std::span<const Item> items);

/// The items from `first` on that pool together.
std::span<const Item> pooled_items(const Routine& routine, std::size_t first);

}  // namespace rankcast
