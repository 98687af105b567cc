// What each stage runs in a step: for each action of the schedule a routine, which is a short list of
// sections. A transfer that crosses a block's border has a point at which it is issued and one at which it is
// awaited.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/schedule/schedule.h"
#include "sim/workload.h"

namespace rankcast {

/// A transfer in flight. Issuing another into a slot queues it behind the first; awaiting the slot awaits
/// both.
enum class Slot : std::uint8_t { Fetch, Reduce, Host };
inline constexpr std::size_t kSlots = 3;

struct Item {
  enum class Kind : std::uint8_t {
    Execute,  // the section, on the compute stream
    Issue,    // the section, on the slot's stream
    Await,    // the slot
    Pool,     // `count` copies of the section; neighbouring ones share their buffers and run as one
    Repeat,   // `count` rounds of the items up to the matching `End`
    End,
    Allocate,  // the tensor, as it comes from another stage
    Free,
    Host,  // `span`, in which the GPU gets no new work
  };

  Kind kind = Kind::Execute;
  SectionId section = kNone;
  std::int64_t count = 1;
  Slot slot = Slot::Fetch;
  Pairing pairing = Pairing::Alone;
  SectionId beside = kNone;  // what runs while an issued transfer does
  TensorId tensor = kNone;
  Span span;

  friend bool operator==(const Item&, const Item&) = default;
};

using Routine = std::vector<Item>;
using RoutineId = std::int32_t;

/// Some copies of a block's weights.
struct BlockCopies {
  BlockId block = kNone;
  std::int64_t count = 1;
  friend bool operator==(const BlockCopies&, const BlockCopies&) = default;
};

/// What passes between a chunk and the next: forward, and back.
struct Border {
  TensorIds tensors;
  TensorIds gradients;
  friend bool operator==(const Border&, const Border&) = default;
};

struct StagePlan {
  std::vector<BlockCopies> owned;
  RoutineId start = 0;
  std::vector<RoutineId> actions;  // beside those of the schedule
  RoutineId sync = 0;              // of gradients within the stage
  RoutineId update = 0;
  int peak_microbatches = 0;
  std::vector<std::int64_t> calls;  // of each routine in a step
};

/// Two stages that hold the same weights, and add up their gradients.
struct Tie {
  int first = 0;
  int second = 0;
  TensorId parameter = kNone;  // none: all that the first stage holds
};

struct ExecutionPlan {
  Schedule schedule;
  std::vector<Routine> routines;
  std::vector<StagePlan> stages;
  std::vector<Border> borders;  // after each chunk but the last
  std::vector<Tie> ties;
};

/// All that a plan reads of the set-up. Of the program it reads no length.
struct ExecutionOptions {
  Partition partition;
  Overlap overlap;
  // The host's work while its GPU has none.
  Seconds microbatch_host;
  Seconds step_host;
  double piece_copy_us = 0;  // for each rank's piece of each weight that a collective moves
  friend bool operator==(const ExecutionOptions&, const ExecutionOptions&) = default;
};

PipelineTraits traits_of(const Schedule& schedule);

/// Where there are several chunks, the strategy must say how many layers each has.
ExecutionPlan plan_execution(const Setup& setup, const Lowered& lowered, Schedule schedule);

/// The latest plan of the graphs that differ only in their lengths. Safe from any thread.
class LatestPlan {
 public:
  /// Plans anew where the schedule or the options are not those of last time.
  std::shared_ptr<const ExecutionPlan> get(const Setup& setup, const Lowered& lowered, Schedule schedule);

 private:
  std::mutex mutex_;
  ExecutionOptions options_;
  std::shared_ptr<const ExecutionPlan> plan_;
};

/// Calls `visit(item, times)` for each item of a routine but those that mark its loops.
template <class Visit>
void for_each_item(const Routine& routine, double times, Visit visit) {
  boost::container::small_vector<double, 8> rounds{times};
  for (const Item& item : routine) {
    if (item.kind == Item::Kind::Repeat) {
      rounds.push_back(rounds.back() * static_cast<double>(item.count));
    } else if (item.kind == Item::Kind::End) {
      rounds.pop_back();
    } else {
      visit(item, rounds.back());
    }
  }
}

}  // namespace rankcast
