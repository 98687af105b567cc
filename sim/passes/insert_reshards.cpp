// The pass that makes every collective.
#include <algorithm>

#include "sim/grouped.h"
#include "sim/passes/passes.h"
#include "sim/passes/placement.h"

namespace rankcast {
namespace {

/// Readers of one scope share a reshard. The backward saves the tensor from before it, and so repeats it.
struct Scope {
  int loop = 0;
  int segment = 0;  // in a loop of several layers, which a pipeline may part
  Phase phase = Phase::Forward;
  bool replay = false;
  BlockId block = kNone;  // outside the passes, each block moves its own state
  friend bool operator==(const Scope&, const Scope&) = default;
};

/// A tensor in a further layout. The copies of one tensor form a list.
struct Copy {
  TensorId tensor = kNone;
  Scope scope;
  bool kept = false;  // a sum or a transfer between meshes, which the backward does not repeat
  int next = kNone;
};

class Resharder {
 public:
  explicit Resharder(Program program)
      : program_(std::move(program)), first_copy_(program_.tensors.size(), kNone) {
    if (std::ranges::any_of(program_.blocks, &Block::loop)) segments_ = program_.segments();
  }

  Program run() && {
    const std::vector<OpId> order =
        sorted_into_groups(std::exchange(program_.order, {}), kPhases, [&](OpId id) {
          return static_cast<int>(program_.ops[id].phase);
        }).values;
    program_.order.reserve(order.size() * 2);
    for (const OpId id : order) {
      if (program_.ops[id].has_layouts()) {
        if (program_.ops[id].phase != Phase::Forward) place(program_, program_.ops[id]);
        for (std::size_t input = 0; input < program_.ops[id].inputs.size(); ++input) supply(id, input);
      }
      program_.order.push_back(id);
    }
    return std::move(program_);
  }

 private:
  void supply(OpId reader, std::size_t input) {
    const Op& op = program_.ops[reader];
    const TensorId source = op.input(input);
    const Layout wanted = wanted_layout(op, op.inputs[input]);
    const Layout held = program_.tensors[source].layout;
    if (held == wanted) return;
    if (op.is(Purpose::Accumulate)) program_.tensors[source].aliases = kNone;

    const int loop = program_.blocks[op.block].loop;
    const Scope scope{loop, loop != 0 ? segments_[op.block] : 0,
                      op.phase == Phase::Weights ? Phase::Backward : op.phase, op.replay,
                      is_pass(op.phase) ? kNone : op.block};
    TensorId supplied = find_copy(source, wanted, scope);
    if (supplied == kNone) {
      supplied = source;
      for (const ReshardStep& step : plan_reshard(held, wanted)) supplied = add_step(supplied, step, reader);
      copies_.push_back(
          {supplied, scope, held.partial != 0 || held.mesh != wanted.mesh, first_copy_[source]});
      first_copy_[source] = static_cast<int>(copies_.size()) - 1;
    }
    program_.ops[reader].inputs[input].tensor = supplied;
  }

  [[nodiscard]] TensorId find_copy(TensorId source, const Layout& wanted, const Scope& scope) const {
    for (int i = first_copy_[source]; i != kNone; i = copies_[i].next) {
      const Copy& copy = copies_[i];
      const bool usable = copy.scope == scope ||
                          (copy.kept && copy.scope.loop == scope.loop && copy.scope.segment == scope.segment);
      if (usable && program_.tensors[copy.tensor].layout == wanted) return copy.tensor;
    }
    return kNone;
  }

  TensorId add_step(TensorId source, const ReshardStep& step, OpId reader) {
    Op& op = program_.add(op_kind("reshard"), program_.tensors[source].name, program_.ops[reader].block,
                          program_.ops[reader].phase);
    const Op& cause = program_.ops[reader];
    op.move = step.move;
    op.axes = step.axes;
    op.cause = reader;
    op.backward = cause.backward;
    op.replay = cause.replay;
    op.regions = cause.regions & kCaptured;
    op.placement.mesh = step.result.mesh;
    // Gradients and weights are synchronised inside the buffers that hold them.
    op.in_place = step.move == Move::AllReduce || ends_step(cause.phase);
    const TensorId result = program_.derive(source, Role::Resharded);
    program_.tensors[result].layout = step.result;
    program_.tensors[result].size_factor = program_.tensors[source].size_factor;
    op.inputs.push_back({source});
    op.outputs.push_back({result});
    return result;
  }

  Program program_;
  std::vector<int> first_copy_;  // by tensor
  std::vector<Copy> copies_;
  std::vector<int> segments_;  // by block, where there are loops
};

}  // namespace

Program insert_reshards(Program program) { return Resharder(std::move(program)).run(); }

}  // namespace rankcast
