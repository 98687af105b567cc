#include "sim/simulate.h"

#include <algorithm>

#include "sim/record/record.h"
#include "sim/usage.h"
#include "sim/walk/balance.h"
#include "sim/walk/memory.h"
#include "sim/walk/timeline.h"

namespace rankcast {
namespace {

constexpr std::int64_t kMostListedRanks = 1 << 18;

std::int64_t held(std::span<const BlockCopies> owned, std::span<const std::int64_t> by_block) {
  std::int64_t total = 0;
  for (const BlockCopies& copies : owned) total += by_block[copies.block] * copies.count;
  return total;
}

/// The labels that carry traffic on some rank.
void keep_used_axes(const Lowered& lowered, Timeline& timeline, Simulation& simulation) {
  std::vector<bool> used(lowered.labels.size());
  for (const Communicator& communicator : lowered.communicators) used[communicator.label] = true;
  for (std::size_t label = used.size(); label-- > 0;) {
    const auto has_traffic = [&](const RankTime& time) { return time.by_axis[label] > Seconds{}; };
    if (used[label] || (label == Lowered::kPipeline && lowered.grid.stages > 1) ||
        std::ranges::any_of(timeline.classes, has_traffic)) {
      simulation.axes.insert(simulation.axes.begin(), lowered.labels[label]);
      continue;
    }
    for (RankTime& time : timeline.classes)
      time.by_axis.erase(time.by_axis.begin() + static_cast<std::ptrdiff_t>(label));
  }
}

std::vector<RankEstimate> describe_classes(const Setup& setup, const Workload& workload,
                                           const ExecutionPlan& execution, Timeline timeline,
                                           std::vector<RankMemory> memory) {
  std::vector<RankEstimate> classes;
  classes.reserve(workload.stage_classes());
  for (int stage = 0; stage < std::ssize(execution.stages); ++stage) {
    for (int rank_class = 0; rank_class < workload.classes.size(); ++rank_class) {
      const int id = workload.stage_class(stage, rank_class);
      const std::int64_t rank =
          workload.lowered->grid.rank(stage, workload.classes.all[rank_class].rank_in_stage);
      classes.push_back({rank, workload.classes.all[rank_class].count, stage,
                         rank / setup.cluster.gpus_per_node,
                         workload.prices_of(stage, rank_class).hardware.traits,
                         held(execution.stages[stage].owned, workload.counts_of(rank_class).parameters),
                         execution.stages[stage].peak_microbatches, std::move(timeline.classes[id]),
                         std::move(memory[id])});
    }
  }
  return classes;
}

/// One entry for each of `classes` in each stage, with the figures of the class that holds its first rank.
std::vector<RankEstimate> relist(const Setup& setup, const Workload& workload,
                                 const std::vector<RankEstimate>& walked,
                                 std::span<const RankClass> classes) {
  std::vector<RankEstimate> ranks;
  for (int stage = 0; stage < workload.lowered->grid.stages; ++stage) {
    for (const RankClass& rank_class : classes) {
      RankEstimate& entry = ranks.emplace_back(
          walked[workload.stage_class(stage, workload.classes.class_of(rank_class.rank_in_stage))]);
      entry.rank = workload.lowered->grid.rank(stage, rank_class.rank_in_stage);
      entry.node = entry.rank / setup.cluster.gpus_per_node;
      entry.count = rank_class.count;
    }
  }
  return ranks;
}

std::vector<RankEstimate> list_ranks(const Setup& setup, const Workload& workload,
                                     std::vector<RankEstimate> classes, bool per_rank) {
  const Grid& grid = workload.lowered->grid;
  if (per_rank) {
    if (grid.stages * grid.ranks_per_stage > kMostListedRanks) {
      fail({}, "{} ranks are too many to list one by one, the limit being {}; leave out --per-rank",
           grid.stages * grid.ranks_per_stage, kMostListedRanks);
    }
    std::vector<RankClass> singles;
    for (std::int64_t rank_in_stage = 0; rank_in_stage < grid.ranks_per_stage; ++rank_in_stage) {
      if (workload.classes.class_of(rank_in_stage) != kNone) singles.push_back({rank_in_stage, 1});
    }
    classes = relist(setup, workload, classes, singles);
  } else if (!workload.folded) {
    classes = relist(setup, workload, classes,
                     find_rank_classes(setup.cluster, *workload.lowered, workload.mesh_transfers, true).all);
  }
  std::ranges::sort(classes, {}, &RankEstimate::rank);
  return classes;
}

}  // namespace

Simulation simulate(const Setup& setup, const Workload& workload, Schedule schedule,
                    const EstimateOptions& options) {
  check_walkable(workload, schedule);
  if (schedule.chunks > 1 && setup.strategy.partition.layers_per_stage.empty()) {
    Setup balanced = setup;
    balanced.strategy.partition.layers_per_stage = balance_layers(setup, workload, schedule);
    return simulate(balanced, workload, std::move(schedule), options);
  }
  const Lowered& lowered = *workload.lowered;
  const double microbatches = schedule.all_microbatches();
  const std::shared_ptr<const ExecutionPlan> plan =
      lowered.latest_plan ? lowered.latest_plan->get(setup, lowered, std::move(schedule))
                          : LatestPlan().get(setup, lowered, std::move(schedule));
  const ExecutionPlan& execution = *plan;
  std::vector<RankMemory> memory = replay_memory(setup, workload, execution);
  Timeline timeline = walk(setup, workload, execution, workload.folded ? Merging::All : Merging::None);

  Simulation simulation{
      .step_time = timeline.step_time,
      .parameter_count = lowered.parameters,
      .flops = {lowered.flops.matmuls * microbatches, lowered.flops.attention * microbatches},
      .layers_per_stage = setup.strategy.partition.layers_per_stage};
  if (timeline.measured > Seconds{} ||
      (setup.runtime.measured_kernels != nullptr && timeline.kernels > Seconds{}))
    simulation.measured_share = timeline.measured / timeline.kernels;
  keep_used_axes(lowered, timeline, simulation);
  simulation.ranks = list_ranks(
      setup, workload, describe_classes(setup, workload, execution, std::move(timeline), std::move(memory)),
      options.per_rank);
  simulation.collectives = list_collectives(setup, workload, execution, 0, 0);
  if (options.ops) simulation.ops = list_ops(setup, workload, execution);
  if (options.record)
    simulation.recording =
        std::make_shared<const Recording>(record(setup, workload, execution, *options.record));
  return simulation;
}

Simulation simulate(Program program, const Strategy& strategy, Schedule schedule, const Runtime& runtime,
                    const Cluster& cluster, const EstimateOptions& options) {
  const Setup setup{strategy, runtime, cluster};
  auto lowered = std::make_shared<const Lowered>(
      lower(std::move(program), lowering_options(setup, traits_of(schedule))));
  return simulate(setup, prepare(setup, std::move(lowered), options.fold || options.record),
                  std::move(schedule), options);
}

}  // namespace rankcast
