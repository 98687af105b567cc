#include "sim/passes/placement.h"

#include <algorithm>

#include "graph/factors.h"

namespace rankcast {
namespace {

/// A tensor from another mesh keeps its dims mapping where the axes of this one allow.
Placement led_by(const Program& program, const Op& op, std::size_t leader) {
  Placement placement{op.placement.mesh};
  const auto follow = [&](const Operand& input) {
    adopt(program, op, input, program.tensors[input.tensor].layout.dims, placement);
  };
  const auto is_local = [&](const Operand& input) {
    return program.tensors[input.tensor].layout.mesh == placement.mesh;
  };
  if (is_local(op.inputs[leader])) follow(op.inputs[leader]);
  for (const bool local : {true, false}) {
    for (const Operand& input : op.inputs) {
      if (is_local(input) == local) follow(input);
    }
  }
  return placement;
}

double local_bytes(const Program& program, const Tensor& tensor, const Layout& layout) {
  return bytes_of(tensor.dtype, elements_of(program.meshes[layout.mesh].local_shape(tensor.shape, layout, 0)))
      .real();
}

/// Roughly the bytes that a rank sends to bring the inputs into place and to sum the result.
double traffic_of(const Program& program, const Op& op, const Placement& placement) {
  double bytes = 0;
  for (const Operand& input : op.inputs) {
    const Tensor& tensor = program.tensors[input.tensor];
    Layout before = tensor.layout;
    for (const ReshardStep& step : plan_reshard(before, placement.layout_of(input))) {
      const double buffer =
          std::max(local_bytes(program, tensor, before), local_bytes(program, tensor, step.result));
      if (step.move != Move::Slice) bytes += step.move == Move::AllReduce ? 2 * buffer : buffer;
      before = step.result;
    }
  }
  const Layout result = placement.layout_of(op.outputs.front());
  if ((axes_of(placement, op) & ~result.split()) != 0)
    bytes += 2 * local_bytes(program, program.tensors[op.output()], result);
  return bytes;
}

bool only_slices(const Program& program, const Op& op, const Placement& placement) {
  return std::ranges::all_of(op.inputs, [&](const Operand& input) {
    return std::ranges::equal(placement.layout_of(input).dims, program.tensors[input.tensor].layout.dims,
                              [](AxisList wanted, AxisList held) { return wanted.starts_with(held); });
  });
}

Placement choose(Program& program, const Op& op) {
  if (op.layout_from != kNone) {
    const Layout& layout = program.tensors[op.layout_from].layout;
    Placement placement{layout.mesh, {}, layout.flat};
    const Letters& letters = op.outputs.front().letters;
    for (int dim = 0; dim < kMostDims && letters[dim] != 0; ++dim) {
      if (letters[dim] != '.') placement[letters[dim]] = layout.dims[dim];
    }
    return placement;
  }
  Placement best = led_by(program, op, std::max(op.leader, 0));
  if (op.leader != kNone || op.inputs.size() == 1 || only_slices(program, op, best)) return best;
  for (std::size_t leader = 1; leader < op.inputs.size(); ++leader) {
    const Placement other = led_by(program, op, leader);
    if (other == best) continue;
    program.depends_on_lengths = true;
    if (traffic_of(program, op, other) < traffic_of(program, op, best)) best = other;
  }
  return best;
}

/// The partial sums that all inputs of a linear op share.
AxisSet shared_partials(const Program& program, const Op& op) {
  if (!op.kind->linear) return 0;
  AxisSet shared = ~AxisSet{0};
  for (const Operand& input : op.inputs) {
    const Layout& layout = program.tensors[input.tensor].layout;
    shared &= layout.mesh == op.placement.mesh ? layout.partial : 0;
  }
  return shared;
}

/// Gradients that are partial in the same way are added first and reduced once.
bool adds_equal_partials(const Program& program, const Op& op) {
  if (!op.backward || !op.is(Purpose::Sum) || op.inputs.size() != 2) return false;
  const Layout& first = program.tensors[op.input(0)].layout;
  return first.partial != 0 && first == program.tensors[op.input(1)].layout;
}

}  // namespace

void place(Program& program, Op& op) {
  if (!op.has_layouts()) return;
  if (!op.placed) {
    if (adds_equal_partials(program, op)) op.layout_from = op.input();
    if (op.layout_from == kNone && (op.placement.mesh == kNone || op.backward)) {
      op.placement.mesh = program.tensors[op.input()].layout.mesh;
    }
    op.placement = choose(program, op);
    op.placed = true;
  }
  const AxisSet used = axes_of(op.placement, op);
  op.passing = shared_partials(program, op) & ~used;
  for (const Operand& output : op.outputs) {
    Tensor& tensor = program.tensors[output.tensor];
    const AxisSet accumulated = tensor.role == Role::Accumulator ? tensor.layout.partial : 0;
    tensor.layout = op.placement.layout_of(output);
    if (!op.regroups) tensor.layout.partial = accumulated | op.passing | (used & ~tensor.layout.split());
  }
}

Layout wanted_layout(const Op& op, const Operand& input) {
  Layout layout = op.placement.layout_of(input);
  layout.partial = op.passing;
  return layout;
}

}  // namespace rankcast
