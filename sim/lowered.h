// A program after all passes, cut into the sections that a schedule places.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/program.h"
#include "graph/totals.h"
#include "sim/grid.h"
#include "sim/grouped.h"
#include "sim/liveness.h"
#include "sim/passes/options.h"
#include "sim/setup.h"

namespace rankcast {

/// One phase of one block.
using SectionId = int;

constexpr SectionId section_of(BlockId block, Phase phase) {
  return block * kPhases + static_cast<int>(phase);
}
constexpr BlockId block_of(SectionId section) { return section / kPhases; }
constexpr Phase phase_of(SectionId section) { return static_cast<Phase>(section % kPhases); }

/// The sibling groups along some axes of a mesh.
struct Communicator {
  MeshId mesh = 0;
  AxisSet axes = 0;
  int label = 0;  // index into `Lowered::labels`
  bool has_all_to_all = false;
};

class LatestPlan;

struct Lowered {
  // The first labels, for transfers that no communicator carries.
  static constexpr int kData = 0;
  static constexpr int kPipeline = 1;
  static constexpr int kHost = 2;

  Program program;
  LoweringOptions options;
  Grid grid;
  ParameterCount parameters;
  FlopCount flops;  // of one microbatch
  std::vector<Context> contexts;
  Storages storages;
  Grouped<OpId> ops;  // these two by section
  Grouped<MemoryEvent> events;
  std::vector<Communicator> communicators;
  std::vector<int> communicator_of;  // by op; none unless it is a collective
  std::vector<std::string> labels;   // the axes under which communication is reported
  /// Null unless a cache keeps this graph. Its resized copies share it.
  std::shared_ptr<LatestPlan> latest_plan;

  [[nodiscard]] int sections() const { return static_cast<int>(program.blocks.size()) * kPhases; }
  [[nodiscard]] bool is_empty(SectionId section) const {
    return ops[section].empty() && events[section].empty();
  }
};

LoweringOptions lowering_options(const Setup& setup, const PipelineTraits& pipeline);

/// How far the passes go.
enum class Lowering : std::uint8_t { Completed, Differentiated, Lowered };

Program run_passes(Program program, const LoweringOptions& options, Lowering until);

Lowered lower(Program program, const LoweringOptions& options);

/// Makes `lowered` what `lower` would give for `program`, without the passes. It must stem from a program
/// with the same skeleton, and not depend on lengths.
void resize(Lowered& lowered, const Program& program);

}  // namespace rankcast
