// Kernels that state their own cost, and the steps that all scans have in common.
#include <algorithm>
#include <string>

#include "model/parts/mixers.h"

namespace rankcast {
namespace {

/// Memory laid out like `x` that is allocated anew each time that its reader runs, forward or backward.
TensorId scratch_like(Builder& b, TensorId x, std::string_view name, double bytes_a_token) {
  const Shape shape = b.shape_of(x);
  Op& op = b.add("scratch", name, {x}, {"bsh->bsh", {{shape, DType::Uint8}}});
  op.fused = true;
  op.checkpoint = kNeverKept;
  Tensor& tensor = b.program.tensors[op.output()];
  tensor.role = Role::Scratch;
  tensor.size_factor = bytes_a_token / real(shape.back());
  return op.output();
}

}  // namespace

TensorId run_kernel(Builder& b, const StatedKernel& kernel, std::initializer_list<TensorId> inputs) {
  const TensorId first = *inputs.begin();
  // The backward holds all that the forward does, so its scratch may stand for both.
  const double scratch_bytes =
      std::max(kernel.scratch, b.options.mode == Mode::Train ? kernel.backward_scratch : 0);
  const TensorId scratch = scratch_bytes > 0 ? scratch_like(b, first, kernel.name, scratch_bytes) : kNone;

  const Shape shape = b.with_width(first, kernel.width).shape;
  const std::string_view result = kernel.rule.substr(kernel.rule.find('>') + 1);
  Op& op = b.add(kernel.kind, kernel.name, inputs,
                 {std::string(kernel.rule) + "," + std::string(result),
                  {{shape, b.options.precision.compute}, {shape, DType::Uint8}},
                  kernel.chunks});
  b.program.tensors[op.output(1)].size_factor = kernel.saved / real(kernel.width);
  op.saves = kernel.saves | saves_output(1);
  if (scratch != kNone) {
    op.saves |= saves_input(static_cast<int>(inputs.size()));
    op.inputs.push_back({scratch, op.inputs[0].letters});
  }

  const std::int64_t tokens = shape[0] * shape[1];
  op.regions |= kSequenceMixing;
  op.flops = {kernel.flops * real(tokens)};
  op.backward_flops = {kernel.backward_flops * real(tokens)};
  op.useful_share = kernel.useful_share;
  // Traffic is stated as passes over the result, and a backward op starts from twice its forward's bytes.
  op.bytes = {tokens * kernel.width};
  op.passes = kernel.traffic / real(kernel.width);
  op.backward_passes = std::max(kernel.backward_traffic, kernel.traffic) / real(2 * kernel.width);
  op.launches = kernel.launches;
  op.backward_launches = kernel.backward_launches;
  return op.output();
}

/// The forward is part of that kernel. The gradient is a reduction over the tokens, as a bias's is.
TensorId with_weights(Builder& b, TensorId x, std::string_view name, std::int64_t count, Split split) {
  const bool by_head = split == Split::Columns;
  const TensorId weights = b.weight(name, {count}, {by_head ? b.axes.tp : AxisList{}});
  Op& op = b.add("add", name, {x, weights}, {by_head ? "bsh,h->bsh" : "bsh,.->bsh", {b.program.type_of(x)}});
  op.in_place = op.fused = true;
  return op.output();
}

TensorId first_channels(Builder& b, TensorId x, std::int64_t width) {
  return b.add("slice", b.program.tensors[x].name, {x}, {"bs.->bs.", {b.with_width(x, width)}}).output();
}

TensorId borrowed(Builder& b, std::string_view name, const TensorType& type, const DimsMapping& dims) {
  Op& op = b.add("fill", name, {}, {type.shape.size() == 3 ? "->bsh" : "->bsh.", {type}});
  op.fused = true;
  b.program.tensors[op.output()].size_factor = 0;
  return b.place_latest(dims);
}

double element_bytes(const Builder& b) { return bytes_of(b.options.precision.compute).real(); }

TensorId to_whole_sequences(Builder& b, TensorId x) {
  return b.axes.cp.empty() ? x : b.annotate(x, {b.axes.dp, {}, b.axes.tp + b.axes.cp});
}

TensorId to_own_tokens(Builder& b, TensorId x) {
  return b.axes.cp.empty() ? x : b.annotate(x, {b.axes.dp, b.axes.cp, b.axes.tp});
}

/// Eager code transposes the channels and has a kernel for the activation.
TensorId convolve(Builder& b, TensorId x, std::int64_t channels) {
  Op& op = b.add("scale", "convolution", {x}, {"b.h->b.h", {b.program.type_of(x)}});
  op.in_place = true;
  op.launches = b.options.fused_mixers ? 1 : 3;
  op.passes = op.launches * real(channels) / real(b.shape_of(x).back());
  op.backward_passes = 2 * op.passes;
  return op.output();
}

/// The gate is a slice of the projection that the scan keeps. Eager code passes five times over what it
/// saves, and a mere copy of the gate twice.
TensorId gated_norm(Builder& b, TensorId x, std::string_view name, double saved) {
  const std::int64_t width = b.shape_of(x).back();
  const bool is_eager = saved > element_bytes(b);
  const double traffic = (3 * element_bytes(b) + (is_eager ? 5 : 2) * saved) * real(width);
  return run_kernel(b,
                    {.name = name,
                     .rule = "bsh->bsh",
                     .width = width,
                     .traffic = traffic,
                     .backward_traffic = 2 * traffic,
                     .saved = saved * real(width),
                     .scratch = is_eager ? 12 * real(width) : 0,  // three tensors in fp32
                     .launches = is_eager ? 10.0 : 1.0},
                    {x});
}

TensorId mixer_input(Builder& b, TensorId x, std::string_view name, std::int64_t features, bool bias) {
  const Linear in{name, features, Split::Columns, LoraTarget::Q};
  const TensorId y = b.linear(b.column_input(x), in);
  return bias ? b.add_bias(y, in) : y;
}

Branch mixer_output(Builder& b, TensorId x, std::string_view name, bool bias) {
  const Linear out{name, b.model.hidden, Split::Rows, LoraTarget::O};
  return {b.linear(x, out), bias ? std::optional(out) : std::nullopt};
}

}  // namespace rankcast
