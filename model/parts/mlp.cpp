// The MLP, plain or gated: of a dense layer, of a shared expert, or of all routed experts at once.
#include "graph/signatures.h"
#include "model/parts/parts.h"

namespace rankcast {
namespace {

TensorId widen(Builder& b, TensorId x, const Linear& linear) {
  const TensorId y = b.linear(x, linear);
  return b.model.bias.mlp ? b.add_bias(y, linear) : y;
}

bool fuses_activation(const Builder& b) {
  return b.options.fused.activation.value_or(b.framework.fused_activation);
}

bool writes_gelu_by_hand(const Builder& b) {
  return b.model.handwritten_gelu && (b.framework.transformers_modules || b.options.handwritten);
}

/// 0.5 x (1 + tanh(c (x + 0.044715 x^3))), as NewGELUActivation in Transformers. Autograd keeps three tensors
/// more than for one kernel, and under autocast the cube turns the rest into fp32.
TensorId handwritten_gelu(Builder& b, TensorId x, std::string_view name) {
  const auto apply = [&](std::string_view kind, TensorId input) {
    return b.map(kind, name, {input}).output();
  };
  const TensorId half = apply("scale", x);
  const TensorId cube = apply("pow", b.autocasts() ? b.cast(x, DType::Fp32) : x);
  const TensorId sum = b.map("add", name, {x, apply("scale", cube)}).output();
  return b.map("mul", name, {half, apply("scale", apply("tanh", apply("scale", sum)))}).output();
}

/// (up + 1) gate sigmoid(1.702 gate) of both halves clamped, as in gpt-oss's experts, the only ones with
/// biases.
TensorId clamped_swiglu(Builder& b, TensorId gate, TensorId up, std::string_view name) {
  const auto apply = [&](std::string_view kind, TensorId input) {
    return b.map(kind, name, {input}).output();
  };
  const TensorId clamped = apply("clamp", gate);
  const TensorId gated = b.map("mul", name, {clamped, apply("sigmoid", apply("scale", clamped))}).output();
  return b.map("mul", name, {apply("scale", apply("clamp", up)), gated}).output();
}

/// `up` is none where `gate` holds both halves.
TensorId gated_activation(Builder& b, TensorId gate, TensorId up, const MlpShape& mlp) {
  const std::string_view name = mlp.names[2];
  const std::string dims = letters(b.shape_of(gate).size());
  const TensorType half{b.with_width(gate, mlp.width).shape, b.options.precision.compute};
  if (fuses_activation(b)) {
    if (up == kNone) return b.add("gated_activation", name, {gate}, {dims + "->" + dims, {half}}).output();
    Op& op = b.map("gated_activation", name, {gate, up});
    op.backward_in_place =
        b.framework.transformers_modules;  // Liger's swiglu_backward overwrites both inputs
    return op.output();
  }
  if (up == kNone) {
    const Op& split = b.add("split", mlp.names[1], {gate}, {dims + "->" + dims + "," + dims, {half, half}});
    gate = split.output(0);
    up = split.output(1);
  }
  if (mlp.experts && b.model.bias.mlp && b.framework.transformers_modules)
    return clamped_swiglu(b, gate, up, name);
  const bool is_handwritten = b.model.mlp == Mlp::Geglu && writes_gelu_by_hand(b);
  const TensorId active =
      is_handwritten ? handwritten_gelu(b, gate, name) : b.map("silu", name, {gate}).output();
  return b.map("mul", name, {active, up}).output();
}

TensorId activation(Builder& b, TensorId gate, TensorId up, const MlpShape& mlp) {
  if (is_gated(b.model.mlp)) return gated_activation(b, gate, up, mlp);
  if (b.model.mlp == Mlp::Gelu && writes_gelu_by_hand(b) && !fuses_activation(b))
    return handwritten_gelu(b, gate, mlp.names[2]);
  if (b.model.mlp == Mlp::QuickGelu) {  // x * sigmoid(1.702 x), as three kernels
    const TensorId scaled = b.map("scale", mlp.names[2], {gate}).output();
    return b.map("mul", mlp.names[2], {gate, b.map("sigmoid", mlp.names[2], {scaled}).output()}).output();
  }
  const std::string_view kind = b.model.mlp == Mlp::SquaredRelu ? "square" : name_of(b.model.mlp);
  const TensorId y = b.map(kind, mlp.names[2], {gate}).output();
  if (!mlp.experts || !b.framework.weighs_activations) return y;
  // Only gated activations take the routing weights into their kernel. Their gradient needs the unweighted
  // result.
  return b.keep_copies(b.map("scale", mlp.names[2], {y}).output(), 1);
}

/// The cast is part of the matmul before it.
TensorId narrowed_for_backward(Builder& b, TensorId gate_and_up) {
  const bool narrows = b.options.precision.matmul == DType::Fp8 && b.framework.fp8_activation_input;
  if (!narrows || !fuses_activation(b)) return gate_and_up;
  const TensorId narrowed = b.cast(gate_and_up, DType::Fp8);
  b.program.ops.back().fused = true;
  return narrowed;
}

/// As DeepSpeed's TiledMLP: only the input is kept, and the backward runs each tile of the tokens again. So
/// of every tensor inside, one tile exists at a time.
Branch tiled_mlp(Builder& b, TensorId x, const MlpShape& shape) {
  const std::size_t first = b.program.ops.size();
  Branch branch = mlp(b, b.map("slice", "mlp.tile", {x}).output(), shape);
  for (Op& op : std::span(b.program.ops).subspan(first)) {
    op.launches *= b.options.mlp_chunks;
    if (op.checkpoint.group == 0) op.checkpoint = {own_checkpoint_group(first), true, true};
    for (const Operand& output : op.outputs) {
      Tensor& tensor = b.program.tensors[output.tensor];
      if (tensor.parameter == kNone) tensor.size_factor /= b.options.mlp_chunks;
    }
  }
  branch.sum = b.map("clone", shape.names[3], {branch.sum}).output();
  return branch;
}

}  // namespace

Branch mlp(Builder& b, TensorId input, const MlpShape& shape) {
  const TensorId x = shape.experts ? input : b.column_input(input);
  const bool gated = is_gated(b.model.mlp);
  Linear up{shape.names[1], shape.width, Split::Columns, LoraTarget::Up, shape.experts};
  TensorId first = kNone;
  TensorId second = kNone;
  if (gated && !b.fuses_projections()) {
    first = widen(b, x, {shape.names[0], shape.width, Split::Columns, LoraTarget::Gate, shape.experts});
    second = widen(b, x, up);
  } else {
    up.features *= gated ? 2 : 1;
    first = widen(b, x, up);
    if (gated) first = narrowed_for_backward(b, first);
  }
  const auto activate = [&] { return activation(b, first, second, shape); };
  TensorId inner = shape.experts ? b.module(Module::MoeAct, activate) : activate();
  if (b.model.mlp_dropout) inner = b.dropout(inner, shape.names[2], false);
  const Linear down{shape.names[3], b.shape_of(input).back(), Split::Rows, LoraTarget::Down, shape.experts};
  return {b.linear(inner, down), b.model.bias.mlp ? std::optional(down) : std::nullopt};
}

Branch dense_mlp(Builder& b, TensorId x, LayerKind kind) {
  const std::int64_t own = kind.shares_kv ? b.model.shared_kv.ffn_hidden : 0;
  const MlpShape shape{{"mlp.gate", "mlp.up", "mlp.activation", "mlp.down"},
                       own > 0 ? own : b.model.ffn_hidden};
  return b.module(Module::Mlp, [&] {
    const Branch branch = (b.options.mlp_chunks > 1 ? tiled_mlp : mlp)(b, x, shape);
    if (b.framework.transformers_modules) b.hold(x);  // in a variable of the layer
    return branch;
  });
}

}  // namespace rankcast
