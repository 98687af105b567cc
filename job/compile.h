// From a job to what the engine takes: a program, a strategy, a schedule and a runtime.
#pragma once

#include <compare>
#include <deque>
#include <memory>
#include <mutex>
#include <variant>

#include "graph/program_reader.h"
#include "job/estimate.h"
#include "sim/simulate.h"

namespace rankcast {

/// All that a job's lowered program depends on. The graph is made from this value alone, so two jobs with
/// equal values can share one.
struct GraphRecipe {
  std::variant<BuildOptions, ProgramUse> source;  // for its model, or for its program's document
  LoweringOptions lowering;
  friend auto operator<=>(const GraphRecipe&, const GraphRecipe&) = default;
};

GraphRecipe recipe_of(const Job& job, const PipelineTraits& pipeline);

/// A program refers to the job's document.
Program program_of(const Job& job, const GraphRecipe& recipe);

/// It refers to the job's cluster and kernel times.
Setup setup_of(const Job& job);

int stage_of_rank(const Job& job, std::int64_t rank);

enum class Listing : std::uint8_t { Periodic, Whole };
Schedule schedule_of(const Job& job, Listing listing = Listing::Periodic);

/// The graphs of the latest few jobs. A job with other lengths takes over the graph of one that has its
/// skeleton. Safe from any thread.
class LoweringCache {
 public:
  std::shared_ptr<const Lowered> lowered(const Job& job, const GraphRecipe& recipe);

 private:
  struct Entry {
    std::shared_ptr<const Transformer> model;
    std::shared_ptr<const Node> program;
    GraphRecipe recipe;
    std::shared_ptr<const Program> skeleton;  // null where the graph depends on its lengths
    std::shared_ptr<Lowered> lowered;
  };

  std::shared_ptr<const Lowered> known(const Job& job, const GraphRecipe& recipe);
  /// That of an entry, where one has it.
  std::shared_ptr<const Program> shared_skeleton(const Program& skeleton);
  /// Uses `entry` up, unless it returns null.
  std::shared_ptr<const Lowered> resized(Entry& entry, const Program& program);
  const std::shared_ptr<Lowered>& keep(Entry entry);

  std::mutex mutex_;
  std::deque<Entry> entries_;  // the newest first
};

Workload prepare(const Job& job, const PipelineTraits& pipeline, bool fold = true,
                 LoweringCache* cache = nullptr);

/// For callers that share one workload between many jobs.
Estimate estimate(Job job, const Workload& workload, Schedule schedule, const EstimateOptions& options = {});

}  // namespace rankcast
