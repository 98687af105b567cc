// The backward. A gradient op has the factors and the placement of its forward op, so the partial sums that
// make tensor and data parallelism communicate come out of its rule.
#include <algorithm>
#include <ranges>

#include "graph/precision.h"
#include "graph/signatures.h"
#include "sim/passes/passes.h"

namespace rankcast {
namespace {

bool is_quantized(DType dtype) { return is_scaled(dtype) || dtype == DType::Nf4; }

class Differentiator {
 public:
  Differentiator(Program program, bool split_weights)
      : program_(std::move(program)),
        split_weights_(split_weights),
        gradients_(program_.tensors.size(), kNone) {}

  Program run() && {
    find_needed_gradients();
    const std::vector<OpId> forward = program_.order;
    block_ = last_block(program_.stacks.back().pattern);
    seed(program_.loss);
    for (const OpId id : std::views::reverse(forward)) {
      const Op op = program_.ops[id];  // a copy: the list grows
      if (op.phase != Phase::Forward) continue;
      if (op.is(Purpose::LoopEnd)) {
        enter_loop(op);
      } else if (op.is(Purpose::LoopBegin)) {
        leave_loop(op);
      } else {
        enter_block(op.block);
        forward_ = id;
        const std::size_t first = program_.ops.size();
        differentiate(op);
        for (Op& added : std::span(program_.ops).subspan(first)) added.regions |= op.regions & kCaptured;
      }
    }
    for (Block& block : program_.blocks) {
      for (const TensorId input : block.inputs) {
        if (gradients_[input] != kNone) block.input_gradients.push_back(gradients_[input]);
      }
    }
    return std::move(program_);
  }

 private:
  void find_needed_gradients() {
    for (const Tensor& tensor : program_.tensors) {
      needed_.push_back((tensor.boundary && !tensor.frozen) ||
                        (tensor.parameter != kNone && !program_.tensors[tensor.parameter].frozen));
    }
    for (const OpId id : program_.order) {
      const Op& op = program_.ops[id];
      if (op.kind->derivative == Derivative::None || op.phase != Phase::Forward) continue;
      if (std::ranges::none_of(op.inputs, [&](const Operand& input) { return needed_[input.tensor]; }))
        continue;
      for (const Operand& output : op.outputs)
        needed_[output.tensor] = is_floating(program_.tensors[output.tensor].dtype);
    }
  }

  TensorId new_gradient(TensorId of) {
    const TensorId gradient = program_.derive(of, Role::Gradient);
    Tensor& tensor = program_.tensors[gradient];
    tensor.layout.partial = 0;
    tensor.boundary = program_.tensors[of].boundary;
    tensor.parameter = program_.tensors[of].parameter;
    if (tensor.parameter == kNone) tensor.size_factor = program_.tensors[of].size_factor;
    if (is_quantized(tensor.dtype)) tensor.dtype = DType::Bf16;
    return gradient;
  }

  /// An elementwise op on gradients of `of`, in its layout.
  Op& add_like(std::string_view kind, TensorId of, std::initializer_list<TensorId> inputs) {
    Op& op = program_.add(op_kind(kind), program_.tensors[of].name, block_, Phase::Backward);
    op.backward = true;
    op.layout_from = of;
    for (const TensorId input : inputs) op.inputs.push_back(whole_operand(program_, input));
    op.outputs.push_back(whole_operand(program_, new_gradient(of)));
    return op;
  }

  void seed(TensorId tensor) { contribute(tensor, add_like("fill", tensor, {}).output(), Phase::Backward); }

  void pin(TensorId tensor) {
    gradients_[tensor] = add_like("identity", tensor, {gradients_[tensor]}).output();
  }

  void add_marker(std::string_view kind, std::span<const TensorId> tensors) {
    Op& marker = program_.add(op_kind(kind), kind, block_, Phase::Backward);
    for (const TensorId tensor : tensors) marker.inputs.push_back({gradients_[tensor]});
  }

  /// A gradient leaves its block in the layout of its tensor, and the next block takes it over, used or not.
  void enter_block(BlockId block) {
    if (block == block_) return;
    for (const TensorId tensor : crossing_) pin(tensor);
    block_ = block;
    if (!crossing_.empty()) add_marker("hold", crossing_);
    crossing_.clear();
  }

  /// Carried gradients come and go in the layout of their tensors, so that every round is the same.
  void carry_gradients(std::string_view marker, const Op& forward_marker) {
    std::vector<TensorId> carried;
    for (const Operand& input : forward_marker.inputs) {
      if (gradients_[input.tensor] == kNone && needed_[input.tensor]) seed(input.tensor);
      if (gradients_[input.tensor] == kNone) continue;
      pin(input.tensor);
      carried.push_back(input.tensor);
    }
    block_ = forward_marker.block;
    add_marker(marker, carried);
  }

  void enter_loop(const Op& loop_end) {
    block_ = loop_end.block;
    carry_gradients("loop_begin", loop_end);
  }

  void leave_loop(const Op& loop_begin) {
    block_ = loop_begin.block + 1;
    carry_gradients("loop_end", loop_begin);
  }

  void contribute(TensorId tensor, TensorId gradient, Phase phase) {
    if (const TensorId parameter = program_.tensors[tensor].parameter; parameter != kNone) {
      const bool is_latest = std::ranges::count(program_.ops.back().outputs, gradient, &Operand::tensor) > 0;
      const OpId cause = is_latest ? program_.order.back() : kNone;
      Op& op = program_.add(op_kind("accumulate"), program_.tensors[parameter].name, block_, phase);
      op.backward = true;
      op.layout_from = parameter;
      op.cause = cause;
      op.inputs.push_back(whole_operand(program_, gradient));
    } else if (gradients_[tensor] != kNone) {
      gradients_[tensor] = add_like("add", tensor, {gradients_[tensor], gradient}).output();
    } else {
      gradients_[tensor] = gradient;
      if (program_.tensors[tensor].boundary) crossing_.push_back(tensor);
    }
  }

  /// The backward op of `forward`, with the gradients of its outputs as the first inputs.
  [[nodiscard]] Op backward_of(const Op& forward) const {
    Op op = make_op(*forward.kind, forward.name, forward.block, Phase::Backward);
    op.kernel = forward.kind->backward_kernel;
    op.placement = forward.placement;
    op.placed = op.backward = true;
    op.forward = forward_;
    op.regroups = forward.regroups;
    op.checkpoint = forward.checkpoint;
    op.time = forward.backward_time;
    op.flops = forward.backward_flops;
    op.bytes = forward.bytes * 2;  // it reads what the forward read and wrote, and writes as much
    op.passes = forward.backward_passes;
    op.launches = forward.backward_launches > 0 ? forward.backward_launches : forward.launches;
    op.scored_share = forward.scored_share;
    op.groups = forward.groups;
    op.grouped = forward.grouped;
    op.regions = forward.regions;
    op.useful_share = forward.useful_share;
    if (op.passes == 0) op.kernel = KernelClass::View;
    for (const Operand& output : forward.outputs) {
      if (gradients_[output.tensor] != kNone)
        op.inputs.push_back({gradients_[output.tensor], output.letters});
    }
    return op;
  }

  void differentiate(const Op& op) {
    const auto has_gradient = [&](const Operand& output) { return gradients_[output.tensor] != kNone; };
    if (std::ranges::none_of(op.outputs, has_gradient)) return;
    const bool quantizes = is_quantized(program_.tensors[op.output()].dtype) && op.is(Purpose::Convert);
    switch (quantizes ? Derivative::PassThrough : op.kind->derivative) {
      case Derivative::None:
        return;
      case Derivative::PassThrough:
        return pass_through(op);
      case Derivative::PerInput:
        return per_input(op);
      case Derivative::Joint:
        return joint(op);
    }
  }

  void pass_through(const Op& forward) {
    if (forward.backward_time) return joint(forward);
    for (const Operand& input : forward.inputs) {
      if (!needed_[input.tensor]) continue;
      TensorId gradient = gradients_[forward.output()];
      if (program_.tensors[input.tensor].shape != program_.tensors[gradient].shape) {
        Op sum = backward_of(forward);
        sum.outputs.push_back({gradient = new_gradient(input.tensor), input.letters});
        program_.add(std::move(sum));
      }
      contribute(input.tensor, gradient, Phase::Backward);
    }
  }

  /// An fp8 or fp4 matmul takes its output's gradient in that type too.
  TensorId quantized(TensorId gradient, const Op& matmul) {
    Op& op = program_.add(op_kind("cast"), matmul.name, block_, Phase::Backward);
    op.backward = true;
    op.passes = matmul.backward_passes;
    op.inputs.push_back(whole_operand(program_, gradient));
    op.outputs.push_back(whole_operand(program_, program_.derive(gradient, Role::Gradient)));
    program_.tensors[op.output()].dtype = program_.tensors[matmul.input()].dtype;
    return op.output();
  }

  void per_input(const Op& forward) {
    Op pattern = backward_of(forward);
    if (is_scaled(program_.tensors[forward.input()].dtype))
      pattern.inputs[0].tensor = quantized(pattern.input(), forward);
    if (pattern.time && needed_[forward.input(0)] && needed_[forward.input(1)])
      pattern.time = *pattern.time / 2.0;
    for (const int index : {0, 1}) {
      const Operand& input = forward.inputs[index];
      if (!needed_[input.tensor]) continue;
      Op op = pattern;
      op.gradient_of = index;
      op.inputs.push_back(forward.inputs[1 - index]);
      op.outputs.push_back({new_gradient(input.tensor), input.letters});
      const bool is_weight =
          program_.tensors[input.tensor].parameter != kNone && op.kernel != KernelClass::Elementwise;
      const Phase phase = op.phase = split_weights_ && is_weight ? Phase::Weights : Phase::Backward;
      contribute(input.tensor, program_.ops[program_.add(std::move(op))].output(), phase);
    }
    // One node of autograd makes both gradients of a product, and frees neither factor before.
    const auto is_activation = [&](const Operand& input) {
      return needed_[input.tensor] && program_.tensors[input.tensor].parameter == kNone;
    };
    if (forward.kernel != KernelClass::Elementwise || !std::ranges::all_of(forward.inputs, is_activation))
      return;
    Op& hold = append_op(program_, "hold", block_, Phase::Backward, {forward.input(1)}, kNone);
    hold.backward = true;
    hold.checkpoint = forward.checkpoint;
  }

  TensorId add_scratch(const Op& forward) {
    Op& fill = add_like("fill", forward.input(), {});
    fill.fused = true;
    Tensor& scratch = program_.tensors[fill.output()];
    scratch.name = forward.name;
    scratch.role = Role::Scratch;
    scratch.boundary = false;
    scratch.size_factor *= forward.backward_scratch;
    return fill.output();
  }

  void joint(const Op& forward) {
    Op op = backward_of(forward);
    const std::size_t first_saved = op.inputs.size();
    for (int i = 0; i < std::ssize(forward.inputs); ++i) {
      const Operand& input = forward.inputs[i];
      if ((forward.saves & saves_input(i)) != 0) op.inputs.push_back(input);
      if (needed_[input.tensor]) op.outputs.push_back({new_gradient(input.tensor), input.letters});
    }
    for (int i = 0; i < std::ssize(forward.outputs); ++i) {
      if ((forward.saves & saves_output(i)) != 0) op.inputs.push_back(forward.outputs[i]);
    }
    if (op.outputs.empty()) return;
    if (forward.backward_in_place) {
      for (std::size_t i = 0; i < op.outputs.size(); ++i)
        program_.tensors[op.output(i)].aliases = op.input(first_saved + i);
    }
    const TensorId scratch = forward.backward_scratch > 0 ? add_scratch(forward) : kNone;
    const Operands gradients = op.outputs;
    program_.add(std::move(op));
    const auto* gradient = gradients.data();
    for (const Operand& input : forward.inputs) {
      if (needed_[input.tensor]) contribute(input.tensor, (gradient++)->tensor, Phase::Backward);
    }
    if (scratch != kNone) append_op(program_, "hold", block_, Phase::Backward, {scratch}, kNone);
  }

  Program program_;
  bool split_weights_;
  std::vector<bool> needed_;         // by forward tensor
  std::vector<TensorId> gradients_;  // the sum so far
  std::vector<TensorId> crossing_;   // boundary tensors that got a gradient in this block
  BlockId block_ = 0;
  OpId forward_ = kNone;  // being differentiated
};

}  // namespace

Program differentiate(Program program, bool split_weights) {
  return Differentiator(std::move(program), split_weights).run();
}

}  // namespace rankcast
