#include "sim/walk/memory.h"

#include <algorithm>

#include "sim/walk/device_memory.h"

namespace rankcast {
namespace {

constexpr double kMostReplayedEvents = 3e8;

MemoryEvent handover(const Item& item) {
  return {0, Phase::Resident,
          item.kind == Item::Kind::Allocate ? MemoryEvent::Change::Allocate : MemoryEvent::Change::Free,
          item.tensor};
}

bool runs_section(const Item& item) { return item.kind == Item::Kind::Run || item.kind == Item::Kind::Issue; }

/// The index of the `End` that matches the `Repeat` at `first`.
std::size_t loop_end(std::span<const Item> items, std::size_t first) {
  int depth = 0;
  for (std::size_t i = first;; ++i) {
    if (items[i].kind == Item::Kind::Repeat) ++depth;
    if (items[i].kind == Item::Kind::End && --depth == 0) return i;
  }
}

/// Of one lane.
class Replayer {
 public:
  Replayer(const Workload& workload, const Script& script, int lane)
      : workload_(workload),
        script_(script),
        ledger_(workload.ledger_of(lane)),
        summaries_(script.routines.size()) {}

  /// The step's summary, and the action in which its peak falls.
  std::pair<MemorySummary, const Action*> replay(int stage) {
    const StageScript& own = script_.stages[stage];
    MemorySummary step = routine(own.start);
    const Action* peak = nullptr;
    // A full pipeline repeats itself with every microbatch a stage. If such a round leaves memory as it found
    // it, an equal one after it changes nothing.
    const std::size_t round =
        std::max<std::size_t>(1, own.actions.size() * script_.stages.size() / script_.schedule.microbatches);
    std::span<const RoutineId> steady;
    for (std::size_t first = 0; first < own.actions.size(); first += round) {
      const auto actions = std::span(own.actions).subspan(first, std::min(round, own.actions.size() - first));
      if (workload_.folded && std::ranges::equal(actions, steady)) continue;
      const std::pair before(step.net, step.pool_net);
      for (std::size_t i = 0; i < actions.size(); ++i) {
        if (step.append(routine(actions[i]))) peak = &script_.schedule.actions[stage][first + i];
      }
      steady = before == std::pair(step.net, step.pool_net) ? actions : std::span<const RoutineId>();
    }
    for (const RoutineId id : {own.sync, own.update}) {
      if (step.append(routine(id))) peak = nullptr;
    }
    return {step, peak};
  }

 private:
  const MemorySummary& routine(RoutineId id) {
    if (!summaries_[id] || !workload_.folded) summaries_[id] = summarise(script_.routines[id]);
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
        for (const MemoryEvent& event : workload_.lowered.events[item.section]) ledger_.apply(event, summary);
      }
    }
    return summary;
  }

  void repeat(std::span<const Item> body, std::int64_t count, MemorySummary& summary) {
    if (workload_.folded) {
      summary.append(summarise(body).times(count));
      return;
    }
    for (std::int64_t round = 0; round < count; ++round) summary.append(summarise(body));
  }

  const Workload& workload_;
  const Script& script_;
  const MemoryLedger& ledger_;
  std::vector<std::optional<MemorySummary>> summaries_;  // by routine
};

std::string describe_peak(const Job& job, const Lowered& lowered, SectionId section, const Action* action) {
  if (section == kNone) return "start";
  const Phase phase = phase_of(section);
  if (action == nullptr || job.program) return std::string(name_of(phase));
  if (phase == Phase::Resident) return fmt::format("receiving microbatch {}", action->microbatch);
  const std::string_view block = lowered.program.blocks[block_of(section)].name;
  const bool is_layer = lowered.program.blocks[block_of(section)].is_layer;
  const std::string_view any = block.starts_with('e') ? "an" : "a";
  const std::string_view article = is_layer ? any : "the";
  return fmt::format("{} of {} {}, microbatch {}", name_of(phase), article, block, action->microbatch);
}

void refuse_endless_replay(const Workload& workload, const Script& script) {
  double events = 0;
  for (int stage = 0; stage < std::ssize(script.stages); ++stage) {
    const std::vector<std::int64_t> calls = routine_calls(script, stage);
    for (std::size_t id = 0; id < calls.size(); ++id) {
      for_each_item(
          script.routines[id], static_cast<double>(calls[id]) * workload.lanes.size(),
          [&](const Item& item, double times) {
            events += times * static_cast<double>(
                                  runs_section(item) ? workload.lowered.events[item.section].size() + 1 : 1);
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

std::vector<RankMemory> replay_memory(const Job& job, const Workload& workload, const Script& script) {
  if (!workload.folded) refuse_endless_replay(workload, script);
  std::vector<RankMemory> classes(workload.classes());
  const int stages = static_cast<int>(script.stages.size());
  for (int lane = 0; lane < workload.lanes.size(); ++lane) {
    Replayer replayer(workload, script, lane);
    for (int stage = 0; stage < stages; ++stage) {
      const auto [step, action] = replayer.replay(stage);
      RankMemory& memory = classes[workload.class_of(stage, lane)];
      memory = device_memory(job, workload, script, stage, lane, step);
      memory.peak_phase = describe_peak(job, workload.lowered, step.peak_section, action);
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
