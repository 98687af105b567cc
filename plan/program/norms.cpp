#include "plan/program/norms.h"

#include <algorithm>
#include <optional>

#include "base/one_of.h"
#include "base/values.h"
#include "plan/program/document.h"

namespace rankcast::program_plan {
namespace {

using OpNames = std::initializer_list<std::string_view>;

/// The ops of one norm in their order, and the names under which they read its operands.
struct WrittenNorm {
  std::vector<const Op*> ops;
  Node inputs = Node::list();
};

class NormFinder {
 public:
  explicit NormFinder(const Program& program)
      : program_(program), writers_(program.tensors.size()), readers_(program.tensors.size()) {
    for (const Op& op : program.ops) {
      for (const Operand& input : op.inputs) readers_[input.tensor].push_back(&op);
      for (const Operand& output : op.outputs) writers_[output.tensor] = &op;
    }
  }

  [[nodiscard]] std::optional<WrittenNorm> around(const Op& root) const {
    if (!is_plain(&root, {"rsqrt"})) return std::nullopt;
    WrittenNorm norm{{&root}};
    const auto take_writer = [&](OpNames names) {
      const Op* const writer = writers_[norm.ops.front()->input()];
      if (is_plain(writer, names)) norm.ops.insert(norm.ops.begin(), writer);
      return norm.ops.front() == writer;
    };
    take_writer({"scale"});  // adds the epsilon
    if (!take_writer({"mean"}) || !is_over_rows(*norm.ops.front()) || !take_writer({"pow", "square"}))
      return std::nullopt;
    const TensorId wide = norm.ops.front()->input();
    const Op* const product = sole_reader(root, {"mul"});
    if (product == nullptr || product->input(other_operand(*product, root)) != wide) return std::nullopt;
    if (readers_[wide].size() == 2) take_writer({"cast"});
    norm.ops.push_back(product);
    norm.inputs.push(name_of_input(*norm.ops.front(), 0));
    take_scale_and_casts(norm);
    const bool keeps_type =
        program_.type_of(norm.ops.back()->output()).dtype == tensor_read_by(*norm.ops.front()).dtype;
    return keeps_type && is_closed(norm) ? std::optional(norm) : std::nullopt;
  }

 private:
  static bool is_plain(const Op* op, OpNames names) {
    const auto is_stated = [&](std::string_view key) { return op->entry->find(key) != nullptr; };
    return op != nullptr && op->entry != nullptr && is_one_of(op->kind->name, names) &&
           std::ranges::none_of(OpNames{"mesh", "dims_mapping", "in_dims_mappings", "time", "backward_time"},
                                is_stated);
  }

  static std::size_t other_operand(const Op& product, const Op& writer) {
    return product.input(0) == writer.output() ? 1 : 0;
  }

  static Node name_of_input(const Op& op, std::size_t index) {
    return one_or_many(*op.entry->find("in"))[index];
  }

  [[nodiscard]] const Tensor& tensor_read_by(const Op& op, std::size_t index = 0) const {
    return program_.tensors[op.input(index)];
  }

  [[nodiscard]] bool is_over_rows(const Op& mean) const {
    Shape one_a_row = tensor_read_by(mean).shape;
    if (!one_a_row.empty()) one_a_row.back() = 1;
    return !one_a_row.empty() && program_.tensors[mean.output()].shape == one_a_row;
  }

  [[nodiscard]] const Op* sole_reader(const Op& writer, OpNames names) const {
    const std::vector<const Op*>& readers = readers_[writer.output()];
    return readers.size() == 1 && is_plain(readers[0], names) && readers[0]->block == writer.block
               ? readers[0]
               : nullptr;
  }

  /// Llama casts back before it scales, and Gemma after.
  void take_scale_and_casts(WrittenNorm& norm) const {
    const Tensor& x = tensor_read_by(*norm.ops.front());
    const auto take_cast = [&] {
      const Op* const cast = sole_reader(*norm.ops.back(), {"cast"});
      if (cast != nullptr && program_.tensors[cast->output()].dtype == x.dtype) norm.ops.push_back(cast);
    };
    take_cast();
    const Op* const product = sole_reader(*norm.ops.back(), {"mul"});
    if (product == nullptr) return;
    const std::size_t scale = other_operand(*product, *norm.ops.back());
    if (tensor_read_by(*product, scale).shape != Shape{x.shape.back()}) return;
    norm.ops.push_back(product);
    norm.inputs.push(name_of_input(*product, scale));
    take_cast();
  }

  /// Whether only its last result leaves it, and no op among its own gives its input's name to another
  /// tensor.
  [[nodiscard]] bool is_closed(const WrittenNorm& norm) const {
    const auto is_inside = [&](const Op* op) { return std::ranges::count(norm.ops, op) > 0; };
    const std::string_view x = tensor_read_by(*norm.ops.front()).name;
    for (const Op* op = norm.ops.front(); op != norm.ops.back(); ++op) {
      const auto hides_input = [&](const Operand& output) {
        return program_.tensors[output.tensor].name == x;
      };
      if (is_inside(op)
              ? op->block != norm.ops.back()->block || !std::ranges::all_of(readers_[op->output()], is_inside)
              : std::ranges::any_of(op->outputs, hides_input))
        return false;
    }
    return true;
  }

  const Program& program_;
  std::vector<const Op*> writers_;               // by tensor; null for one that is declared
  std::vector<std::vector<const Op*>> readers_;  // by tensor
};

}  // namespace

FusedNorms with_fused_norms(const Node& file, const Program& program) {
  const NormFinder finder(program);
  const Entries entries(file);
  Edits edits;
  std::vector<std::string> names;
  for (const Op& op : program.ops) {
    const std::optional<WrittenNorm> norm = finder.around(op);
    if (!norm || edits.contains(entries.number_of(op.entry))) continue;
    for (const Op* part : norm->ops) edits[entries.number_of(part->entry)] = Node();
    const Node& result = *norm->ops.back()->entry->find("out");
    Node& fused = edits[entries.number_of(norm->ops.back()->entry)] = Node::map(op.entry->place());
    fused.set("op", Node::text("rms_norm"));
    fused.set("in", norm->inputs);
    fused.set("out", result);
    names.push_back(one_or_many(result).front().scalar());
  }
  return {edited(file, edits), std::move(names)};
}

}  // namespace rankcast::program_plan
