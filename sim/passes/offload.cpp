// Activation offload: what a block saves goes to the host after its forward, and comes back before its
// backward.
#include <algorithm>

#include "sim/liveness.h"
#include "sim/passes/passes.h"

namespace rankcast {
namespace {

/// The storages that forward ops fill and that the backward of `block` reads.
Operands saved_by(const Program& program, const Storages& storages, BlockId block) {
  std::vector<bool> from_forward(program.tensors.size());
  Operands saved;
  for (const OpId id : program.order) {
    const Op& op = program.ops[id];
    for (const Operand& output : op.outputs) from_forward[output.tensor] = op.phase == Phase::Forward;
    if (op.block != block || op.phase <= Phase::Forward) continue;
    for (const Operand& input : op.inputs) {
      const TensorId storage = storages.of[input.tensor];
      if (!from_forward[storage] || storages.kinds[storage] != MemoryKind::Activations) continue;
      from_forward[storage] = false;
      saved.push_back({storage});
    }
  }
  return saved;
}

}  // namespace

Program offload_activations(Program program, std::span<const BlockId> blocks) {
  const Storages storages = find_storages(program);
  for (const BlockId block : blocks) {
    const Operands saved = saved_by(program, storages, block);
    for (const Phase phase : {Phase::Offload, Phase::Reload}) {
      Op copy = make_op(op_kind("host_copy"), "saved activations", block, phase);
      copy.inputs = saved;
      copy.placement.mesh = 0;
      program.add(std::move(copy));
    }
  }
  std::ranges::stable_sort(program.order, {}, [&](OpId id) { return program.ops[id].phase; });
  return program;
}

}  // namespace rankcast
