// Dense and expert MLPs.
//
// An expert layer sees the stage's ranks as edp x ep x etp. Its tokens are [edp, ep, etp, destination, slots,
// hidden]: the first three say which rank they come from, and the fourth which expert-parallel rank serves
// them. Moving the ep axis from the source to the destination is the all-to-all.
#include <cmath>

#include "model/graph/signatures.h"
#include "sim/build/parts.h"
#include "sim/strategy.h"

namespace rankcast {
namespace {

struct MlpShape {
  /// Of the gate, the up projection, the activation and the down projection.
  std::array<std::string_view, 4> names;
  std::int64_t width = 0;
  bool experts = false;
};

TensorId widen(Builder& b, TensorId x, const Linear& linear) {
  const TensorId y = b.linear(x, linear);
  return b.model.bias.mlp ? b.add_bias(y, linear) : y;
}

/// `up` is none where `gate` holds both halves.
TensorId gated_activation(Builder& b, TensorId gate, TensorId up, const MlpShape& mlp) {
  const std::string_view name = mlp.names[2];
  const std::string dims = letters(b.shape_of(gate).size());
  const TensorType half{b.with_width(gate, mlp.width).shape, compute_dtype(b.job)};
  if (b.behaviour.fused_activation) {
    if (up != kNone) return b.map("gated_activation", name, {gate, up}).output();
    return b.add("gated_activation", name, {gate}, {dims + "->" + dims, {half}}).output();
  }
  if (up == kNone) {
    const Op& split = b.add("split", mlp.names[1], {gate}, {dims + "->" + dims + "," + dims, {half, half}});
    gate = split.output(0);
    up = split.output(1);
  }
  return b.map("mul", name, {b.map("silu", name, {gate}).output(), up}).output();
}

TensorId activation(Builder& b, TensorId gate, TensorId up, const MlpShape& mlp) {
  if (is_gated(b.model.mlp)) return gated_activation(b, gate, up, mlp);
  const std::string_view kind = b.model.mlp == Mlp::SquaredRelu ? "square" : name_of(b.model.mlp);
  const TensorId y = b.map(kind, mlp.names[2], {gate}).output();
  if (!mlp.experts || !b.behaviour.weighs_activations) return y;
  // Only gated activations take the routing weights into their kernel. Their gradient needs the unweighted
  // result.
  return b.keep_copies(b.map("scale", mlp.names[2], {y}).output(), 1);
}

/// The cast is part of the matmul before it.
TensorId narrowed_for_backward(Builder& b, TensorId gate_and_up) {
  const bool narrows = b.job.training.precision == DType::Fp8 && b.behaviour.fp8_activation_input;
  if (!narrows || !b.behaviour.fused_activation) return gate_and_up;
  const TensorId narrowed = b.cast(gate_and_up, DType::Fp8);
  b.program.ops.back().fused = true;
  return narrowed;
}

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
  const TensorId inner = shape.experts ? b.module(Module::MoeAct, activate) : activate();
  const Linear down{shape.names[3], b.model.hidden, Split::Rows, LoraTarget::Down, shape.experts};
  return {b.linear(inner, down), b.model.bias.mlp ? std::optional(down) : std::nullopt};
}

/// What one rank sends to one expert-parallel rank. Every rank is given the load of the busiest.
std::int64_t slots_of(const Job& job, std::int64_t tokens) {
  const Moe& moe = *job.model->moe;
  const auto routed = static_cast<double>(tokens * moe.top_k);
  if (const std::optional<double> capacity = job.training.moe_capacity_factor) {
    return std::llround(std::ceil(routed * *capacity / static_cast<double>(moe.experts))) *
           (moe.experts / job.parallel.ep);
  }
  const auto ranks = static_cast<double>(job.parallel.ep);
  return std::llround(std::ceil(routed * std::min(job.training.moe_imbalance, ranks) / ranks));
}

TensorId regroup(Builder& b, std::initializer_list<TensorId> inputs, const Signature& signature) {
  Op& op = b.add("regroup", "experts.tokens", inputs, signature);
  op.placement['b'] = b.axes.dp;
  op.placement['s'] = b.axes.cp + b.axes.tp;
  op.placement['o'] = b.axes.edp;
  op.placement['p'] = b.axes.ep;
  op.placement['q'] = b.axes.etp;
  op.placed = op.regroups = true;
  return op.output();
}

TensorId route(Builder& b, TensorId x) {
  const Linear router{.name = "experts.router", .features = b.model.moe->experts, .quantizable = false};
  TensorId logits = b.linear(x, router);
  if (b.model.bias.router) logits = b.add_bias(logits, router);
  Op& op = b.add("softmax", "experts.router", {logits}, {"bs.->bs.", {{b.shape_of(logits), DType::Fp32}}});
  // Top-k, masks, counts and the balance loss.
  op.launches = op.passes = op.backward_passes = b.behaviour.router_launches;
  return op.output();
}

TensorId dispatch(Builder& b, TensorId tokens) {
  const Parallel& parallel = b.job.parallel;
  TensorType routed = b.program.type_of(tokens);
  routed.shape[3] = slots_of(b.job, routed.shape[3]);
  routed.shape.insert(routed.shape.begin() + 3, parallel.ep);
  routed.dtype = parallel.moe_dispatch_dtype.value_or(routed.dtype);
  Op& op = b.add("dispatch", "experts.dispatch", {tokens}, {"opq..->opqe..", {routed}});
  op.passes = op.backward_passes = b.behaviour.dispatch_passes;
  // Without a capacity the host must read the counts before it can size the buffers.
  op.syncs_host = !b.job.training.moe_capacity_factor;
  const DimsMapping served{b.axes.edp, {}, {}, b.axes.ep};
  return parallel.moe_dispatcher == MoeDispatcher::AllGather ? b.place_latest(served)
                                                             : b.annotate(op.output(), served);
}

TensorId routed_experts(Builder& b, TensorId x) {
  const Parallel& parallel = b.job.parallel;
  const std::int64_t seats = b.axes.mesh.size;
  const std::int64_t count =
      b.job.training.micro_batch * ceil_div(b.job.training.seq_len, parallel.cp * parallel.tp);
  const TensorType by_rank{
      {seats / (parallel.ep * parallel.etp), parallel.ep, parallel.etp, count, b.model.hidden},
      b.dtype_of(x)};
  const TensorId tokens = regroup(b, {x, route(b, x)}, {"bs.,bs.->opq..", {by_rank}});

  // DeepEP delivers tokens straight into the experts' buffer.
  const double copies = parallel.moe_dispatcher == MoeDispatcher::DeepEp ? 0 : b.behaviour.extra_saved_routed;
  const Branch served = mlp(
      b, b.keep_copies(dispatch(b, tokens), copies),
      {{"experts.gate", "experts.up", "experts.activation", "experts.down"}, b.model.moe->ffn_hidden, true});
  TensorId y = served.bias ? b.add_bias(served.sum, *served.bias) : served.sum;
  if (parallel.moe_dispatcher != MoeDispatcher::AllGather)
    y = b.annotate(y, {b.axes.edp, b.axes.ep, b.axes.etp});
  Op& combine =
      b.add("combine", "experts.combine", {y}, {"opqe..->opq..", {{by_rank.shape, compute_dtype(b.job)}}});
  combine.passes = combine.backward_passes = b.behaviour.dispatch_passes;
  return regroup(b, {combine.output()}, {"opq..->bs.", {{b.shape_of(x), compute_dtype(b.job)}}});
}

TensorId shared_expert(Builder& b, TensorId x) {
  const Moe& moe = *b.model.moe;
  const Branch branch =
      mlp(b, x, {{"shared.gate", "shared.up", "shared.activation", "shared.down"}, moe.shared_ffn_hidden});
  TensorId y = b.to_residual(branch.sum);
  if (branch.bias) y = b.add_bias(y, *branch.bias);
  if (!moe.shared_gate) return y;
  return b
      .map("mul", "shared.scale",
           {y, b.linear(x, {.name = "shared.scale", .features = 1, .quantizable = false})})
      .output();
}

}  // namespace

Branch dense_mlp(Builder& b, TensorId x) {
  return b.module(Module::Mlp, [&] {
    return mlp(b, x, {{"mlp.gate", "mlp.up", "mlp.activation", "mlp.down"}, b.model.ffn_hidden});
  });
}

Branch expert_mlp(Builder& b, TensorId x) {
  return b.module(Module::Moe, [&] {
    const TensorId routed = routed_experts(b, x);
    if (b.model.moe->shared_ffn_hidden == 0) return Branch{routed};
    return Branch{b.map("add", "experts.sum", {routed, shared_expert(b, x)}).output()};
  });
}

}  // namespace rankcast
