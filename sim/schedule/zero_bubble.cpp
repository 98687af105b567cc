// The zero-bubble schedules (arXiv:2401.10241): weight gradients wait, so that input gradients travel first.
#include <algorithm>
#include <array>
#include <deque>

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

/// Runs a V with equal times for all work, and moves each weight gradient to where its rank would wait, or
/// would hold more than `most_held` chunks.
class GapFiller {
 public:
  GapFiller(const Schedule& schedule, int most_held)
      : schedule_(schedule),
        most_held_(most_held),
        ranks_(schedule.actions.size()),
        ends_(2 * schedule.stage_of.size() * static_cast<std::size_t>(schedule.microbatches)) {}

  std::vector<std::vector<Action>> fill() {
    for (bool moved = true; moved;) {
      moved = false;
      for (std::size_t rank = 0; rank < ranks_.size(); ++rank)
        moved |= advance(ranks_[rank], schedule_.actions[rank]);
    }
    std::vector<std::vector<Action>> lists;
    for (Rank& rank : ranks_) {
      rank.done.insert(rank.done.end(), rank.deferred.begin(), rank.deferred.end());
      lists.push_back(std::move(rank.done));
    }
    return lists;
  }

 private:
  struct Rank {
    std::vector<Action> done;
    std::deque<Action> deferred;
    std::size_t next = 0;
    int clock = 0;
    int held = 0;
  };

  /// A microbatch's forwards and input gradients form one chain; this is a place in `ends_` along it.
  [[nodiscard]] std::size_t link_of(const Action& pass) const {
    const int length = 2 * schedule_.chunks;
    const int link =
        pass.microbatch * length + (pass.work == Work::Forward ? pass.chunk : length - 1 - pass.chunk);
    return static_cast<std::size_t>(link);
  }

  bool advance(Rank& rank, const std::vector<Action>& list) {
    const std::size_t first = rank.next;
    for (; rank.next < list.size(); ++rank.next) {
      const Action& pass = list[rank.next];
      if (pass.work == Work::BackwardWeight) continue;
      const bool forward = pass.work == Work::Forward;
      const bool has_input = !forward || pass.chunk > 0;
      const int input_end = has_input ? ends_[link_of(pass) - 1] : 0;
      if (has_input && input_end == 0) break;
      while (!rank.deferred.empty() && (rank.clock < input_end || (forward && rank.held == most_held_))) {
        rank.done.push_back(rank.deferred.front());
        rank.deferred.pop_front();
        --rank.held;
        ++rank.clock;
      }
      ends_[link_of(pass)] = rank.clock = std::max(rank.clock, input_end) + 1;
      rank.done.push_back(pass);
      if (forward) {
        ++rank.held;
      } else {
        rank.deferred.push_back(action(Work::BackwardWeight, pass.chunk, pass.microbatch));
      }
    }
    return rank.next > first;
  }

  const Schedule& schedule_;
  int most_held_;
  std::vector<Rank> ranks_;
  std::vector<int> ends_;  // 0: not run yet
};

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
  const int stages = shape.stages;
  if (stages == 1) return zb_h1(shape);
  Schedule schedule = looped_placement(shape);
  for (int rank = 0; rank < stages; ++rank) {
    const int ahead = 2 * (stages - rank) - 1;
    // With fewer microbatches than fit, the step ends on the first rank and not on the last. So the nearer a
    // rank is to the first, the fewer weight gradients it leaves for the end; the last leaves them all.
    const int left = std::max(rank, rank * (shape.microbatches - 1) / (stages - 1));
    const int held = shape.microbatches < 2 * stages ? ahead + left : 2 * stages;
    schedule.actions.push_back(deferring_weights(rank, shape.microbatches, ahead, held));
  }
  return schedule;
}

Schedule zb_v(const PipelineShape& shape) {
  Schedule schedule = v_placement(shape);
  for (int rank = 0; rank < shape.stages; ++rank) schedule.actions.push_back(v_rank(shape, rank));
  // The pattern is laid out for a full pipeline. Cut short, it has weight gradients on the critical path.
  if (shape.microbatches < 2 * shape.stages - 1)
    schedule.actions = GapFiller(schedule, 2 * shape.stages).fill();
  return schedule;
}

}  // namespace rankcast::schedules
