#include "sim/walk/timeline.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <stdexcept>

#include "sim/strategy.h"
#include "sim/walk/clocks.h"
#include "sim/walk/links.h"

namespace rankcast {
namespace {

constexpr Seconds kNotSent{-1};
constexpr double kMostMessages = 6e7;

/// What one chunk sends in one direction.
struct Channel {
  int from = kNone;  // stages; none at the model's ends, and where the next chunk lies on the same stage
  int to = kNone;
  std::size_t hops = 0;  // where its times by lane start
};

class Walker {
 public:
  Walker(const Job& job, const Workload& workload, const Script& script, Merging merging, Journal* journal)
      : job_(job),
        workload_(workload),
        script_(script),
        schedule_(script.schedule),
        lanes_(workload.lanes.size()),
        merging_(merging),
        journal_(journal),
        runner_(workload.folded && journal == nullptr, journal),
        clocks_(workload.classes()),
        between_(workload.classes()),
        link_free_(2 * clocks_.size()) {
    if (journal != nullptr) journal->classes.resize(workload.classes());
  }

  Timeline run() && {
    compile_stages();
    open_channels();
    for (int stage = 0; stage < stages(); ++stage) run_routine(stage, script_.stages[stage].start, nullptr);
    run_actions();
    for (int stage = 0; stage < stages(); ++stage) run_routine(stage, script_.stages[stage].sync, nullptr);
    for (const Tie& tie : script_.ties) reduce_tie(tie);
    if (job_.model && trains(job_) && !job_.behaviour.ideal) reduce_norm();
    for (int stage = 0; stage < stages(); ++stage) run_routine(stage, script_.stages[stage].update, nullptr);
    return sum_up();
  }

 private:
  [[nodiscard]] int stages() const { return static_cast<int>(script_.stages.size()); }
  Clocks& clocks(int stage, int lane) { return clocks_[stage * lanes_ + lane]; }

  void note(int stage, int lane, const Entry& entry) {
    if (journal_ != nullptr) journal_->note(stage * lanes_ + lane, entry);
  }

  /// Stages on the same hardware share their compiled routines.
  void compile_stages() {
    const auto prices_of = [&](int stage) {
      return std::span(workload_.prices_by_class).subspan(stage * lanes_, lanes_);
    };
    for (int stage = 0; stage < stages(); ++stage) {
      const bool like_previous = stage > 0 && std::ranges::equal(prices_of(stage), prices_of(stage - 1));
      if (!like_previous) tables_.emplace_back(script_.routines.size());
      std::vector<const CompiledRoutine*>& table = tables_.back();
      table_of_.push_back(&table);
      const std::vector<std::int64_t> calls = routine_calls(script_, stage);
      tallies_.resize(tallies_.size() + lanes_);
      for (std::size_t id = 0; id < calls.size(); ++id) {
        if (calls[id] == 0) continue;
        if (table[id] == nullptr)
          table[id] =
              &compiled_.emplace_back(compile(job_, workload_, stage, script_.routines[id], merging_));
        for (int lane = 0; lane < lanes_; ++lane)
          tallies_[stage * lanes_ + lane].add(table[id]->tallies[lane], static_cast<double>(calls[id]));
      }
    }
  }

  /// Channel 2c carries the output of chunk c forward, and channel 2c + 1 its gradient back.
  void open_channels() {
    channels_.resize(2 * schedule_.stage_of.size() + 2);
    if (stages() == 1) return;
    std::vector<Channel> latest(stages());  // a stage's chunks mostly send to the same neighbour
    for (std::size_t chunk = 0; chunk < schedule_.stage_of.size(); ++chunk) {
      if ((chunk + 1) % schedule_.chunks == 0 || schedule_.stage_of[chunk] == schedule_.stage_of[chunk + 1])
        continue;
      const int from = schedule_.stage_of[chunk];
      const int to = schedule_.stage_of[chunk + 1];
      if (latest[from].to != to) {
        latest[from] = {from, to, hops_.size()};
        for (int lane = 0; lane < lanes_; ++lane) hops_.push_back(hop(job_, workload_, from, to, lane).time);
      }
      channels_[2 * chunk + 2] = latest[from];
      channels_[2 * chunk + 3] = {to, from, latest[from].hops};
    }
    ready_.assign(channels_.size() * schedule_.microbatches * lanes_, kNotSent);
  }

  /// Shifted by one chunk, so that the first chunk has closed channels before it.
  static std::size_t incoming(const Action& action) {
    return action.work == Work::Forward ? 2 * action.chunk : 2 * action.chunk + 3;
  }
  static std::size_t outgoing(const Action& action) {
    return action.work == Work::Forward ? 2 * action.chunk + 2 : 2 * action.chunk + 1;
  }

  [[nodiscard]] bool is_open(std::size_t channel, const Action& action) const {
    return channels_[channel].from != kNone && action.work != Work::BackwardWeight;
  }
  Seconds* messages(std::size_t channel, const Action& action) {
    return &ready_[(channel * schedule_.microbatches + action.microbatch) * lanes_];
  }

  bool is_ready(const Action& action) {
    return !is_open(incoming(action), action) || *messages(incoming(action), action) != kNotSent;
  }

  /// An overlapped transfer starts as soon as its link is free. Any other waits for its receiver, who pays
  /// for it.
  void send(int stage, const Action& action) {
    const std::size_t channel = outgoing(action);
    if (!is_open(channel, action)) return;
    Seconds* const ready = messages(channel, action);
    for (int lane = 0; lane < lanes_; ++lane) {
      ready[lane] = clocks(stage, lane).gpu;
      if (!job_.parallel.overlap.pp) continue;
      Seconds& free = link_free_[2 * (stage * lanes_ + lane) + (channels_[channel].to > stage ? 1 : 0)];
      ready[lane] = std::max(ready[lane], free);
      free = ready[lane] + hops_[channels_[channel].hops + lane];
      note(stage, lane, {Entry::Kind::Sent, ready[lane], free});
      // Its kernel takes multiprocessors from the sender's next action.
      const Seconds lost = hops_[channels_[channel].hops + lane] * job_.behaviour.overlap_slowdown;
      clocks(stage, lane).gpu += lost;
      tallies_[stage * lanes_ + lane].compute += lost;
    }
  }

  void receive(int stage, const Action& action) {
    const std::size_t channel = incoming(action);
    if (!is_open(channel, action)) return;
    const Seconds* const ready = messages(channel, action);
    for (int lane = 0; lane < lanes_; ++lane) {
      Clocks& own = clocks(stage, lane);
      const Seconds arrival = own.gpu;
      own.wait_until(ready[lane]);
      const Seconds start = own.gpu;
      own.gpu = std::max(
          start, (job_.parallel.overlap.pp ? ready[lane] : start) + hops_[channels_[channel].hops + lane]);
      between_[stage * lanes_ + lane] += own.gpu - start;
      if (!job_.parallel.overlap.pp) own.host = std::max(own.host, own.gpu);
      if (journal_ == nullptr) continue;
      const int sender = channels_[channel].from * lanes_ + lane;
      note(stage, lane, {.kind = Entry::Kind::Wait, .start = arrival, .end = start, .cause = sender});
      note(stage, lane, {Entry::Kind::Between, start, own.gpu});
      journal_->flows.push_back({static_cast<std::size_t>(sender),
                                 static_cast<std::size_t>(stage * lanes_ + lane), ready[lane], own.gpu});
    }
  }

  void run_routine(int stage, RoutineId id, const Action* action) {
    const std::vector<Step>& steps = (*table_of_[stage])[id]->steps;
    if (journal_ == nullptr && steps.size() == 1 && steps[0].kind == Step::Kind::Run)
      return clocks(stage, steps[0].lane).run(steps[0].span);
    for (int lane = 0; journal_ != nullptr && lane < lanes_; ++lane) {
      note(stage, lane, {.kind = Entry::Kind::Begin, .start = clocks(stage, lane).gpu, .action = action});
    }
    runner_.run(steps, std::span(clocks_).subspan(stage * lanes_, lanes_), stage * lanes_);
  }

  /// Runs a stage's actions from `next` on, until one lacks its input. A pair is one block.
  std::size_t advance(int stage, std::size_t next) {
    const std::vector<Action>& actions = schedule_.actions[stage];
    const std::vector<RoutineId>& routines = script_.stages[stage].actions;
    while (next < actions.size()) {
      const std::size_t end = next + (actions[next].overlaps_next ? 2 : 1);
      if (!is_ready(actions[next]) || (end > next + 1 && !is_ready(actions[next + 1]))) break;
      for (std::size_t i = next; i < end; ++i) receive(stage, actions[i]);
      for (std::size_t i = next; i < end; ++i) run_routine(stage, routines[i], &actions[i]);
      for (; next < end; ++next) send(stage, actions[next]);
    }
    return next;
  }

  /// Sweeps up and down the pipeline, as forwards travel one way and backwards the other.
  void run_actions() {
    std::vector<std::size_t> next(stages());
    std::size_t left = 0;
    for (const std::vector<Action>& actions : schedule_.actions) left += actions.size();
    for (bool upward = true; left > 0; upward = !upward) {
      const std::size_t before = left;
      for (int i = 0; i < stages(); ++i) {
        const int stage = upward ? i : stages() - 1 - i;
        const std::size_t reached = advance(stage, next[stage]);
        left -= reached - std::exchange(next[stage], reached);
      }
      if (left == before) throw std::logic_error("the schedule deadlocks");
    }
  }

  template <class Classes>
  void all_reduce(const Classes& members, Seconds time, int label) {
    const int last = std::ranges::max(members, {}, [&](int member) { return clocks_[member].gpu; });
    const Seconds start = clocks_[last].gpu;
    for (const int member : members) {
      note(0, member, {.kind = Entry::Kind::Wait, .start = clocks_[member].gpu, .end = start, .cause = last});
      note(0, member, {Entry::Kind::Between, start, start + time});
      clocks_[member].wait_until(start);
      clocks_[member].gpu += time;
      tallies_[member].expose(label, time, true);
    }
  }

  void reduce_tie(const Tie& tie) {
    for (int lane = 0; lane < lanes_; ++lane) {
      const std::array pair{tie.first * lanes_ + lane, tie.second * lanes_ + lane};
      const StageTransfer reduction = tie_reduction(job_, workload_, script_, tie, lane);
      if (reduction.collective.bytes > Bytes{}) all_reduce(pair, reduction.time, Lowered::kPipeline);
    }
  }

  void reduce_norm() {
    const int label = job_.parallel.dp > 1 || stages() == 1 ? Lowered::kData : Lowered::kPipeline;
    all_reduce(std::views::iota(0, workload_.classes()), norm_reduction(job_, workload_), label);
  }

  Timeline sum_up() {
    Timeline timeline{std::ranges::max(clocks_, {}, &Clocks::gpu).gpu};
    for (int id = 0; id < workload_.classes(); ++id) {
      const Clocks& own = clocks_[id];
      Tally& tally = tallies_[id];
      tally.expose(Lowered::kPipeline, between_[id], false);
      tally.expose(Lowered::kData, own.awaited[static_cast<std::size_t>(Slot::Fetch)], false);
      tally.expose(Lowered::kData, own.awaited[static_cast<std::size_t>(Slot::Reduce)], true);
      tally.expose(Lowered::kHost, own.awaited[static_cast<std::size_t>(Slot::Host)], false);
      tally.exposed.resize(workload_.lowered.labels.size());
      const Seconds communication = tally.communication();
      const Seconds compute = std::max(Seconds{}, own.gpu - own.bubble - communication);
      const Seconds host_bound =
          job_.behaviour.ideal ? Seconds{} : std::max(Seconds{}, compute - tally.compute);
      timeline.classes.push_back({tally.compute + host_bound,
                                  tally.reduce,
                                  std::max(Seconds{}, communication - tally.reduce),
                                  own.bubble + (timeline.step_time - own.gpu),
                                  {tally.exposed.begin(), tally.exposed.end()},
                                  host_bound,
                                  tally.optimizer,
                                  tally.recompute});
      timeline.kernels += tally.compute;
      timeline.measured += tally.measured;
    }
    return timeline;
  }

  const Job& job_;
  const Workload& workload_;
  const Script& script_;
  const Schedule& schedule_;
  int lanes_;
  Merging merging_;
  Journal* journal_;
  StepRunner runner_;

  std::deque<CompiledRoutine> compiled_;
  std::deque<std::vector<const CompiledRoutine*>> tables_;            // by routine
  std::vector<const std::vector<const CompiledRoutine*>*> table_of_;  // by stage

  std::vector<Clocks> clocks_;  // these three by class
  std::vector<Tally> tallies_;
  std::vector<Seconds> between_;    // exposed transfers from other stages
  std::vector<Seconds> link_free_;  // by class and direction
  std::vector<Channel> channels_;
  std::vector<Seconds> hops_;
  std::vector<Seconds> ready_;  // by channel, microbatch and lane: when the transfer can start
};

}  // namespace

void check_walkable(const Workload& workload, const Schedule& schedule) {
  const double messages =
      2.0 * static_cast<double>(schedule.stage_of.size()) * schedule.microbatches * workload.lanes.size();
  if (schedule.actions.size() == 1 || messages <= kMostMessages) return;
  fail({},
       "the pipeline has {:.3g} transfers between distinct ranks, above the limit of {:g}; use fewer "
       "microbatches",
       messages, kMostMessages);
}

Timeline walk(const Job& job, const Workload& workload, const Script& script, Merging merging,
              Journal* journal) {
  return Walker(job, workload, script, merging, journal).run();
}

}  // namespace rankcast
