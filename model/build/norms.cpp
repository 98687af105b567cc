// LayerNorm and RMSNorm, as one kernel or op by op. A count of passes is the tensors that PyTorch's kernels
// read and write, over the op's own operands: two in the forward, and three in the backward.
#include "graph/signatures.h"
#include "model/build/builder.h"

namespace rankcast {

Op& Builder::normalise(std::string_view name, std::initializer_list<TensorId> inputs) {
  const TensorId x = *inputs.begin();
  const bool centres = model.norm == Norm::LayerNorm;
  const std::string rows = letters(shape_of(x).size() - 1) + ".";
  std::string rule = rows;
  for (std::size_t i = 1; i < inputs.size(); ++i) rule += ",.";
  const TensorType statistics{with_width(x, centres ? 2 : 1).shape, DType::Fp32};
  Op& op = add(centres ? "layer_norm" : "rms_norm", name, inputs,
               {rule + "->" + rows + "," + rows, {program.type_of(x), statistics}});
  note_statistics(op.output(1));
  return op;
}

/// Square, mean, rsqrt and product on an fp32 copy, then the cast back and the scale. Autograd keeps the fp32
/// copy and the unscaled result.
TensorId Builder::eager_rms_norm(TensorId x, std::string_view name, TensorId scale) {
  const TensorId wide = cast(x, DType::Fp32);
  if (wide != x) program.tensors[wide].name = name;
  Op& op = normalise(name, {wide});
  op.passes = (2 + 1 + 2) / 2.0;               // the square, the mean, the product
  op.backward_passes = (6 + 2 + 7 + 3) / 3.0;  // the product, the mean, the square, the sum of both ways
  op.backward_scratch = 3;                     // the square's gradient is three kernels
  op.launches = 6;
  if (model.fp32_norm_scale && scale != kNone)
    return cast(map("mul", name, {op.output(), scale}).output(), dtype_of(x));
  const TensorId normalised = cast(op.output(), dtype_of(x));
  return scale == kNone ? normalised : map("mul", name, {normalised, scale}).output();
}

/// (x - mean) / sqrt(var), then the scale and the shift. Autograd keeps the input, the difference and the
/// quotient.
TensorId Builder::eager_layer_norm(TensorId x, std::string_view name, TensorId scale, TensorId shift) {
  Op& op = normalise(name, {map("scale", name, {saved(x)}).output()});
  op.passes = (1 + 1 + 2) / 2.0;  // the mean, the variance, the quotient
  op.backward_passes =
      (12 + 4 + 3 + 6) / 3.0;  // the quotient, the variance, the mean, the sums of the three ways
  op.launches = 6;
  const TensorId scaled = map("mul", name, {op.output(), scale}).output();
  return shift == kNone ? scaled : map("add", name, {scaled, shift}).output();
}

TensorId Builder::norm(TensorId x, std::string_view name, bool weighted, bool may_fuse) {
  const auto row = [&] { return trained_copy(weight(name, {shape_of(x).back()}), SavedModule::Norms); };
  const TensorId scale = weighted ? row() : kNone;
  if (model.norm == Norm::RmsNorm && !(options.fused_norm && may_fuse)) return eager_rms_norm(x, name, scale);
  if (!weighted) return normalise(name, {x}).output();
  const TensorId shift = model.bias.norm ? row() : kNone;
  if (model.norm == Norm::LayerNorm && options.handwritten) return eager_layer_norm(x, name, scale, shift);
  if (model.norm == Norm::LayerNorm && autocasts()) x = cast(x, DType::Fp32);
  return (shift == kNone ? normalise(name, {x, scale}) : normalise(name, {x, scale, shift})).output();
}

}  // namespace rankcast
