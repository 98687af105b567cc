// A job's program after all passes, cut into the sections that a schedule places.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/job.h"
#include "model/graph/program.h"
#include "sim/build/transformer_program.h"
#include "sim/grid.h"
#include "sim/liveness.h"

namespace rankcast {

/// One phase of one block.
using SectionId = int;

constexpr SectionId section_of(BlockId block, Phase phase) {
  return block * kPhases + static_cast<int>(phase);
}
constexpr BlockId block_of(SectionId section) { return section / kPhases; }
constexpr Phase phase_of(SectionId section) { return static_cast<Phase>(section % kPhases); }

/// Values sorted by section, in one flat list.
template <class T>
struct BySection {
  std::vector<T> values;
  std::vector<int> starts;

  std::span<const T> operator[](SectionId section) const {
    return std::span(values).subspan(starts[section], starts[section + 1] - starts[section]);
  }
};

/// The sibling groups along some axes of a mesh.
struct Communicator {
  MeshId mesh = 0;
  AxisSet axes = 0;
  int label = 0;  // index into `Lowered::labels`
};

/// What lowering needs to know of the schedule.
struct PipelineTraits {
  bool splits_backward = false;
  bool ends_meet = true;  // the first and the last chunk lie on one stage
  friend bool operator==(PipelineTraits, PipelineTraits) = default;
};

struct Lowered {
  // The first labels, for transfers that no communicator carries.
  static constexpr int kData = 0;
  static constexpr int kPipeline = 1;
  static constexpr int kHost = 2;

  Program program;
  Grid grid;
  std::optional<TransformerBlocks> blocks;  // none for a hand-written program
  AxisSet tensor_axes = 0;
  AxisSet expert_axes = 0;
  Storages storages;
  BySection<OpId> ops;
  BySection<MemoryEvent> events;
  std::vector<Communicator> communicators;
  std::vector<int> communicator_of;  // by op; none unless it is a collective
  std::vector<std::string> labels;   // the axes under which communication is reported
  std::vector<std::string> warnings;

  [[nodiscard]] int sections() const { return static_cast<int>(program.blocks.size()) * kPhases; }
  [[nodiscard]] bool is_empty(SectionId section) const {
    return ops[section].empty() && events[section].empty();
  }
};

/// How far `lower` goes. Before `Lowered`, only the program and the grid are set.
enum class Lowering : std::uint8_t { Built, Completed, Differentiated, Lowered };

/// The result refers to the job's program document.
Lowered lower(const Job& job, PipelineTraits traits, Lowering until = Lowering::Lowered);

}  // namespace rankcast
