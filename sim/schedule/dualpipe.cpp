// DualPipe (arXiv:2412.19437) and DualPipeV, in the order of the eight steps of deepseek-ai/DualPipe.
// Both give each rank an early chunk of the model and a late one; DualPipeV is half of a DualPipe.
#include <array>

#include "sim/schedule/generators.h"

namespace rankcast::schedules {
namespace {

enum Side : std::uint8_t { Early, Late };

/// One of a rank's two chunks, with the next microbatch of each pass.
struct Lane {
  int chunk = 0;
  int forward = 0;
  int backward = 0;
};

class TwoLanes {
 public:
  TwoLanes(Lane early, Lane late) : lanes_{early, late} {}

  void forward(Side side) {
    actions_.push_back(action(Work::Forward, lanes_[side].chunk, lanes_[side].forward++));
  }

  void backward(Side side, bool defer_weights = false) {
    const int chunk = lanes_[side].chunk;
    const int microbatch = lanes_[side].backward++;
    actions_.push_back(action(defer_weights ? Work::BackwardInput : Work::Backward, chunk, microbatch));
    if (defer_weights) deferred_.push_back(action(Work::BackwardWeight, chunk, microbatch));
  }

  /// A forward of one side with a backward of the other.
  void pair(Side forward_side, bool overlap = true) {
    forward(forward_side);
    actions_.back().overlaps_next = overlap;
    backward(forward_side == Early ? Late : Early);
  }

  void oldest_weights() { actions_.push_back(deferred_[weights_done_++]); }

  std::vector<Action> take() { return std::move(actions_); }

 private:
  std::array<Lane, 2> lanes_;
  std::vector<Action> actions_;
  std::vector<Action> deferred_;
  std::size_t weights_done_ = 0;
};

/// The list of a rank that has `outer` ranks between it and its end of the pipeline, and `inner` between it
/// and the middle. `microbatches` pass through each lane.
std::vector<Action> two_lane_rank(TwoLanes list, int outer, int inner, int microbatches) {
  for (int i = 0; i < 2 * inner; ++i) list.forward(Early);
  for (int i = 0; i <= outer; ++i) {
    list.forward(Early);
    list.forward(Late);
  }
  for (int i = 0; i < inner; ++i) {
    list.backward(Late, true);
    list.oldest_weights();
    list.forward(Late);
  }

  // The middle rank runs its first pair apart, which lets the forward leave sooner.
  for (int i = 0; i < microbatches - 2 * inner - outer - 1; ++i) {
    list.pair(Early, i > 0 || inner > 0);
    list.pair(Late);
  }
  for (int i = 0; i < inner; ++i) {
    list.backward(Late);
    list.pair(Late);
  }

  // The second half of these backwards leave their weight gradients for the drain.
  for (int i = 0; i < 2 * (outer + 1); ++i) list.backward(i % 2 == 0 ? Late : Early, i > outer);
  for (int i = 0; i < inner; ++i) {
    list.oldest_weights();
    list.backward(Early, true);
  }
  for (int i = 0; i <= outer; ++i) list.oldest_weights();
  return list.take();
}

void check_microbatches(ScheduleKind kind, const PipelineShape& shape) {
  if (shape.microbatches < 2 * shape.stages) {
    fail({},
         "schedule {} needs at least 2 x pp = {} microbatches a step, and the job has {}; raise global_batch "
         "or lower micro_batch",
         name_of(kind), 2 * shape.stages, shape.microbatches);
  }
}

}  // namespace

Schedule dualpipe(const PipelineShape& shape) {
  const int stages = shape.stages;
  if (stages == 1) return one_f_one_b(shape);
  if (stages % 2 != 0) fail({}, "schedule dualpipe needs an even pp, not {}; dualpipe-v takes any", stages);
  check_microbatches(ScheduleKind::DualPipe, shape);
  if (shape.microbatches % 2 != 0) {
    fail({}, "schedule dualpipe needs an even number of microbatches a step, not {}; dualpipe-v takes any",
         shape.microbatches);
  }

  // The second copy runs from the last rank to the first, on the second half of the microbatches.
  Schedule schedule = v_placement(shape);
  schedule.chunks = stages;
  schedule.copies = 2;
  const int half = shape.microbatches / 2;
  for (int rank = 0; rank < stages; ++rank) {
    const Lane down{rank, 0, 0};
    const Lane up{2 * stages - 1 - rank, half, half};
    const bool first_half = rank < stages / 2;
    const int outer = first_half ? rank : stages - 1 - rank;
    schedule.actions.push_back(two_lane_rank(first_half ? TwoLanes(down, up) : TwoLanes(up, down), outer,
                                             stages / 2 - 1 - outer, half));
  }
  return schedule;
}

Schedule dualpipe_v(const PipelineShape& shape) {
  const int stages = shape.stages;
  if (stages > 1) check_microbatches(ScheduleKind::DualPipeV, shape);
  Schedule schedule = v_placement(shape);
  for (int rank = 0; rank < stages; ++rank) {
    const TwoLanes lanes({.chunk = rank}, {.chunk = 2 * stages - 1 - rank});
    schedule.actions.push_back(two_lane_rank(lanes, rank, stages - 1 - rank, shape.microbatches));
  }
  return schedule;
}

}  // namespace rankcast::schedules
