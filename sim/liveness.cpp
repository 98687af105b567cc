// The invariant: over a step, every size is freed as often as it is allocated, though not always under one
// name.
//
// A tensor lives from the op that makes it to the op that reads it last. Where one of the two lies in a loop
// that the other is outside of, that end moves out to the loop's marker. The exception is a tensor that a
// loop carries:
//
//     x = f(..)        allocate x
//     loop:
//       y = g(x)       allocate y, free x      from the second round on, "x" is the y of the round before
//     h(y)             free y
//
// If x is needed after the loop as well, the rounds free the previous y in its place, and one more y is
// allocated as the loop begins, since the first round frees nothing. The code calls that a relay.
#include "sim/liveness.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/grouped.h"

namespace rankcast {
namespace {

using Change = MemoryEvent::Change;

MemoryKind kind_of(const Tensor& tensor) {
  switch (tensor.role) {
    case Role::Parameter:
    case Role::Buffer:
    case Role::Loaded:
      return MemoryKind::Parameters;
    case Role::Accumulator:
      return MemoryKind::Gradients;
    case Role::OptimizerState:
      return MemoryKind::Optimizer;
    case Role::Input:
    case Role::Activation:
    case Role::Replayed:
      return tensor.parameter == kNone ? MemoryKind::Activations : MemoryKind::Temporary;
    default:
      return MemoryKind::Temporary;
  }
}

/// Positions in the order of ops, between two loop markers.
struct Interval {
  int begin = kNone;
  int end = kNone;
  [[nodiscard]] bool holds(int position) const { return begin < position && position < end; }
};

struct Loop {
  int parent = 0;
  std::array<Interval, 2> passes;  // forward, backward
  std::vector<TensorId> handed;    // storages that one round takes over from the one before

  [[nodiscard]] bool hands(TensorId storage) const {
    return std::ranges::find(handed, storage) != handed.end();
  }
};

class Liveness {
 public:
  Liveness(const Program& program, const Storages& storages, std::span<const Context> contexts)
      : program_(program),
        storages_(storages),
        first_(program.tensors.size(), kNone),
        last_(first_),
        is_context_(program.tensors.size()),
        loops_(1) {
    for (const Context& context : contexts) is_context_[context.storage] = true;
  }

  std::vector<MemoryEvent> events() && {
    timed_.reserve(2 * program_.tensors.size());
    events_.reserve(2 * program_.tensors.size());
    find_uses();
    for (int loop = 1; loop < std::ssize(loops_); ++loop) {
      for (const Interval& pass : loops_[loop].passes) find_carries(loop, pass);
    }
    for (const auto& [use, relay] : relays_) add_free(use.second, relay);
    for (TensorId tensor = 0; tensor < std::ssize(program_.tensors); ++tensor) {
      if (storages_.of[tensor] == tensor && !is_context_[tensor]) add_lifetime(tensor);
    }
    // An op's outputs are allocated before its inputs are freed, unless they take that memory over.
    const auto moment = [](const Timed& each) {
      return 3 * each.position + (each.takes_over ? 2 : static_cast<int>(each.change == Change::Free));
    };
    for (const Timed& each :
         sorted_into_groups(timed_, 3 * static_cast<int>(program_.order.size()), moment).values) {
      const Op& op = op_at(each.position);
      events_.push_back({op.block, op.phase, each.change, each.storage, program_.order[each.position]});
    }
    return std::move(events_);
  }

 private:
  struct Timed {
    int position;
    Change change;
    TensorId storage;
    bool takes_over = false;  // it is the memory that the op has just freed
  };

  /// Frees the previous round's tensor, in a loop whose first round reads one that lives on.
  struct Relay {
    TensorId storage;
    int loop;  // the innermost that hands it on
  };

  [[nodiscard]] const Op& op_at(int position) const { return program_.ops[program_.order[position]]; }
  [[nodiscard]] int loop_at(int position) const { return program_.blocks[op_at(position).block].loop; }

  /// Whether the op at `position` lies in a loop, or in one inside it.
  [[nodiscard]] bool is_within(int loop, int position) const {
    if (position == kNone || position == std::ssize(program_.order)) return false;
    int inner = loop_at(position);
    while (inner != loop && inner != 0) inner = loops_[inner].parent;
    return inner == loop;
  }

  /// The pass of a loop that the op at `position` belongs to.
  [[nodiscard]] const Interval& pass_of(int loop, int position) const {
    const bool is_backward = op_at(position).phase > Phase::Forward && loops_[loop].passes[1].begin != kNone;
    return loops_[loop].passes[is_backward ? 1 : 0];
  }

  void find_uses() {
    for (int position = 0; position < std::ssize(program_.order); ++position) {
      const Op& op = op_at(position);
      if (op.phase == Phase::Offload || op.phase == Phase::Reload) {
        add_offload(op);
        continue;
      }
      for (const Operand& input : op.inputs) last_[storages_.of[input.tensor]] = position;
      for (const Operand& output : op.outputs) {
        const TensorId storage = storages_.of[output.tensor];
        if (storage == output.tensor && first_[storage] == kNone) first_[storage] = position;
        // A mask or statistics that nothing reads are never written.
        if (&output == op.outputs.data() || op.backward) last_[storage] = position;
        if (program_.tensors[output.tensor].result) results_.push_back(storage);
      }
      if (op.kernel == KernelClass::Marker && !op.is(Purpose::Hold)) note_marker(op, position);
    }
    for (const TensorId result : results_) last_[result] = static_cast<int>(program_.order.size());
  }

  void add_offload(const Op& copy) {
    const bool leaves = copy.phase == Phase::Offload;
    for (const Operand& saved : copy.inputs) {
      events_.push_back({copy.block, leaves ? Phase::Evict : Phase::Reload,
                         leaves ? Change::Evict : Change::Reload, saved.tensor});
    }
  }

  /// A marker stands in the block just outside its loop.
  void note_marker(const Op& marker, int position) {
    const bool backward = marker.phase == Phase::Backward;
    const bool begins = marker.is(Purpose::LoopBegin);
    const int loop = program_.blocks[marker.block + (begins != backward ? 1 : -1)].loop;
    loops_.resize(std::max<std::size_t>(loops_.size(), loop + 1));
    loops_[loop].parent = program_.blocks[marker.block].loop;
    Interval& pass = loops_[loop].passes[backward ? 1 : 0];
    (begins ? pass.begin : pass.end) = position;
  }

  void find_carries(int loop, const Interval& pass) {
    if (pass.begin == kNone) return;
    const Operands& taken = op_at(pass.begin).inputs;
    const Operands& given = op_at(pass.end).inputs;
    for (std::size_t i = 0; i < std::min(taken.size(), given.size()); ++i) {
      hand_over(loop, pass, storages_.of[taken[i].tensor], storages_.of[given[i].tensor]);
    }
  }

  [[nodiscard]] bool interchangeable(TensorId a, TensorId b) const {
    const auto size = [&](TensorId id) {
      return bytes_of(program_.tensors[id].dtype, elements_of(program_.tensors[id].shape));
    };
    return a != b && size(a) == size(b);
  }

  [[nodiscard]] int last_use_in(int id, TensorId storage) const {
    if (is_within(id, last_[storage])) return last_[storage];
    const Loop& loop = loops_[id];
    const auto is_it = [&](const Operand& input) { return storages_.of[input.tensor] == storage; };
    for (const Interval& pass : {loop.passes[1], loop.passes[0]}) {
      for (int position = pass.end - 1; position > pass.begin; --position) {
        if (std::ranges::any_of(op_at(position).inputs, is_it)) return position;
      }
    }
    return kNone;
  }

  /// Each round allocates `given` and frees `taken`, which from the second round on is the previous round's
  /// `given`. That does not apply where the round that made a tensor also reads it last, in its backward.
  void hand_over(int id, const Interval& pass, TensorId taken, TensorId given) {
    Loop& loop = loops_[id];
    if (!interchangeable(taken, given) || is_context_[given] || !is_within(id, first_[given]) ||
        is_within(id, last_[given]))
      return;
    const int last_use = last_use_in(id, taken);
    if (last_use == kNone || loop.hands(given) || loop.hands(taken)) return;
    loop.handed.push_back(given);
    if (const auto outer = relays_.find({taken, last_use}); outer != relays_.end()) {
      outer->second.loop = id;
      return;
    }
    const Loop& parent = loops_[loop.parent];
    const bool is_fresh = loop.parent == 0 || is_within(loop.parent, first_[taken]) || parent.hands(taken);
    if (last_use == last_[taken] && is_fresh && !is_context_[taken] &&
        !is_state(program_.tensors[taken].role)) {
      loop.handed.push_back(taken);
      return;
    }
    // The first round's tensor outlives the loop, so one round frees nothing: an extra allocation makes up
    // for it.
    relays_[{taken, last_use}] = {given, id};
    timed_.push_back({pass.holds(last_use) ? pass.begin : loop.passes[1].end, Change::Allocate, given});
  }

  void add_free(int position, const Relay& relay) {
    for (int loop = loop_at(position); loop != relay.loop; loop = loops_[loop].parent)
      position = pass_of(loop, position).end;
    timed_.push_back({position, Change::Free, relay.storage});
  }

  /// Moves one end of a lifetime out of the loops that do not hold the other end.
  [[nodiscard]] int lifted(TensorId storage, int position, int other_end, bool to_begin) const {
    for (int loop = loop_at(position); loop != 0; loop = loops_[loop].parent) {
      if (is_within(loop, other_end) || loops_[loop].hands(storage)) break;
      position = to_begin ? pass_of(loop, position).begin : pass_of(loop, position).end;
    }
    return position;
  }

  void add_lifetime(TensorId storage) {
    const Tensor& tensor = program_.tensors[storage];
    if (tensor.role == Role::Loaded) {
      events_.push_back({tensor.block, Phase::Load, Change::Allocate, storage});
      events_.insert(events_.begin(), {tensor.block, Phase::Resident, Change::Free, storage});
      return;
    }
    if (tensor.birth == Birth::AsComputed)
      timed_.push_back({first_[storage], Change::Allocate, storage, true});
    if (tensor.birth == Birth::FirstBackward)
      events_.push_back({tensor.block, Phase::AllocGrads, Change::Allocate, storage});
    if (tensor.birth != Birth::Resident)
      return events_.push_back({tensor.block, Phase::FreeGrads, Change::Free, storage});
    if (is_state(tensor.role) || tensor.role == Role::Input) {
      // Each microbatch brings its own inputs.
      const bool stays =
          is_state(tensor.role) || last_[storage] == kNone || last_[storage] == std::ssize(program_.order);
      events_.push_back({tensor.block, stays ? Phase::Resident : Phase::Forward, Change::Allocate, storage});
      if (stays) return;
    }
    const int first = first_[storage];
    const int last = last_[storage];
    if (last == kNone) return;
    if (first != kNone) timed_.push_back({lifted(storage, first, last, true), Change::Allocate, storage});
    if (last < std::ssize(program_.order))
      timed_.push_back({lifted(storage, last, first, false), Change::Free, storage});
  }

  const Program& program_;
  const Storages& storages_;
  std::vector<int> first_;  // by storage: the position of the op that makes it
  std::vector<int> last_;
  std::vector<bool> is_context_;
  std::vector<TensorId> results_;
  std::vector<Loop> loops_;                           // the first stands for the outside
  std::map<std::pair<TensorId, int>, Relay> relays_;  // by the first round's tensor and its last use
  std::vector<Timed> timed_;
  std::vector<MemoryEvent> events_;
};

/// Each round of a loop makes its own tensors, so none can be held once for a whole chunk.
void check_placeable(const Program& program, const Context& use) {
  const Tensor& tensor = program.tensors[use.storage];
  const Block& block = program.blocks[tensor.block];
  if (!use.is_sent || use.is_gradient || !block.is_layer || block.loop == 0 || elements_of(tensor.shape) <= 1)
    return;
  fail({},
       "tensor {} is made in a repeated layer and read after it, which a pipeline cannot place; hand it on "
       "with carry, or use pp = 1",
       tensor.name);
}

}  // namespace

Storages find_storages(const Program& program) {
  Storages storages{std::vector<TensorId>(program.tensors.size()),
                    std::vector<MemoryKind>(program.tensors.size())};
  std::iota(storages.of.begin(), storages.of.end(), 0);
  std::ranges::transform(program.tensors, storages.kinds.begin(), kind_of);
  for (const OpId id : program.order) {
    const Op& op = program.ops[id];
    for (const Operand& output : op.outputs) {
      const Tensor& tensor = program.tensors[output.tensor];
      const bool overwrites = op.in_place && &output == op.outputs.data();
      if (tensor.aliases != kNone) {
        storages.of[output.tensor] = storages.of[tensor.aliases];
      } else if (op.kernel == KernelClass::View || overwrites) {
        storages.of[output.tensor] = storages.of[op.input()];
      }
      // What an annotation asks for is an activation, though a reshard fills it.
      const TensorId storage = storages.of[output.tensor];
      if (program.tensors[storage].role == Role::Resharded && kind_of(tensor) == MemoryKind::Activations) {
        storages.kinds[storage] = MemoryKind::Activations;
      }
    }
  }
  return storages;
}

std::vector<Context> find_contexts(const Program& program, const Storages& storages) {
  const std::vector<int> segments = program.segments();
  std::vector<Context> uses(program.tensors.size());
  // By block. Any layer of a loop may come before the one that reads a tensor from outside the loop.
  std::vector<std::pair<int, int>> loop_segments(segments.size());
  for (const Pattern& item : program.pattern().body) {
    if (first_block(item) == kNone) continue;
    const std::pair ends(segments[first_block(item)], segments[last_block(item)]);
    for_each_block(item, [&](BlockId block, Multiplicity /*each*/) { loop_segments[block] = ends; });
  }
  const auto note = [&](const Op& op, const Operand& operand) {
    const TensorId storage = storages.of[operand.tensor];
    const int segment = segments[op.block];
    const bool enters_loop =
        program.blocks[op.block].loop != 0 && program.blocks[program.tensors[storage].block].loop == 0;
    const auto [first, last] = enters_loop ? loop_segments[op.block] : std::pair(segment, segment);
    Context& use = uses[storage];
    if (use.storage == kNone)
      use = {storage, segment, segment, op.phase > Phase::Forward,
             program.tensors[storage].role != Role::Input};
    use.first_segment = std::min(use.first_segment, first);
    use.last_segment = std::max(use.last_segment, last);
  };
  for (const OpId id : program.order) {
    const Op& op = program.ops[id];
    if (!is_pass(op.phase)) continue;
    for (const Operand& input : op.inputs) note(op, input);
    for (const Operand& output : op.outputs) note(op, output);
  }
  for (const Block& block : program.blocks) {
    for (const TensorId input : block.inputs) uses[storages.of[input]] = {};
    for (const TensorId gradient : block.input_gradients) uses[storages.of[gradient]] = {};
  }
  std::erase_if(uses, [&](const Context& use) {
    return use.storage == kNone || is_state(program.tensors[use.storage].role) ||
           use.last_segment == (use.is_sent ? use.first_segment : 0);
  });
  for (const Context& use : uses) check_placeable(program, use);
  return uses;
}

std::vector<MemoryEvent> find_memory_events(const Program& program, const Storages& storages,
                                            std::span<const Context> contexts) {
  return Liveness(program, storages, contexts).events();
}

}  // namespace rankcast
