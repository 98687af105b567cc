#include "graph/factors.h"

namespace rankcast {
namespace {

/// A bit for each letter from a on.
std::uint32_t letters_of(const Operands& operands) {
  std::uint32_t letters = 0;
  for (const Operand& operand : operands) {
    for (int dim = 0; dim < kMostDims && operand.letters[dim] != 0; ++dim) {
      if (operand.letters[dim] >= 'a') letters |= 1U << (operand.letters[dim] - 'a');
    }
  }
  return letters;
}

}  // namespace

AxisSet axes_of(const Placement& placement, const Op& op) {
  AxisSet axes = placement.flat.set();
  for (std::uint32_t left = letters_of(op.inputs) | letters_of(op.outputs); left != 0; left &= left - 1)
    axes |= placement.by_letter[std::countr_zero(left)].set();
  return axes;
}

bool can_split(const Program& program, const Op& op, char letter, std::int64_t parts) {
  std::int64_t first = 0;
  bool equal = true;
  bool even = true;
  for (const Operands* operands : {&op.inputs, &op.outputs}) {
    for (const Operand& operand : *operands) {
      const Shape& shape = program.tensors[operand.tensor].shape;
      for (std::size_t dim = 0; dim < shape.size(); ++dim) {
        if (operand.letters[dim] != letter) continue;
        if (first == 0) first = shape[dim];
        equal = equal && shape[dim] == first;
        even = even && shape[dim] % parts == 0;
      }
    }
  }
  return equal || even;
}

void adopt(const Program& program, const Op& op, const Operand& operand, const DimsMapping& dims,
           Placement& placement) {
  const Mesh& mesh = program.meshes[placement.mesh];
  for (int dim = 0; dim < kMostDims && operand.letters[dim] != 0; ++dim) {
    const char letter = operand.letters[dim];
    if (letter == '.' || dims[dim].empty() || !placement[letter].empty()) continue;
    const AxisSet taken = axes_of(placement, op);
    AxisList usable;
    for (int i = 0; i < dims[dim].size(); ++i) {
      const int axis = dims[dim][i];
      if (axis >= std::ssize(mesh.axes) || mesh.axes[axis].size == 1 || (taken & axis_bit(axis)) != 0) break;
      if (!can_split(program, op, letter, mesh.group_size(usable.set() | axis_bit(axis)))) break;
      usable.push_back(axis);
    }
    placement[letter] = usable;
  }
}

}  // namespace rankcast
