#include "sim/lowered.h"

#include <algorithm>
#include <numeric>

#include "model/graph/program_reader.h"
#include "sim/passes/passes.h"
#include "sim/strategy.h"

namespace rankcast {
namespace {

template <class T, class SectionOf>
BySection<T> by_section(const std::vector<T>& values, int sections, SectionOf section) {
  BySection<T> sorted{std::vector<T>(values.size()), std::vector<int>(sections + 2)};
  for (const T& value : values) ++sorted.starts[section(value) + 2];
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  for (const T& value : values) sorted.values[sorted.starts[section(value) + 1]++] = value;
  return sorted;
}

HidingPolicy build_model(const Job& job, PipelineTraits traits, Lowered& lowered) {
  const StageMesh axes = stage_mesh(job);
  lowered.grid = axes.grid;
  lowered.tensor_axes = axes.tp.set();
  lowered.expert_axes = axes.ep.set();
  lowered.program = build_transformer(job, axes, traits.ends_meet, lowered.blocks.emplace());
  const Parallel& parallel = job.parallel;
  return {job.behaviour.hides_tp_gradients || parallel.overlap.tp ? axes.tp.set() : 0,
          parallel.overlap.tp ? axes.tp.set() : 0, parallel.cp_comm == CpComm::Ring ? axes.cp.set() : 0};
}

void read_user_program(const Job& job, Lowered& lowered) {
  const ProgramUse use{job.cluster->ranks(), job.training.mode != Mode::Predict, trains(job)};
  lowered.program = read_program(*job.program, use, lowered.warnings);
  std::int64_t seats = 0;
  for (const Mesh& mesh : lowered.program.meshes) {
    seats = std::max(seats, mesh.ranks.empty() ? mesh.size : std::ranges::max(mesh.ranks) + 1);
  }
  lowered.grid = {1, seats, seats};
}

int label_for(const std::string& name, std::vector<std::string>& labels) {
  if (std::ranges::find(labels, name) == labels.end()) labels.push_back(name);
  return static_cast<int>(std::ranges::find(labels, name) - labels.begin());
}

/// A group of several axes goes by the name of the first.
void find_communicators(Lowered& lowered) {
  const Program& program = lowered.program;
  lowered.labels = {"dp", lowered.blocks ? "pp" : "between meshes", "host"};
  lowered.communicator_of.assign(program.ops.size(), kNone);
  for (const OpId id : program.order) {
    const Op& op = program.ops[id];
    if (op.kernel != KernelClass::Reshard || op.move == Move::Slice || op.move == Move::Send) continue;
    const MeshId mesh = op.placement.mesh;
    const auto found = std::ranges::find_if(lowered.communicators, [&](const Communicator& known) {
      return known.mesh == mesh && known.axes == op.axes;
    });
    lowered.communicator_of[id] = static_cast<int>(found - lowered.communicators.begin());
    if (found != lowered.communicators.end()) continue;
    const std::string& name = program.meshes[mesh].axes[std::countr_zero(op.axes)].name;
    lowered.communicators.push_back({mesh, op.axes, label_for(name, lowered.labels)});
  }
}

void cut_into_sections(Lowered& lowered) {
  const Program& program = lowered.program;
  lowered.storages = find_storages(program);
  lowered.ops = by_section(program.order, lowered.sections(),
                           [&](OpId id) { return section_of(program.ops[id].block, program.ops[id].phase); });
  lowered.events = by_section(find_memory_events(program, lowered.storages), lowered.sections(),
                              [](const MemoryEvent& event) { return section_of(event.block, event.phase); });
}

}  // namespace

Lowered lower(const Job& job, PipelineTraits traits, Lowering until) {
  Lowered lowered;
  HidingPolicy hiding;
  if (job.model) {
    hiding = build_model(job, traits, lowered);
  } else {
    read_user_program(job, lowered);
  }
  Program& program = lowered.program;
  if (until == Lowering::Built) return lowered;

  program = complete(std::move(program));
  if (until == Lowering::Completed) return lowered;

  if (trains(job))
    program = recompute(add_optimizer(differentiate(std::move(program), traits.splits_backward), job));
  if (until == Lowering::Differentiated) return lowered;

  program = hide_collectives(insert_reshards(std::move(program)), hiding);
  if (lowered.blocks && trains(job) && job.training.offload.contains(Offload::Activations)) {
    program = offload_activations(std::move(program), lowered.blocks->layers);
  }
  find_communicators(lowered);
  cut_into_sections(lowered);
  return lowered;
}

}  // namespace rankcast
