// Everything about a job that does not depend on the order of its microbatches or on how its layers are dealt
// to stages: the lowered blocks, the classes of ranks, and what each block costs on each. A search may share
// one workload between jobs that differ only in schedule, virtual stages or layers per stage, given equal
// traits.
#pragma once

#include <vector>

#include "sim/cost/counts.h"
#include "sim/cost/deliveries.h"
#include "sim/cost/lanes.h"
#include "sim/cost/memory_summary.h"
#include "sim/cost/prices.h"
#include "sim/lowered.h"

namespace rankcast {

struct Workload {
  Lowered lowered;
  std::vector<Delivery> deliveries;
  Lanes lanes;
  bool folded = true;

  // Equal lanes and classes share their entries.
  std::vector<Counts> counts;
  std::vector<MemoryLedger> ledgers;
  std::vector<Prices> prices;
  std::vector<int> counts_by_lane;
  std::vector<int> prices_by_class;  // stage * lanes + lane

  [[nodiscard]] int classes() const { return lowered.grid.stages * lanes.size(); }
  [[nodiscard]] int class_of(int stage, int lane) const { return stage * lanes.size() + lane; }
  [[nodiscard]] const Counts& counts_of(int lane) const { return counts[counts_by_lane[lane]]; }
  [[nodiscard]] const MemoryLedger& ledger_of(int lane) const { return ledgers[counts_by_lane[lane]]; }
  [[nodiscard]] const Prices& prices_of(int stage, int lane) const {
    return prices[prices_by_class[class_of(stage, lane)]];
  }
};

Workload prepare(const Job& job, PipelineTraits traits, bool fold = true);

/// Counts and prices a lowered program.
Workload prepare(const Job& job, Lowered lowered, bool fold = true);

}  // namespace rankcast
