#include "sim/walk/memory.h"

#include <fmt/compile.h>

#include <algorithm>

namespace rankcast {
namespace {

constexpr double kMostReplayedEvents = 3e8;

MemoryEvent handover(const Item& item) {
  return {0, Phase::Resident,
          item.kind == Item::Kind::Allocate ? MemoryEvent::Change::Allocate : MemoryEvent::Change::Free,
          item.tensor};
}

bool runs_section(const Item& item) {
  return item.kind == Item::Kind::Execute || item.kind == Item::Kind::Issue;
}

/// The index of the `End` that matches the `Repeat` at `first`.
std::size_t loop_end(std::span<const Item> items, std::size_t first) {
  int depth = 0;
  for (std::size_t i = first;; ++i) {
    if (items[i].kind == Item::Kind::Repeat) ++depth;
    if (items[i].kind == Item::Kind::End && --depth == 0) return i;
  }
}

bool cancel(const MemorySummary& a, const MemorySummary& b) {
  const auto opposite = [](Bytes x, Bytes y) { return x == -y; };
  return opposite(a.net_total, b.net_total) && std::ranges::equal(a.net.bytes, b.net.bytes, opposite) &&
         std::ranges::equal(a.pool_net, b.pool_net, opposite);
}

/// Of one rank class.
class MemoryReplay {
 public:
  MemoryReplay(const Workload& workload, const ExecutionPlan& execution, int rank_class)
      : workload_(workload),
        execution_(execution),
        ledger_(workload.ledger_of(rank_class)),
        summaries_(execution.routines.size()),
        keeps_results_(std::ranges::any_of(workload.lowered->program.tensors, &Tensor::result)) {}

  /// The step's summary, and the position of the action in which its peak falls.
  std::pair<MemorySummary, std::optional<std::size_t>> replay(int stage) {
    const StagePlan& own = execution_.stages[stage];
    const Window window = execution_.schedule.window(stage);
    MemorySummary step = routine(own.start);
    std::optional<std::size_t> peak;
    replay(own, {0, window.end}, step, peak);
    // A round of the period leaves memory as it found it, unless the program keeps results.
    if (window.begin < window.end && keeps_results_) {
      MemorySummary round;
      for (std::size_t i = window.begin; i < window.end; ++i) round.append(routine(own.actions[i]));
      if (step.append(round, execution_.schedule.period.extra_rounds)) peak = window.end;
    }
    replay(own, {window.end, own.actions.size()}, step, peak);
    for (const RoutineId id : {own.sync, own.update}) {
      if (step.append(routine(id))) peak.reset();
    }
    return {step, peak};
  }

 private:
  /// A pipeline fills and drains with runs of equal actions, and in between alternates a forward and a
  /// backward. If those two leave memory as they found it, the same two again can change nothing.
  void replay(const StagePlan& own, Window part, MemorySummary& step, std::optional<std::size_t>& peak) {
    const std::vector<RoutineId>& ids = own.actions;
    for (std::size_t first = part.begin, end = first; first < part.end; first = end) {
      ++end;
      while (workload_.folded && end < part.end && ids[end] == ids[first]) ++end;
      const MemorySummary& each = routine(ids[first]);
      if (step.append(each, static_cast<std::int64_t>(end - first)))
        peak = each.net_total > Bytes{} ? end - 1 : first;
      const auto repeats_pair = [&] {
        return end + 1 < part.end && ids[end] == ids[first - 1] && ids[end + 1] == ids[first];
      };
      if (!workload_.folded || first == part.begin || end > first + 1 || !repeats_pair() ||
          !cancel(routine(ids[first - 1]), each))
        continue;
      while (repeats_pair()) end += 2;
    }
  }

  const MemorySummary& routine(RoutineId id) {
    if (!summaries_[id] || !workload_.folded) summaries_[id] = summarise(execution_.routines[id]);
    return *summaries_[id];
  }

  MemorySummary summarise(std::span<const Item> items) {
    MemorySummary summary;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Item& item = items[i];
      if (item.kind == Item::Kind::Repeat) {
        const std::size_t end = loop_end(items, i);
        repeat(items.subspan(i + 1, end - i - 1), item.count, summary);
        i = end;
      } else if (item.tensor != kNone) {
        ledger_.apply(handover(item), summary);
      } else if (runs_section(item) && workload_.folded) {
        summary.append(ledger_.section(item.section));
      } else if (runs_section(item)) {
        for (const MemoryEvent& event : workload_.lowered->events[item.section])
          ledger_.apply(event, summary);
      }
    }
    return summary;
  }

  void repeat(std::span<const Item> body, std::int64_t count, MemorySummary& summary) {
    if (workload_.folded) {
      summary.append(summarise(body), count);
      return;
    }
    for (std::int64_t round = 0; round < count; ++round) summary.append(summarise(body));
  }

  const Workload& workload_;
  const ExecutionPlan& execution_;
  const MemoryLedger& ledger_;
  std::vector<std::optional<MemorySummary>> summaries_;  // by routine
  bool keeps_results_;
};

std::string describe_peak(const Program& program, SectionId section, std::optional<int> microbatch) {
  if (section == kNone) return "start";
  const Phase phase = phase_of(section);
  const Block& block = program.blocks[block_of(section)];
  if (!microbatch) return std::string(name_of(phase));
  if (phase == Phase::Resident) return fmt::format("receiving microbatch {}", *microbatch);
  const std::string_view any =
      std::string_view("aeiou").find(block.name.front()) != std::string_view::npos ? "an" : "a";
  return fmt::format(FMT_COMPILE("{} of {} {}, microbatch {}"), name_of(phase), block.is_layer ? any : "the",
                     block.name, *microbatch);
}

void refuse_endless_replay(const Workload& workload, const ExecutionPlan& execution) {
  double events = 0;
  for (int stage = 0; stage < std::ssize(execution.stages); ++stage) {
    const std::vector<std::int64_t>& calls = execution.stages[stage].calls;
    for (std::size_t id = 0; id < calls.size(); ++id) {
      for_each_item(
          execution.routines[id], static_cast<double>(calls[id]) * workload.classes.size(),
          [&](const Item& item, double times) {
            events += times * static_cast<double>(
                                  runs_section(item) ? workload.lowered->events[item.section].size() + 1 : 1);
          });
    }
  }
  if (events > kMostReplayedEvents) {
    fail({},
         "the step has {:.3g} allocations on all ranks, too many to replay one by one; leave out --no-fold, "
         "which changes no result",
         events);
  }
}

}  // namespace

std::vector<RankMemory> replay_memory(const Setup& setup, const Workload& workload,
                                      const ExecutionPlan& execution) {
  if (!workload.folded) refuse_endless_replay(workload, execution);
  std::vector<RankMemory> classes(workload.stage_classes());
  const int stages = static_cast<int>(execution.stages.size());
  // By the shapes that a class holds, and then by stage. Speed has no bearing on memory.
  std::vector<std::vector<std::pair<MemorySummary, std::string>>> steps(workload.counts.size());
  for (int rank_class = 0; rank_class < workload.classes.size(); ++rank_class) {
    auto& by_stage = steps[workload.counts_by_class[rank_class]];
    MemoryReplay replay(workload, execution, rank_class);
    if (!workload.folded) by_stage.clear();
    by_stage.reserve(stages);
    for (int stage = static_cast<int>(by_stage.size()); stage < stages; ++stage) {
      const auto [step, position] = replay.replay(stage);
      const auto microbatch =
          position ? std::optional(execution.schedule.microbatch_at(stage, *position)) : std::nullopt;
      by_stage.emplace_back(step, describe_peak(workload.lowered->program, step.peak_section, microbatch));
    }
    for (int stage = 0; stage < stages; ++stage) {
      RankMemory& memory = classes[workload.stage_class(stage, rank_class)];
      memory = device_memory(setup, workload, execution, stage, rank_class, by_stage[stage].first);
      memory.peak_phase = by_stage[stage].second;
      memory.resident = by_stage[stage].first.net;
    }
  }
  return classes;
}

std::vector<MemoryEvent> events_of(const Lowered& lowered, const Item& item) {
  if (item.tensor != kNone) return {handover(item)};
  if (!runs_section(item)) return {};
  return {lowered.events[item.section].begin(), lowered.events[item.section].end()};
}

}  // namespace rankcast
