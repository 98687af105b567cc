// The zero-bubble schedules (arXiv:2401.10241): weight gradients wait, so that input gradients travel first.
#include <algorithm>
#include <array>

#include "sim/schedule/generators.h"

namespace rankcast::schedules {
namespace {

/// 1F1B that is `ahead` forwards ahead, and puts off each weight gradient until `held` microbatches are held.
std::vector<Action> deferring_weights(int rank, int microbatches, int ahead, int held) {
  std::vector<Action> actions;
  actions.reserve(3 * static_cast<std::size_t>(microbatches));
  const auto append = [&](Work work, int microbatch) {
    if (microbatch >= 0 && microbatch < microbatches) actions.push_back(action(work, rank, microbatch));
  };
  for (int forward = 0; forward < microbatches + held - 1; ++forward) {
    append(Work::Forward, forward);
    append(Work::BackwardInput, forward + 1 - ahead);
    append(Work::BackwardWeight, forward + 1 - held);
  }
  return actions;
}

/// One rank's list in a V. Each kind of work takes the microbatches in order, and skips those past the last.
class VRank {
 public:
  enum Leg : std::uint8_t { Down, Up };

  VRank(const PipelineShape& shape, int rank)
      : chunks_{rank, 2 * shape.stages - 1 - rank}, microbatches_(shape.microbatches) {
    actions_.reserve(6 * static_cast<std::size_t>(microbatches_));
  }

  void run(Work work, Leg leg) {
    const int microbatch = next_[leg][static_cast<std::size_t>(work)]++;
    if (microbatch < microbatches_) actions_.push_back(action(work, chunks_[leg], microbatch));
  }
  std::vector<Action> take() { return std::move(actions_); }

 private:
  std::array<int, 2> chunks_;
  int microbatches_;
  std::array<std::array<int, 4>, 2> next_{};
  std::vector<Action> actions_;
};

std::vector<Action> v_rank(const PipelineShape& shape, int rank) {
  using enum Work;
  using enum VRank::Leg;
  const int from_turn = shape.stages - rank;
  const int microbatches = std::max(shape.microbatches, 2 * shape.stages - 1);
  VRank list(shape, rank);

  for (int i = 0; i < 2 * from_turn - 1; ++i) list.run(Forward, Down);
  for (int i = 0; i < rank; ++i) {
    list.run(Forward, Up);
    list.run(Forward, Down);
  }
  for (int i = 0; i < from_turn; ++i) {
    for (const Work work : {Forward, BackwardInput, BackwardWeight}) list.run(work, Up);
  }
  for (int i = shape.stages; i < microbatches; ++i) {
    for (const Work work : {Forward, BackwardInput, BackwardWeight}) list.run(work, Down);
    for (const Work work : {Forward, BackwardInput, BackwardWeight}) list.run(work, Up);
  }
  for (int i = 0; i < rank; ++i) {
    list.run(BackwardInput, Down);
    list.run(BackwardInput, Up);
  }
  for (int i = 0; i < from_turn; ++i) {
    list.run(BackwardInput, Down);
    list.run(BackwardWeight, Down);
  }
  for (int i = 0; i < rank; ++i) {
    list.run(BackwardWeight, Up);
    list.run(BackwardWeight, Down);
  }
  return list.take();
}

}  // namespace

Schedule zb_h1(const PipelineShape& shape) {
  Schedule schedule = looped_placement(shape);
  for (int rank = 0; rank < shape.stages; ++rank) {
    schedule.actions.push_back(
        deferring_weights(rank, shape.microbatches, shape.stages - rank, shape.stages));
  }
  return schedule;
}

Schedule zb_2p(const PipelineShape& shape) {
  // A single stage has no bubble to spend memory on.
  const int held = shape.stages == 1 ? 1 : 2 * shape.stages;
  Schedule schedule = looped_placement(shape);
  for (int rank = 0; rank < shape.stages; ++rank) {
    schedule.actions.push_back(
        deferring_weights(rank, shape.microbatches, 2 * (shape.stages - rank) - 1, held));
  }
  return schedule;
}

Schedule zb_v(const PipelineShape& shape) {
  Schedule schedule = v_placement(shape);
  for (int rank = 0; rank < shape.stages; ++rank) schedule.actions.push_back(v_rank(shape, rank));
  return schedule;
}

}  // namespace rankcast::schedules
