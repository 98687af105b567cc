// Adding tensors and ops to a program.
#include "graph/program.h"

#include <algorithm>
#include <utility>

namespace rankcast {
namespace {

/// Takes the next operand's letters off the front of a rule.
Letters take_letters(std::string_view& rule) {
  const std::size_t end = std::min(rule.find(','), rule.size());
  Letters letters{};
  std::copy_n(rule.begin(), end, letters.begin());
  rule.remove_prefix(std::min(end + 1, rule.size()));
  return letters;
}

Op& started(Op& blank, const OpKind& kind, std::string_view name, BlockId block, Phase phase) {
  blank.kind = &kind;
  blank.name = name;
  blank.block = block;
  blank.phase = phase;
  blank.kernel = kind.kernel;
  blank.saves = kind.saves;
  return blank;
}

}  // namespace

Layout Placement::layout_of(const Operand& operand) const {
  Layout layout{mesh, {}, flat};
  for (int dim = 0; dim < kMostDims && operand.letters[dim] != 0; ++dim)
    layout.dims[dim] = (*this)[operand.letters[dim]];
  return layout;
}

Pattern Program::pattern() const {
  Pattern all;
  for (const Stack& stack : stacks)
    all.body.insert(all.body.end(), stack.pattern.body.begin(), stack.pattern.body.end());
  return all;
}

std::vector<int> Program::segments() const {
  std::vector<int> numbers(blocks.size(), kNone);
  int latest = 0;
  bool follows_layer = false;
  const auto number = [&](const auto& self, const Pattern& pattern) -> void {
    if (!pattern.is_layer && layers_in(pattern) > 0) {
      for (const Pattern& inner : pattern.body) self(self, inner);
      return;
    }
    if (std::exchange(follows_layer, pattern.is_layer) || pattern.is_layer) ++latest;
    for_each_block(pattern, [&](BlockId block, Multiplicity /*each*/) {
      for (const BlockId each : {block, blocks[block].recomputed}) {
        if (each != kNone && numbers[each] == kNone) numbers[each] = latest;
      }
    });
  };
  for (const Stack& stack : stacks) number(number, stack.pattern);
  return numbers;
}

TensorId Program::add(const Tensor& tensor) {
  tensors.push_back(tensor);
  return static_cast<TensorId>(tensors.size()) - 1;
}

TensorId Program::derive(TensorId source, Role role) {
  Tensor& derived = tensors.emplace_back();
  const Tensor& from = tensors[source];
  derived.name = from.name;
  derived.shape = from.shape;
  derived.shaped_like = source;
  derived.dtype = from.dtype;
  derived.role = role;
  derived.block = from.block;
  derived.layout = from.layout;
  return static_cast<TensorId>(tensors.size()) - 1;
}

OpId Program::add(Op&& op) {
  order.push_back(static_cast<OpId>(ops.size()));
  ops.push_back(std::move(op));
  return order.back();
}

Op& Program::add(const OpKind& kind, std::string_view name, BlockId block, Phase phase) {
  order.push_back(static_cast<OpId>(ops.size()));
  return started(ops.emplace_back(), kind, name, block, phase);
}

Op& Program::add(const OpKind& kind, std::string_view name, std::span<const TensorId> inputs,
                 const Signature& signature) {
  const auto block = static_cast<BlockId>(blocks.size()) - 1;
  Op& op = add(kind, name, block, Phase::Forward);
  op.groups = signature.groups;
  op.scored_share = signature.scored_share;
  const std::size_t arrow = signature.rule.find('-');
  std::string_view before = std::string_view(signature.rule).substr(0, arrow);
  std::string_view after = std::string_view(signature.rule).substr(arrow + 2);
  for (const TensorId input : inputs) op.inputs.push_back({input, take_letters(before)});
  for (const TensorType& type : signature.outputs) {
    op.outputs.push_back({add({name, type.shape, type.dtype, Role::Activation, block}), take_letters(after)});
  }
  return op;
}

void take_lengths(Program& program, NumberedLengths& lengths) {
  lengths = {0, 1};  // these two keep their meaning
  for (Tensor& tensor : program.tensors) {
    for (std::int64_t& length : tensor.shape) {
      const auto number = std::ranges::find(lengths, length) - lengths.begin();
      if (number == std::ssize(lengths)) lengths.push_back(length);
      length = number;
    }
  }
}

void put_back(const NumberedLengths& lengths, Program& skeleton) {
  for (Tensor& tensor : skeleton.tensors) {
    for (std::int64_t& length : tensor.shape) length = lengths[length];
  }
}

Op make_op(const OpKind& kind, std::string_view name, BlockId block, Phase phase) {
  Op op;
  started(op, kind, name, block, phase);
  return op;
}

Operand whole_operand(const Program& program, TensorId tensor) {
  Operand operand{tensor};
  for (std::size_t dim = 0; dim < program.tensors[tensor].shape.size(); ++dim) {
    operand.letters[dim] = static_cast<char>('a' + dim);
  }
  return operand;
}

}  // namespace rankcast
