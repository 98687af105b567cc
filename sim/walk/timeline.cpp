// Each stage runs its actions in order, as far as their inputs have arrived, and the stages take turns until
// all are done.
//
// A periodic schedule is walked round by round. After each round the state is compared with an earlier one.
// Once all clocks and all tensors in flight have only moved on in time, every later round does the same, so
// the walk adds that time for the rounds that are left and goes on to the drain. The result is that of
// walking them all.
#include "sim/walk/timeline.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <ranges>
#include <set>
#include <stdexcept>

#include "sim/walk/links.h"
#include "sim/walk/snapshot.h"

namespace rankcast {
namespace {

constexpr double kMostMessages = 6e7;

/// A routine, for the stages on one hardware.
struct Compiled {
  const CompiledRoutine* routine = nullptr;
  const Span* only_span = nullptr;  // where it merged whole, as nearly always on a uniform cluster
};

/// Nearly every walk has one rank class a stage and keeps no journal. `kPlain` says so at compile time, which
/// halves its cost.
template <bool kPlain>
class Walker {
 public:
  Walker(const Setup& setup, const Workload& workload, const ExecutionPlan& execution, Merging merging,
         Journal* journal)
      : setup_(setup),
        workload_(workload),
        execution_(execution),
        schedule_(execution.schedule),
        classes_(workload.classes.size()),
        merging_(merging),
        overlaps_(setup.strategy.overlap.pp),
        overlap_slowdown_(setup.runtime.costs.overlap_slowdown),
        journal_(journal),
        runner_(workload.folded && journal == nullptr, journal),
        channels_(setup, workload, execution),
        cursors_(execution.stages.size()),
        clocks_(workload.stage_classes()) {
    for (int stage = 0; stage < stages(); ++stage) cursors_[stage].window = schedule_.window(stage);
    if (journal != nullptr) journal->classes.resize(workload.stage_classes());
  }

  Timeline run() && {
    compile_stages();
    for (int stage = 0; stage < stages(); ++stage)
      run_routine(stage, execution_.stages[stage].start, nullptr);
    run_actions();
    for (int stage = 0; stage < stages(); ++stage) run_routine(stage, execution_.stages[stage].sync, nullptr);
    for (const Tie& tie : execution_.ties) reduce_tie(tie);
    if (workload_.lowered->options.trains && setup_.runtime.policy.clips_gradients) reduce_norm();
    for (int stage = 0; stage < stages(); ++stage)
      run_routine(stage, execution_.stages[stage].update, nullptr);
    return sum_up();
  }

 private:
  [[nodiscard]] int stages() const { return workload_.lowered->grid.stages; }
  [[nodiscard]] int classes() const { return kPlain ? 1 : classes_; }
  [[nodiscard]] bool has_journal() const { return !kPlain && journal_ != nullptr; }
  Clocks& clocks(int stage, int rank_class) { return clocks_[stage * classes() + rank_class]; }

  void note(int stage, int rank_class, const Entry& entry) {
    if (has_journal()) journal_->note(stage * classes_ + rank_class, entry);
  }

  /// Stages on the same hardware share their compiled routines.
  void compile_stages() {
    table_of_.reserve(stages());
    tallies_.resize(workload_.stage_classes());
    const auto prices_of = [&](int stage) {
      return std::span(workload_.prices_by_class).subspan(stage * classes_, classes_);
    };
    for (int stage = 0; stage < stages(); ++stage) {
      const bool like_previous = stage > 0 && std::ranges::equal(prices_of(stage), prices_of(stage - 1));
      if (!like_previous) tables_.emplace_back(execution_.routines.size());
      std::vector<Compiled>& table = tables_.back();
      table_of_.push_back(&table);
      const std::vector<std::int64_t>& calls = execution_.stages[stage].calls;
      for (std::size_t id = 0; id < calls.size(); ++id) {
        if (calls[id] == 0) continue;
        if (table[id].routine == nullptr) {
          const CompiledRoutine& routine =
              compiled_.emplace_back(compile(setup_, workload_, stage, execution_.routines[id], merging_));
          const bool is_span = routine.steps.size() == 1 && routine.steps[0].kind == ClockOp::Kind::Run;
          table[id] = {&routine, is_span ? &routine.steps[0].span : nullptr};
        }
        for (int rank_class = 0; rank_class < classes_; ++rank_class)
          tallies_[stage * classes_ + rank_class].add(table[id].routine->tallies[rank_class],
                                                      static_cast<double>(calls[id]));
      }
    }
  }

  [[nodiscard]] bool is_ready(const Channel* channel, int microbatch) const {
    return channel == nullptr || *channels_.message(*channel, microbatch, classes()) != Channels::kEmpty;
  }

  /// An overlapped transfer starts as soon as its link is free. Any other waits for its receiver, who pays
  /// for it.
  [[gnu::always_inline]] void send(int stage, std::span<Clocks> of_stage, Channel* channel, int microbatch) {
    if (channel == nullptr) return;
    ++channel->in_flight;
    Seconds* const ready = channels_.message(*channel, microbatch, classes());
    for (int rank_class = 0; rank_class < classes(); ++rank_class) {
      Clocks& own = of_stage[rank_class];
      if (!overlaps_) {
        ready[rank_class] = own.gpu;
        continue;
      }
      const Seconds time = channel->times[rank_class];
      const Seconds lost = time * overlap_slowdown_;  // its kernel takes multiprocessors from the next action
      Burst& link = own.sends[channel->to > channel->from ? 1 : 0];
      const Seconds start = later(own.gpu, link.end);
      own.gpu += lost;
      own.slowed += lost;
      link = {start, start + time};
      ready[rank_class] = start;
      note(stage, rank_class, {Entry::Kind::Sent, link.start, link.end});
    }
  }

  [[gnu::always_inline]] void receive(std::span<Clocks> of_stage, Channel* channel, int microbatch) {
    if (channel == nullptr) return;
    --channel->in_flight;
    Seconds* const ready = channels_.message(*channel, microbatch, classes());
    for (int rank_class = 0; rank_class < classes(); ++rank_class) {
      Clocks& own = of_stage[rank_class];
      const Seconds arrival = own.gpu;
      const Seconds sent = ready[rank_class];
      const Seconds time = channel->times[rank_class];
      own.wait_until(sent);
      const Seconds start = own.gpu;
      own.gpu = later(start, (overlaps_ ? sent : start) + time);
      own.receiving += own.gpu - start;
      if (!overlaps_) own.host = later(own.host, own.gpu);
      if (has_journal()) note_receive(*channel, rank_class, sent, {arrival, start});
    }
    ready[0] = Channels::kEmpty;
  }

  void note_receive(const Channel& channel, int rank_class, Seconds sent, Burst wait) {
    const int sender = channel.from * classes_ + rank_class;
    const Seconds end = clocks(channel.to, rank_class).gpu;
    note(channel.to, rank_class,
         {.kind = Entry::Kind::Wait, .start = wait.start, .end = wait.end, .cause = sender});
    note(channel.to, rank_class, {Entry::Kind::Between, wait.end, end});
    journal_->flows.push_back({static_cast<std::size_t>(sender),
                               static_cast<std::size_t>(channel.to * classes_ + rank_class), sent, end});
  }

  void run_routine(int stage, RoutineId id, const Action* action) {
    for (int rank_class = 0; has_journal() && rank_class < classes_; ++rank_class)
      note(stage, rank_class,
           {.kind = Entry::Kind::Begin, .start = clocks(stage, rank_class).gpu, .action = action});
    runner_.run((*table_of_[stage])[id].routine->steps,
                std::span(clocks_).subspan(stage * classes_, classes_), stage * classes_);
  }

  /// A forward and a backward that overlap are one block: it starts when both inputs are there. Returns
  /// whether it ran.
  [[gnu::noinline]] bool run_pair(int stage, std::size_t first, int offset) {
    const auto pair = std::span(schedule_.actions[stage]).subspan(first, 2);
    const auto of_stage = std::span(clocks_).subspan(stage * classes(), classes());
    if (!is_ready(channels_.ports(pair[1]).in, pair[1].microbatch + offset)) return false;
    for (const Action& each : pair) receive(of_stage, channels_.ports(each).in, each.microbatch + offset);
    for (const std::size_t i : {0, 1})
      run_routine(stage, execution_.stages[stage].actions[first + i], &pair[i]);
    for (const Action& each : pair)
      send(stage, of_stage, channels_.ports(each).out, each.microbatch + offset);
    return true;
  }

  /// Runs a stage's actions from `next` up to `end`, or until one lacks its input. Returns where it stopped.
  [[gnu::always_inline]] std::size_t run_stretch(int stage, std::size_t next, std::size_t end, int offset) {
    const Action* const actions = schedule_.actions[stage].data();
    const RoutineId* const routines = execution_.stages[stage].actions.data();
    const Compiled* const table = table_of_[stage]->data();
    const auto of_stage = std::span(clocks_).subspan(stage * classes(), classes());
    for (; next < end; ++next) {
      const Action& action = actions[next];
      const Ports ports = channels_.ports(action);
      const int microbatch = action.microbatch + offset;
      if (!is_ready(ports.in, microbatch)) {
        cursors_[stage].awaited = channels_.message(*ports.in, microbatch, classes());
        break;
      }
      if (action.overlaps_next) {
        if (!run_pair(stage, next, offset)) break;
        ++next;
        continue;
      }
      receive(of_stage, ports.in, microbatch);
      if (const Span* const span = table[routines[next]].only_span; kPlain && span != nullptr) {
        of_stage[0].run(*span);
      } else {
        run_routine(stage, routines[next], &action);
      }
      send(stage, of_stage, ports.out, microbatch);
    }
    return next;
  }

  /// Runs a stage's actions until one lacks its input, or until round `last` of the period is over and the
  /// stage may not drain. Returns whether it ran any.
  [[gnu::always_inline]] bool advance(int stage, int last, bool drains) {
    auto& [next, round, window, awaited] = cursors_[stage];
    awaited = nullptr;
    for (bool moved = false;; next = window.begin, ++round) {
      const std::size_t end = drains && round == last ? schedule_.actions[stage].size() : window.end;
      const std::size_t stop = run_stretch(stage, next, end, round * schedule_.period.shift);
      moved |= std::exchange(next, stop) != stop;
      if (next != window.end || round == last) return moved;
    }
  }

  /// Goes up and down the pipeline, as forwards travel one way and backwards the other.
  [[gnu::noinline]] void sweep(int last, bool drains) {
    const int count = stages();
    for (bool upward = true, moved = true; moved; upward = !upward) {
      moved = false;
      for (int i = 0; i < count; ++i) {
        const int stage = upward ? i : count - 1 - i;
        const Seconds* const awaited = cursors_[stage].awaited;
        if (awaited == nullptr || *awaited != Channels::kEmpty) moved |= advance(stage, last, drains);
      }
    }
  }

  /// Whether every later round would do what the rounds from `before` to `now` did.
  [[nodiscard]] bool repeats(const Snapshot& before, const Snapshot& now) const {
    const auto stage_repeats = [&](int stage) {
      const auto is_steady = [&](std::span<const ClockOp> steps) {
        return is_periodic(steps, before.of_stage(stage), now.of_stage(stage));
      };
      if (classes() == 1) return is_steady({});  // its steps wait for no other class
      const Window window = cursors_[stage].window;
      const std::vector<RoutineId>& actions = execution_.stages[stage].actions;
      const std::set<RoutineId> routines(actions.data() + window.begin, actions.data() + window.end);
      return std::ranges::all_of(
          routines, [&](RoutineId id) { return is_steady((*table_of_[stage])[id].routine->steps); });
    };
    return is_shifted(before, now) && std::ranges::all_of(std::views::iota(0, stages()), stage_repeats);
  }

  /// The state to compare with is renewed at rounds 0, 1, 2, 4 and so on, which finds a cycle of any length
  /// (Brent).
  void run_actions() {
    int rounds = schedule_.period.extra_rounds;
    std::optional<Snapshot> earlier;
    bool has_jumped = false;
    for (int round = 0; round < rounds; ++round) {
      sweep(round, /*drains=*/false);
      if (has_jumped) continue;
      Snapshot now{round, cursors_, clocks_, channels_.in_flight(round * schedule_.period.shift)};
      has_jumped = earlier && repeats(*earlier, now);
      if (has_jumped) {
        const int cycle = round - earlier->round;
        const int times = (rounds - round) / cycle;
        jump(*earlier, now, times, clocks_);
        rounds -= times * cycle;
      } else if (std::popcount(static_cast<unsigned>(round)) <= 1) {
        earlier = std::move(now);
      }
    }
    sweep(rounds, /*drains=*/true);
    for (int stage = 0; stage < stages(); ++stage) {
      if (cursors_[stage].next < schedule_.actions[stage].size())
        throw std::logic_error("the schedule deadlocks");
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
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      const std::array pair{tie.first * classes_ + rank_class, tie.second * classes_ + rank_class};
      const StageTransfer reduction = tie_reduction(setup_, workload_, execution_, tie, rank_class);
      if (reduction.collective.bytes > Bytes{}) all_reduce(pair, reduction.time, Lowered::kPipeline);
    }
  }

  void reduce_norm() {
    const bool has_replicas =
        std::ranges::count(workload_.lowered->communicators, Lowered::kData, &Communicator::label) > 0;
    const int label = has_replicas || stages() == 1 ? Lowered::kData : Lowered::kPipeline;
    all_reduce(std::views::iota(0, workload_.stage_classes()), norm_reduction(setup_, workload_), label);
  }

  Timeline sum_up() {
    Timeline timeline{std::ranges::max(clocks_, {}, &Clocks::gpu).gpu};
    timeline.classes.reserve(clocks_.size());
    for (int id = 0; id < workload_.stage_classes(); ++id) {
      const Clocks& own = clocks_[id];
      Tally& tally = tallies_[id];
      tally.expose(Lowered::kPipeline, own.receiving, false);
      tally.compute += own.slowed;
      tally.expose(Lowered::kData, own.awaited[static_cast<std::size_t>(Slot::Fetch)], false);
      tally.expose(Lowered::kData, own.awaited[static_cast<std::size_t>(Slot::Reduce)], true);
      tally.expose(Lowered::kHost, own.awaited[static_cast<std::size_t>(Slot::Host)], false);
      tally.exposed.resize(workload_.lowered->labels.size());
      const Seconds communication = tally.communication();
      timeline.classes.push_back({tally.compute + own.host_bound,
                                  tally.reduce,
                                  std::max(Seconds{}, communication - tally.reduce),
                                  own.bubble + (timeline.step_time - own.gpu),
                                  {tally.exposed.begin(), tally.exposed.end()},
                                  own.host_bound,
                                  tally.optimizer,
                                  tally.recompute});
      timeline.kernels += tally.compute;
      timeline.measured += tally.measured;
    }
    return timeline;
  }

  const Setup& setup_;
  const Workload& workload_;
  const ExecutionPlan& execution_;
  const Schedule& schedule_;
  int classes_;
  Merging merging_;
  bool overlaps_;  // whether pipeline transfers run beside kernels
  double overlap_slowdown_;
  Journal* journal_;
  ClockRunner runner_;

  std::deque<CompiledRoutine> compiled_;
  std::deque<std::vector<Compiled>> tables_;            // by routine
  std::vector<const std::vector<Compiled>*> table_of_;  // by stage

  Channels channels_;
  std::vector<Cursor> cursors_;  // by stage
  std::vector<Clocks> clocks_;   // these two by class
  std::vector<Tally> tallies_;
};

}  // namespace

void check_walkable(const Workload& workload, const Schedule& schedule) {
  const double messages = 2.0 * static_cast<double>(schedule.stage_of.size()) * schedule.all_microbatches() *
                          workload.classes.size();
  if (schedule.actions.size() == 1 || messages <= kMostMessages) return;
  fail({},
       "the pipeline has {:.3g} transfers between distinct ranks, above the limit of {:g}; use fewer "
       "microbatches",
       messages, kMostMessages);
}

Timeline walk(const Setup& setup, const Workload& workload, const ExecutionPlan& execution, Merging merging,
              Journal* journal) {
  if (workload.classes.size() == 1 && journal == nullptr)
    return Walker<true>(setup, workload, execution, merging, journal).run();
  return Walker<false>(setup, workload, execution, merging, journal).run();
}

}  // namespace rankcast
