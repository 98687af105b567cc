#include "sim/cost/kernel_of.h"

#include <algorithm>

namespace rankcast {
namespace {

/// An op with the shapes that one rank sees.
struct Call {
  const KernelChoice& choice;
  const Program& program;
  const Op& op;
  std::span<const Shape> shapes;

  [[nodiscard]] const Shape& shape(const Operand& operand) const { return shapes[operand.tensor]; }

  [[nodiscard]] DType dtype(const Operand& operand) const {
    const DType stored = program.tensors[operand.tensor].dtype;
    return stored == DType::Fp32 && choice.tf32 ? DType::Tf32 : stored;
  }

  /// A gradient that is added into its accumulator is read and written in the accumulator's type.
  [[nodiscard]] Bytes traffic(const Operand& operand) const {
    const Tensor& tensor = program.tensors[operand.tensor];
    const std::int64_t elements = elements_of(shape(operand));
    if (tensor.aliases != kNone && program.tensors[tensor.aliases].role == Role::Accumulator) {
      return bytes_of(program.tensors[tensor.aliases].dtype, elements) * 2;
    }
    return tensor.role == Role::OptimizerState ? scaled(bytes_of(tensor.dtype, elements), tensor.size_factor)
                                               : bytes_of(tensor.dtype, elements);
  }

  /// A lookup reads only the rows that it returns, not the table.
  [[nodiscard]] Bytes traffic() const {
    Bytes total;
    for (const Operand& input : op.inputs) {
      if (op.kernel != KernelClass::Scattered || program.tensors[input.tensor].parameter == kNone)
        total += traffic(input);
    }
    for (const Operand& output : op.outputs) total += traffic(output);
    return total;
  }
};

std::int64_t length_of(const Call& call, const Operand& operand, const Letters& letters, char letter) {
  const auto dim = static_cast<std::size_t>(std::ranges::find(letters, letter) - letters.begin());
  return dim < letters.size() ? call.shape(operand)[dim] : 1;
}

/// A gradient's matmul is the forward's with the summed dimension exchanged for another.
Gemm oriented(const Call& call, Gemm gemm) {
  if (call.op.gradient_of == 0) std::swap(gemm.n, gemm.k);
  if (call.op.gradient_of == 1) std::swap(gemm.m, gemm.k);
  gemm.transposed = call.op.gradient_of == 1;
  gemm.dtype = call.dtype(call.op.inputs[1]);
  gemm.traffic = call.traffic();
  return gemm;
}

Gemm contraction(const Call& call) {
  Gemm gemm{.batch = 1, .m = 1, .n = 1, .k = 1};
  for (std::size_t dim = 0; dim < call.shape(call.op.result()).size(); ++dim) {
    const char letter = call.op.result().letters[dim];
    std::int64_t& of_b = call.op.left().spans(letter) ? gemm.batch : gemm.n;
    (call.op.right().spans(letter) ? of_b : gemm.m) *= call.shape(call.op.result())[dim];
  }
  for (std::size_t dim = 0; dim < call.shape(call.op.left()).size(); ++dim) {
    if (!call.op.result().spans(call.op.left().letters[dim])) gemm.k *= call.shape(call.op.left())[dim];
  }
  gemm.batch *= call.op.groups;
  gemm.m = ceil_div(gemm.m, call.op.groups);
  return oriented(call, gemm);
}

/// As cuDNN runs it: a matmul of image patches by filters.
Gemm convolution(const Call& call) {
  const Shape& filters = call.shape(call.op.right());
  const Shape& image = call.shape(call.op.result());
  return oriented(call, {.batch = call.op.groups,
                         .m = image[0] * image[2] * image[3],
                         .n = filters[0] / call.op.groups,
                         .k = filters[1] * filters[2] * filters[3]});
}

/// A fourth operand is a square mask. FlashAttention takes none, so PyTorch falls back on its
/// memory-efficient kernel. cuDNN takes one, and then runs as fast as FlashAttention 2
/// (bench/gpu/h200-runs.jsonl).
AttentionKernel attention_kernel(const Call& call) {
  using enum AttentionKernel;
  const Op& forward = call.op.backward ? call.program.ops[call.op.forward] : call.op;
  if (forward.inputs.size() <= 3) return call.choice.attention;
  return call.choice.attention == Cudnn ? Flash2 : Flash1;
}

/// One round of it, where the keys come around a ring.
FusedAttention attention(const Call& call) {
  const Operand* const first = call.op.inputs.data() + (call.op.backward ? 1 : 0);
  const Operand& query = first[0];
  const Operand& key = first[1];
  const auto length = [&](const Operand& operand, char letter) {
    return length_of(call, operand, query.letters, letter);
  };
  return {attention_kernel(call),   call.dtype(query),
          call.op.backward,         length(query, 'b'),
          length(query, 'h'),       length(key, 'h'),
          length(query, 's'),       ceil_div(length(key, 's'), call.op.groups),
          call.shape(query).back(), call.shape(first[2]).back(),
          call.op.scored_share};
}

/// Stated costs are those of the whole op, and divide as its most finely split operand does.
double local_share(const Call& call) {
  double share = 1;
  for (const Operands* operands : {&call.op.inputs, &call.op.outputs}) {
    for (const Operand& operand : *operands) {
      const auto whole = static_cast<double>(elements_of(call.program.tensors[operand.tensor].shape));
      share = std::min(share, static_cast<double>(elements_of(call.shape(operand))) / whole);
    }
  }
  return share;
}

Streaming streaming(const Call& call, Access access) {
  const Op& op = call.op;
  const bool states_cost = op.flops > Flops{} || op.bytes > Bytes{};
  const double share = states_cost ? local_share(call) : 1;
  const DType dtype = op.is(Purpose::Update) ? DType::Bf16 : call.dtype(op.outputs[0]);
  return {access, dtype,
          op.bytes > Bytes{} ? scaled(op.bytes, share * op.passes) : scaled(call.traffic(), op.passes),
          op.flops * share, access == Access::Chunked ? op.groups : 0};
}

}  // namespace

std::optional<Kernel> kernel_of(const KernelChoice& choice, const Program& program, const Op& op,
                                std::span<const Shape> shapes) {
  if (op.fused) return std::nullopt;
  const Call call{choice, program, op, shapes};
  switch (op.kernel) {
    case KernelClass::Contraction:
      return contraction(call);
    case KernelClass::Convolution:
      return convolution(call);
    case KernelClass::Attention:
      return attention(call);
    case KernelClass::Elementwise:
    case KernelClass::Stated:
      return streaming(call, Access::Elementwise);
    case KernelClass::Rows:
      return streaming(call, op.backward ? Access::RowsBackward : Access::Rows);
    case KernelClass::Scan:
      return streaming(call, Access::Chunked);
    case KernelClass::Gathering:
      return streaming(call, op.backward ? Access::GatheredBackward : Access::Gathered);
    case KernelClass::Scattered:
      return streaming(call, Access::Scattered);
    default:
      return std::nullopt;
  }
}

}  // namespace rankcast
