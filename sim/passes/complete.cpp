// Completion: layouts spread from the annotations to the inputs and parameters that have none, and then each
// op is placed by its inputs.
#include <algorithm>
#include <ranges>

#include "graph/factors.h"
#include "sim/passes/passes.h"
#include "sim/passes/placement.h"

namespace rankcast {
namespace {

bool is_open_leaf(const Tensor& tensor) {
  return !tensor.annotated && (tensor.role == Role::Input || tensor.role == Role::Parameter);
}

/// Splits the dimensions of `tensor` that are still whole. One that is shorter than its axes stays so.
bool suggest(const Program& program, Tensor& tensor, const Layout& layout) {
  bool changed = false;
  for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
    const AxisSet axes = layout.dims[dim].set();
    if (axes == 0 || !tensor.layout.dims[dim].empty() || (tensor.layout.split() & axes) != 0) continue;
    if (tensor.shape[dim] < program.meshes[layout.mesh].group_size(axes)) continue;
    tensor.layout.dims[dim] = layout.dims[dim];
    changed = true;
  }
  return changed;
}

/// Ties the operands of an op by their factors. Where two disagree the earlier wins, and a reshard follows
/// later.
bool propagate(Program& program, const Op& op) {
  if (!op.has_layouts()) return false;
  const bool is_stated = op.placed && op.entry != nullptr;
  Placement placement = is_stated ? op.placement : Placement{op.placement.mesh};
  for (const Operands* operands : {&op.inputs, &op.outputs}) {
    for (const Operand& operand : *operands) {
      if (!is_stated) adopt(program, op, operand, program.tensors[operand.tensor].layout.dims, placement);
    }
  }
  bool changed = false;
  for (const Operands* operands : {&op.inputs, &op.outputs}) {
    for (const Operand& operand : *operands) {
      Tensor& tensor = program.tensors[operand.tensor];
      if (tensor.annotated || tensor.layout.mesh != placement.mesh) continue;
      changed = suggest(program, tensor, placement.layout_of(operand)) || changed;
    }
  }
  return changed;
}

/// Dimensions only ever go from whole to split, so the sweeps come to an end.
void propagate_both_ways(Program& program) {
  program.depends_on_lengths = true;
  for (bool changed = true; changed;) {
    changed = false;
    for (const OpId op : program.order) changed = propagate(program, program.ops[op]) || changed;
    for (const OpId op : std::views::reverse(program.order))
      changed = propagate(program, program.ops[op]) || changed;
  }
}

/// No input tells how to split a dimension that an op makes, as `expand` does. It is split as its readers
/// suggested.
void place_with_new_dims(Program& program, Op& op) {
  if (op.entry == nullptr || op.placed || op.outputs.empty()) return place(program, op);
  DimsMapping suggested = program.tensors[op.output()].layout.dims;
  for (std::size_t dim = 0; dim < kMostDims; ++dim) {
    const auto has_it = [&](const Operand& input) { return input.spans(op.outputs[0].letters.at(dim)); };
    if (std::ranges::any_of(op.inputs, has_it)) suggested.at(dim) = {};
  }
  place(program, op);
  if (suggested == DimsMapping{}) return;
  adopt(program, op, op.outputs[0], suggested, op.placement);
  place(program, op);
}

AxisList as_list(AxisSet axes) {
  AxisList list;
  for (; axes != 0; axes &= axes - 1) list.push_back(std::countr_zero(axes));
  return list;
}

/// The axes that split a mesh's inputs are data parallel. So are those that split the activations that meet a
/// matrix, or on a mesh without inputs any parameter: sequence parallelism alone leaves norms and biases
/// whole. Any other axis that splits a parameter is tensor parallel.
void find_parallel_axes(Program& program) {
  std::vector<std::optional<AxisSet>> of_inputs(program.meshes.size());
  for (const Tensor& tensor : program.tensors) {
    std::optional<AxisSet>& axes = of_inputs[tensor.layout.mesh];
    if (tensor.role == Role::Input) axes = axes.value_or(0) | tensor.layout.split();
  }
  std::vector<AxisSet> beside(program.tensors.size());  // by parameter
  for (const Op& op : program.ops) {
    for (const Operand& input : op.inputs) {
      const TensorId parameter = program.tensors[input.tensor].parameter;
      if (parameter == kNone || op.outputs.empty() ||
          program.tensors[parameter].layout.mesh != op.placement.mesh)
        continue;
      beside[parameter] |= program.tensors[op.output()].layout.split();
    }
  }
  for (TensorId id = 0; id < std::ssize(program.tensors); ++id) {
    Tensor& tensor = program.tensors[id];
    if (tensor.role != Role::Parameter) continue;
    const AxisSet met = beside[id] & ~tensor.layout.split();
    const AxisSet data = of_inputs[tensor.layout.mesh].value_or(met) | (tensor.shape.size() > 1 ? met : 0);
    tensor.replicas = as_list(data & ~tensor.layout.split());
    for (AxisSet axes = tensor.layout.split() & ~data; axes != 0; axes &= axes - 1)
      program.meshes[tensor.layout.mesh].axes[std::countr_zero(axes)].role = AxisRole::Tensor;
  }
}

/// So is one along which a matmul reads its weight in pieces, although it splits the inputs too, as under
/// sequence parallelism.
void find_split_matmuls(Program& program) {
  for (const Op& op : program.ops) {
    for (const Operand& input : op.inputs) {
      if (op.kernel != KernelClass::Contraction || program.tensors[input.tensor].parameter == kNone) continue;
      for (AxisSet axes = op.placement.layout_of(input).split(); axes != 0; axes &= axes - 1)
        program.meshes[op.placement.mesh].axes[std::countr_zero(axes)].role = AxisRole::Tensor;
    }
  }
}

}  // namespace

Program complete(Program program) {
  if (std::ranges::any_of(program.tensors, is_open_leaf)) propagate_both_ways(program);
  for (const OpId op : program.order) place_with_new_dims(program, program.ops[op]);
  if (program.states_replicas) return program;
  find_parallel_axes(program);
  find_split_matmuls(program);
  return program;
}

}  // namespace rankcast
