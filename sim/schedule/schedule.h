// A pipeline schedule is a list of actions for each pipeline rank. Transfers follow from the order of chunks.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "job/choices.h"

namespace rankcast {

/// `Backward` is `BackwardInput` and `BackwardWeight` in one.
enum class Work : std::uint8_t { Forward, Backward, BackwardInput, BackwardWeight };

struct Action {
  std::int32_t microbatch = 0;
  std::int16_t chunk = 0;  // copy * chunks + its place in the model
  Work work = Work::Forward;
  bool overlaps_next = false;  // a forward that runs as one block with the backward after it
  friend bool operator==(const Action&, const Action&) = default;
};

struct Schedule {
  int chunks = 1;  // that the model is cut into
  int copies = 1;  // of the model; each microbatch passes through one
  int microbatches = 1;
  std::vector<int> stage_of;                 // the pipeline rank that holds each chunk of each copy
  std::vector<std::vector<Action>> actions;  // by pipeline rank

  /// Whether any weight gradient is an action of its own.
  [[nodiscard]] bool splits_backward() const;
};

struct PipelineShape {
  int stages = 1;
  int virtual_stages = 1;
  int microbatches = 1;
  bool forward_only = false;
  /// Pairs each steady forward of 1F1B with a backward. Interleaved, the price is one more forward in the
  /// warm-up. With one chunk a rank, stage r warms up with 2(stages - r) - 1, or neighbours would take turns.
  bool overlap_passes = false;
};

/// The shape has as many chunks a rank as a job with this schedule has: two in the V shapes. Refuses
/// microbatches that the schedule cannot run, and a shape past job/limits.h.
Schedule generate_schedule(ScheduleKind kind, const PipelineShape& shape);

/// Every kind that has a name, and so a generator. The search and the tests try them all.
std::vector<ScheduleKind> generated_schedules();

/// PyTorch's CSV notation: a row a pipeline rank, with cells such as 2F1, 0I3 and 0W3. The result is checked.
Schedule read_schedule(std::string_view csv, const Place& origin, const PipelineShape& shape);

/// Refuses missing or repeated work, work out of order, and deadlock.
void check_schedule(const Schedule& schedule, const Place& origin);
/// The same, where each rank's list has a place of its own.
void check_schedule(const Schedule& schedule, std::span<const Place> rank_origins);

/// The most microbatch-chunks that a stage holds at once, each from its forward to its last gradient.
int peak_microbatches(const Schedule& schedule, int stage);

std::string to_text(const Action& action);
std::string to_csv(const Schedule& schedule);

}  // namespace rankcast
