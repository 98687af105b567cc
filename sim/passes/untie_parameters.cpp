// A tied parameter under a pipeline: the last stage gets a copy, and the two stages add up their gradients.
#include <map>

#include "base/text.h"
#include "sim/passes/passes.h"

namespace rankcast {

Program untie_parameters(Program program, bool may_share) {
  const std::vector<int> segments = program.segments();
  const int last = std::ranges::max(segments);
  const auto last_owner = static_cast<BlockId>(std::ranges::find(segments, last) - segments.begin());
  std::map<TensorId, TensorId> copies;
  const auto copy_of = [&](TensorId parameter) {
    const auto [entry, is_new] = copies.try_emplace(parameter, static_cast<TensorId>(program.tensors.size()));
    if (is_new) {
      Tensor copy = program.tensors[parameter];
      copy.block = last_owner;
      copy.shaped_like = parameter;
      copy.parameter = entry->second;
      program.tied_copies.push_back(program.add(copy));
    }
    return entry->second;
  };
  for (Op& op : program.ops) {
    for (Operand& input : op.inputs) {
      const Tensor& tensor = program.tensors[input.tensor];
      if (tensor.role != Role::Parameter || segments[tensor.block] == segments[op.block]) continue;
      if (segments[tensor.block] != 0 || segments[op.block] != last ||
          program.blocks[tensor.block].only_parameters) {
        fail({},
             "parameter {} is read at two places that a pipeline may part, and only the program's two ends "
             "can "
             "share one; declare a second parameter, or use pp = 1",
             excerpt(tensor.name));
      }
      if (may_share) continue;
      const TensorId tied = std::exchange(input.tensor, copy_of(input.tensor));
      for (const Operand& output : op.outputs) {
        if (program.tensors[output.tensor].parameter == tied)
          program.tensors[output.tensor].parameter = input.tensor;
      }
    }
  }
  return program;
}

}  // namespace rankcast
