// A pipeline schedule is a list of actions for each pipeline rank. Transfers follow from the order of chunks.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sim/choices.h"

namespace rankcast {

// The largest pipeline that is simulated. Each limit lies well above real use.
inline constexpr std::int64_t kMostPipelineChunks = 4096;           // pp * virtual_stages
inline constexpr std::int64_t kMostPasses = std::int64_t{1} << 23;  // chunks * microbatches

/// `Backward` is `BackwardInput` and `BackwardWeight` in one.
enum class Work : std::uint8_t { Forward, Backward, BackwardInput, BackwardWeight };
inline constexpr std::string_view kWorkLetters = "FBIW";  // as PyTorch writes them

struct Action {
  std::int32_t microbatch = 0;
  std::int16_t chunk = 0;  // copy * chunks + its place in the model
  Work work = Work::Forward;
  bool overlaps_next = false;  // a forward that runs as one block with the backward after it
  /// In one comparison, as a step has thousands.
  friend bool operator==(Action a, Action b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  }
};

/// Positions in a rank's list of actions, from `begin` up to `end`.
struct Window {
  std::size_t begin = 0;
  std::size_t end = 0;
  friend bool operator==(const Window&, const Window&) = default;
};

/// The steady state of a full pipeline, listed once. Each rank runs its window `extra_rounds` more times,
/// with the numbers of its microbatches `shift` higher in each round, and its later actions follow the last
/// round.
struct Period {
  int extra_rounds = 0;
  int shift = 0;
  std::vector<Window> windows;  // by pipeline rank; none where every action is listed
  friend bool operator==(const Period&, const Period&) = default;
};

struct Schedule {
  int chunks = 1;                            // that the model is cut into
  int copies = 1;                            // of the model; each microbatch passes through one
  int microbatches = 1;                      // that are listed
  std::vector<int> stage_of;                 // the pipeline rank that holds each chunk of each copy
  std::vector<std::vector<Action>> actions;  // by pipeline rank
  Period period;

  [[nodiscard]] int all_microbatches() const {
    return microbatches + period.extra_rounds * period.shift * copies;
  }
  /// A rank's window; an empty one at the end where there is no period.
  [[nodiscard]] Window window(int stage) const;
  /// The number in the whole step of a listed action's microbatch, when the action first runs.
  [[nodiscard]] int microbatch_at(int stage, std::size_t position) const;
  /// Whether any weight gradient is an action of its own.
  [[nodiscard]] bool splits_backward() const;
  friend bool operator==(const Schedule&, const Schedule&) = default;
};

struct PipelineShape {
  int stages = 1;
  int virtual_stages = 1;
  int microbatches = 1;
  bool forward_only = false;
  /// Pairs each steady forward of 1F1B with a backward. Interleaved, the price is one more forward in the
  /// warm-up. With one chunk a rank, stage r warms up with 2(stages - r) - 1, or neighbours would take turns.
  bool overlap_passes = false;
  /// Lists a pair's backward before its forward. This changes memory only.
  bool backward_first = false;
};

/// The shape has as many chunks a rank as a job with this schedule has: two in the V shapes. Refuses
/// microbatches that the schedule cannot run, and a shape past the limits above.
Schedule generate_schedule(ScheduleKind kind, const PipelineShape& shape);

/// The same step, with its steady state as a period where it has one. It costs the same for any number of
/// microbatches.
Schedule generate_periodic_schedule(ScheduleKind kind, const PipelineShape& shape);

/// Every kind that has a name, and so a generator. The search and the tests try them all.
std::vector<ScheduleKind> generated_schedules();

/// Refuses missing or repeated work, work out of order, and deadlock. Each rank's list has its place in a
/// file.
void check_schedule(const Schedule& schedule, std::span<const Place> rank_origins);

/// The most microbatch-chunks that a stage holds at once, each from its forward to its last gradient.
int peak_microbatches(const Schedule& schedule, int stage);

std::string to_text(const Action& action);

}  // namespace rankcast
