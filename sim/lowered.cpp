#include "sim/lowered.h"

#include <algorithm>

#include "sim/passes/passes.h"

namespace rankcast {
namespace {

Grid grid_of(const Program& program, int stages) {
  std::int64_t ranks_per_stage = 0;
  for (const Mesh& mesh : program.meshes)
    ranks_per_stage =
        std::max(ranks_per_stage, mesh.ranks.empty() ? mesh.size : std::ranges::max(mesh.ranks) + 1);
  if (stages > 1 && (program.meshes.size() > 1 || !program.meshes.front().ranks.empty())) {
    fail({},
         "pp = {} repeats one mesh on every stage, but the program lists several meshes or their ranks; use "
         "pp = 1, or one mesh without ranks",
         stages);
  }
  return {stages, ranks_per_stage, program.stage_stride > 0 ? program.stage_stride : ranks_per_stage};
}

Program with_backward(Program program, const LoweringOptions& options) {
  if (options.pipeline.stages > 1) {
    // Sharded weights are gathered and reduced unit by unit, so two units of one stage cannot share one
    // either.
    program = untie_parameters(std::move(program), options.pipeline.ends_meet && options.sharding.zero < 2);
  }
  if (options.trains)
    program = checkpoint(std::move(program), options.recompute, options.policy.replays_whole_layer);
  program = shard_parameters(std::move(program), options);
  if (!options.trains) return program;
  return recompute(
      add_optimizer(differentiate(std::move(program), options.pipeline.splits_backward), options),
      options.policy);
}

Program with_collectives(Program program, const LoweringOptions& options) {
  program = hide_collectives(insert_reshards(std::move(program)),
                             {options.policy.hides_tp_gradients || options.overlaps_tp, options.overlaps_tp});
  return options.offloads_activations() ? offload_activations(std::move(program)) : std::move(program);
}

int label_for(const std::string& name, std::vector<std::string>& labels) {
  if (std::ranges::find(labels, name) == labels.end()) labels.push_back(name);
  return static_cast<int>(std::ranges::find(labels, name) - labels.begin());
}

/// A group of several axes goes by the name of the first.
void find_communicators(Lowered& lowered) {
  const Program& program = lowered.program;
  lowered.labels = {"dp", program.meshes.size() == 1 ? "pp" : "between meshes", "host"};
  lowered.communicator_of.assign(program.ops.size(), kNone);
  for (const OpId id : program.order) {
    const Op& op = program.ops[id];
    if (op.kernel != KernelClass::Reshard || op.move == Move::Slice || op.move == Move::Send) continue;
    const MeshId mesh = op.placement.mesh;
    const auto found = std::ranges::find_if(lowered.communicators, [&](const Communicator& known) {
      return known.mesh == mesh && known.axes == op.axes;
    });
    lowered.communicator_of[id] = static_cast<int>(found - lowered.communicators.begin());
    if (found == lowered.communicators.end()) {
      const std::string& name = program.meshes[mesh].axes[std::countr_zero(op.axes)].name;
      lowered.communicators.push_back({mesh, op.axes, label_for(name, lowered.labels)});
    }
    if (op.move == Move::AllToAll) lowered.communicators[lowered.communicator_of[id]].has_all_to_all = true;
  }
}

void cut_into_sections(Lowered& lowered) {
  const Program& program = lowered.program;
  lowered.storages = find_storages(program);
  // A loop hands one round's memory to the next by its size.
  lowered.program.depends_on_lengths |= std::ranges::any_of(program.blocks, &Block::loop);
  if (lowered.grid.stages > 1) lowered.contexts = find_contexts(program, lowered.storages);
  lowered.ops = sorted_into_groups(program.order, lowered.sections(), [&](OpId id) {
    return section_of(program.ops[id].block, program.ops[id].phase);
  });
  lowered.events =
      sorted_into_groups(find_memory_events(program, lowered.storages, lowered.contexts), lowered.sections(),
                         [](const MemoryEvent& event) { return section_of(event.block, event.phase); });
}

}  // namespace

LoweringOptions lowering_options(const Setup& setup, const PipelineTraits& pipeline) {
  const Strategy& strategy = setup.strategy;
  return {.trains = strategy.mode == Mode::Train,
          .pipeline = pipeline,
          .sharding = strategy.sharding,
          .optimization = strategy.optimization,
          .recompute = strategy.recompute,
          .offload = strategy.offload,
          .offloaded_share = strategy.offloaded_share,
          .overlaps_tp = strategy.overlap.tp,
          .policy = setup.runtime.policy,
          .blas_workspace = setup.cluster.gpu().blas_workspace};
}

Program run_passes(Program program, const LoweringOptions& options, Lowering until) {
  program = complete(std::move(program));
  if (until >= Lowering::Differentiated) program = with_backward(std::move(program), options);
  if (until >= Lowering::Lowered) program = with_collectives(std::move(program), options);
  return program;
}

Lowered lower(Program program, const LoweringOptions& options) {
  Lowered lowered{.options = options,
                  .grid = grid_of(program, options.pipeline.stages),
                  .parameters = count_parameters(program)};
  lowered.program = run_passes(std::move(program), options, Lowering::Lowered);
  lowered.flops = count_flops(lowered.program);
  find_communicators(lowered);
  cut_into_sections(lowered);
  return lowered;
}

void resize(Lowered& lowered, const Program& program) {
  std::vector<Tensor>& tensors = lowered.program.tensors;
  for (std::size_t id = 0; id < tensors.size(); ++id) {
    if (id < program.tensors.size()) {
      tensors[id].shape = program.tensors[id].shape;
    } else if (tensors[id].shaped_like != kNone) {
      tensors[id].shape = tensors[tensors[id].shaped_like].shape;
    }
  }
  lowered.parameters = count_parameters(program);
  lowered.flops = count_flops(lowered.program);
}

}  // namespace rankcast
