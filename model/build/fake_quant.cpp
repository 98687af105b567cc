// Quantization-aware training. torchao rounds a linear layer's operands with a chain of eager kernels in
// fp32, and autograd keeps several of their results (quantization/qat/fake_quantizer.py and prototype/qat/).
#include <array>

#include "graph/signatures.h"
#include "model/build/builder.h"

namespace rankcast {
namespace {

/// In bytes for each element of a 16-bit operand, as counted from torchao 0.19's tensors by
/// tests/oracle/fake_quant.py.
struct QuantizerCost {
  double result;  // that the matmul reads
  double saved;   // beside it, where the operand gets a gradient
  double peak;    // of the forward, these two included
  double traffic;
  double backward_peak;  // above what the forward left
  double backward_traffic;
  double launches;
};

/// In the order of `Quantizer`. fp4 stays packed for the matmul, and the backward unpacks it.
constexpr auto kQuantizerCosts = std::to_array<QuantizerCost>({
    {2, 4, 14, 56, 10, 62, 26},
    {2, 4.4, 14.4, 59, 10, 62, 25},
    {2, 16.1, 24.2, 77, 12, 169, 16},
    {2, 14, 21, 52, 12, 139, 11},
    {0.56, 0, 30.3, 187, 30, 124, 42},
});

const QuantizerCost& cost_of(Quantizer quantizer) {
  return kQuantizerCosts[static_cast<std::size_t>(quantizer)];
}

/// The kernel that stands for the whole chain, whose temporaries live while it runs.
TensorId rounded(Builder& b, TensorId x, std::string_view kind, const QuantizerCost& cost, double kept,
                 double calls) {
  const double width = bytes_of(b.dtype_of(x)).real();
  const TensorId temporaries = b.scratch_like(x, "fake quantization", cost.peak - cost.result - cost.saved);
  Op& op = b.map(kind, "fake-quantized", {x});
  op.passes = calls * cost.traffic / (2 * width);
  op.backward_passes = cost.backward_traffic / (2 * width);
  op.backward_scratch = cost.backward_peak / width;
  op.launches = calls * cost.launches;
  const TensorId result = op.output();
  b.program.tensors[result].size_factor = calls * kept / width;
  b.hold(temporaries);
  return result;
}

}  // namespace

TensorId Builder::scratch_like(TensorId x, std::string_view name, double bytes_an_element) {
  const std::string dims = letters(shape_of(x).size());
  Op& op = add("scratch", name, {x}, {dims + "->" + dims, {{shape_of(x), DType::Uint8}}});
  op.fused = true;
  Tensor& tensor = program.tensors[op.output()];
  tensor.role = Role::Scratch;
  tensor.size_factor = bytes_an_element;
  return op.output();
}

TensorId Builder::fake_quantized_input(TensorId x) {
  if (!options.fake_quant.inputs) return x;
  const QuantizerCost& cost = cost_of(*options.fake_quant.inputs);
  return rounded(*this, keep_copies(x, cost.saved / bytes_of(dtype_of(x)).real()), "scale", cost, cost.result,
                 1);
}

/// The result is a working copy of the parameter, so that its gradient goes the parameter's way.
TensorId Builder::fake_quantized_weight(TensorId weight, int calls) {
  const QuantizerCost& cost = cost_of(*options.fake_quant.weights);
  const TensorId parameter = program.tensors[weight].parameter;
  const double kept = cost.result + (program.tensors[parameter].frozen ? 0 : cost.saved);
  const TensorId result = rounded(*this, weight, "cast", cost, kept, calls);
  program.tensors[result].parameter = parameter;
  return result;
}

/// A weight's gradient goes straight to its accumulator, so the chain's backward is charged to the product.
TensorId Builder::unrounding(TensorId product, TensorId weight, int calls) {
  const QuantizerCost& cost = cost_of(*options.fake_quant.weights);
  const bool unpacks = cost.saved == 0;
  if (program.tensors[program.tensors[weight].parameter].frozen && !unpacks) return product;
  // The weight's elements for each byte of a rank's product.
  const double share = real(elements_of(shape_of(weight)) * split.dp * split.cp) /
                       bytes_of(dtype_of(product), elements_of(shape_of(product))).real();
  Op& op = map("scale", "fake-quantized", {product});
  op.in_place = op.fused = true;
  op.backward_passes = calls * share * cost.backward_traffic / 2;
  op.backward_scratch = share * cost.backward_peak;
  return op.output();
}

}  // namespace rankcast
