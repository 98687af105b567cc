// A mixture of experts: the router, the way of the tokens to their experts and back, and the shared expert.
//
// An expert layer sees the stage's ranks as edp x ep x etp. Its tokens are [edp, ep, etp, destination, slots,
// hidden]: the first three say which rank they come from, and the fourth which expert-parallel rank serves
// them. Moving the ep axis from the source to the destination is the all-to-all.
#include <algorithm>
#include <cmath>

#include "model/paged_stash.h"
#include "model/parts/graphs.h"
#include "model/parts/mixers.h"

namespace rankcast {
namespace {

/// The busiest rank's tokens over the mean, under a learned router. The experts' loads scatter most where all
/// tokens choose the same `top_k`, and `routing_spread` is a share of that. A rank's load is the sum of its
/// experts', and the highest of n normal draws lies near Blom's quantile, (n - 3/8) / (n + 1/4).
double learned_imbalance(const Builder& b) {
  const Moe& moe = *b.model.moe;
  const double ranks = real(b.split.ep);
  const double sparsity = real(moe.experts) / real(moe.top_k);
  const double deviation = b.framework.routing_spread * std::sqrt((sparsity - 1) * ranks / real(moe.experts));
  const double quantile = (ranks - 0.375) / (ranks + 0.25);
  const double highest = 4.91 * (std::pow(quantile, 0.14) - std::pow(1 - quantile, 0.14));  // Tukey's inverse
  return std::min(1 + deviation * highest, sparsity);  // no expert gets a token twice
}

/// What one rank sends to one expert-parallel rank. Every rank is given the load of the busiest.
std::int64_t slots_of(const Builder& b, std::int64_t tokens) {
  const Moe& moe = *b.model.moe;
  const BuildOptions& options = b.options;
  const StageSplit& split = b.split;
  const auto routed = static_cast<double>(tokens * moe.top_k);
  if (const std::optional<double> capacity = options.moe_capacity_factor) {
    return std::llround(std::ceil(routed * *capacity / static_cast<double>(moe.experts))) *
           (moe.experts / split.ep);
  }
  const auto ranks = static_cast<double>(split.ep);
  return std::llround(
      std::ceil(routed * std::min(options.moe_imbalance.value_or(learned_imbalance(b)), ranks) / ranks));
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
  const bool is_scaled = b.model.moe->beside_mlp;  // by channel before, and by expert after
  TensorId logits = b.linear(is_scaled ? b.norm(x, "experts.router_norm") : x, router);
  if (is_scaled) logits = with_weights(b, logits, "experts.scales", router.features, Split::None);
  if (b.model.bias.router) logits = b.add_bias(logits, router);
  Op& op = b.add("softmax", "experts.router", {logits}, {"bs.->bs.", {{b.shape_of(logits), DType::Fp32}}});
  // Top-k, masks, counts and the balance loss.
  op.launches = op.passes = op.backward_passes = b.options.fused.router.value_or(false)
                                                     ? b.framework.fused_router_launches
                                                     : b.framework.router_launches;
  return op.output();
}

/// A plain all-to-all sorts the tokens by rank before it and by expert after it; the others only sort what
/// arrives. HybridEP always does so in a kernel of its own (token_dispatcher.py in Megatron-LM).
void price_permutation(const Builder& b, Op& op) {
  constexpr double kUnfusedLaunches =
      8;  // transposing and sorting the routing map, and picking rows and weights
  const MoeDispatcher dispatcher = b.split.moe_dispatcher;
  op.passes =
      dispatcher == MoeDispatcher::AllToAll ? b.framework.dispatch_passes : b.framework.fused_dispatch_passes;
  if (!b.options.fused.permute.value_or(true) && dispatcher != MoeDispatcher::HybridEp) {
    op.passes += b.framework.unfused_permute_passes;
    op.launches = kUnfusedLaunches;
  }
  op.backward_passes = op.passes;
}

/// HybridEP registers a buffer for the worst case, in which every rank of the group sends all its tokens to
/// this one.
void add_receive_buffer(Builder& b, const TensorType& by_rank) {
  constexpr std::string_view kName = "HybridEP buffer";
  if (b.split.moe_dispatcher != MoeDispatcher::HybridEp ||
      std::ranges::count(b.program.tensors, kName, &Tensor::name) > 0)
    return;
  const std::int64_t tokens = b.split.ep * b.split.etp * by_rank.shape[3];
  Tensor& buffer = b.add_workspace(kName, bytes_of(b.options.precision.compute, tokens * by_rank.shape[4]));
  buffer.block = kRuntimeBlock;
  buffer.outside_allocator = true;
}

TensorId dispatch(Builder& b, TensorId tokens) {
  const StageSplit& parallel = b.split;
  TensorType routed = b.program.type_of(tokens);
  routed.shape[3] = slots_of(b, routed.shape[3]);
  routed.shape.insert(routed.shape.begin() + 3, parallel.ep);
  routed.dtype = parallel.moe_dispatch_dtype.value_or(routed.dtype);
  Op& op = b.add("dispatch", "experts.dispatch", {tokens}, {"opq..->opqe..", {routed}});
  price_permutation(b, op);
  op.syncs_host = dispatch_waits_for_host(b);
  const DimsMapping served{b.axes.edp, {}, {}, b.axes.ep};
  return parallel.moe_dispatcher == MoeDispatcher::AllGather ? b.place_latest(served)
                                                             : b.annotate(op.output(), served);
}

/// One kernel takes all of a rank's experts. In fp8 and fp4 the activation and the cast of its result are the
/// epilogue of the first matmul, and their gradients that of the second (pytorch/ops/fused/grouped_mlp.py in
/// Transformer Engine).
void fuse_experts(Builder& b, std::span<Op> ops) {
  constexpr double kSavedInputOnly = 0.4;  // of the gradient's traffic
  bool is_between_matmuls = false;
  for (Op& op : ops) {
    if (op.grouped) {
      op.launches = 1;
      is_between_matmuls = !is_between_matmuls;
    } else if (is_between_matmuls && is_scaled(b.options.precision.matmul) && !b.options.lora) {
      op.fused = true;
      op.backward_passes *= kSavedInputOnly;
    }
  }
}

/// Each expert's operands are quantized by kernels of their own.
void quantize_apart(Builder& b, std::span<Op> ops) {
  for (Op& op : ops) {
    if (op.grouped && is_scaled(b.dtype_of(op.input()))) op.launches += op.launches - 1;
  }
}

/// What Megatron runs as plain PyTorch for gpt-oss's experts, the only ones with biases. Both halves of the
/// activation's input are clamped and joined again, and autograd keeps that copy too
/// (fusions/fused_bias_geglu.py). The last bias is scaled by the fp32 routing weights and added expert by
/// expert (`_apply_bias` in transformer/moe/experts.py).
void clamp_and_bias_eagerly(Builder& b, std::span<Op> ops) {
  const auto activation = std::ranges::find(ops, &op_kind("gated_activation"), &Op::kind);
  if (activation != ops.end()) {
    const TensorId clamped = b.program.derive(activation->output(), Role::Activation);
    b.program.tensors[clamped].size_factor = 2;
    activation->outputs.push_back({clamped, activation->outputs[0].letters});
    activation->saves |= saves_output(1);
    activation->passes = activation->backward_passes = activation->launches = 3.5;
  }
  Op& bias = ops.back();
  bias.fused = false;
  bias.passes = 7;            // 28 bytes an element: a product, a sum, their concatenation and a cast
  bias.backward_passes = 20;  // 40 bytes: the gradients of the bias and of the routing weights
  bias.launches = 2 + 2 * real(b.model.moe->experts / b.split.ep);
}

/// The bytes of a rank's expert matrices that are adapted as bare parameters, over those of its `tokens`.
double merged_share(const Builder& b, TensorId tokens) {
  const std::optional<Lora>& lora = b.options.lora;
  if (!lora || !merges_expert_adapters(b)) return 0;
  using enum LoraTarget;
  const int joined = is_gated(b.model.mlp) ? 2 : 1;  // gate and up are one parameter
  const int matrices = (lora->targets.contains(Gate) || lora->targets.contains(Up) ? joined : 0) +
                       (lora->targets.contains(Down) ? 1 : 0);
  const Moe& moe = *b.model.moe;
  const DType dtype =
      lora->upcast || lora->base_dtype == DType::Fp32 ? DType::Fp32 : b.options.precision.compute;
  const Bytes weights = bytes_of(dtype, matrices * moe.experts * moe.ffn_hidden * b.shape_of(tokens).back());
  return weights / bytes_of(b.dtype_of(tokens), elements_of(b.shape_of(tokens))) * real(b.axes.mesh.size) /
         real(b.split.ep * b.split.etp);
}

/// The experts' MLP, on the tokens that have arrived.
TensorId serve(Builder& b, TensorId arrived) {
  const std::size_t first = b.program.ops.size();
  const Branch served = mlp(
      b, arrived,
      {{"experts.gate", "experts.up", "experts.activation", "experts.down"}, b.model.moe->ffn_hidden, true});
  const TensorId y = served.bias ? b.add_bias(served.sum, *served.bias) : served.sum;
  const std::span<Op> ops = std::span(b.program.ops).subspan(first);
  if (b.framework.transformers_modules) return y;
  if (b.options.fused.grouped_mlp.value_or(false)) {
    fuse_experts(b, ops);
  } else {
    quantize_apart(b, ops);
    if (served.bias && b.framework.weighs_activations) clamp_and_bias_eagerly(b, ops);
  }
  return y;
}

/// Transformers scales each output by its routing weight, whose gradient needs that output, and then gathers
/// the rows into the order of their tokens (grouped_mm_experts_forward in integrations/moe.py).
TensorId weigh_outputs(Builder& b, TensorId arrived, TensorId served) {
  Op& product = b.map("scale", "experts.weighted", {b.saved(served)});
  product.backward_scratch = 1;
  product.backward_passes = 3;
  const TensorId weighted = product.output();
  // The gather saves an index for each row, so even a replay that stops early runs this far.
  const double indices = bytes_of(DType::Int64) / bytes_of(b.dtype_of(weighted), b.shape_of(weighted).back());
  const TensorId sorted = b.keep_copies(b.map("scale", "experts.weighted", {weighted}).output(), indices);
  b.hold(arrived);
  b.hold(served);
  return sorted;
}

/// PEFT multiplies such an adapter out to the size of its matrix, and holds that while the experts run. They
/// save its sum with the matrix.
TensorId serve_in_transformers(Builder& b, TensorId arrived) {
  const double share = merged_share(b, arrived);
  if (share == 0) return weigh_outputs(b, arrived, serve(b, arrived));
  const TensorId update = b.scratch_like(arrived, "experts' adapters, multiplied out",
                                         share * bytes_of(b.dtype_of(arrived)).real());
  // It is written, scaled and added: six passes over the matrices. This op's own operands are 1.5 times the
  // tokens.
  b.program.ops.back().fused = false;
  b.program.ops.back().passes = 6 * share / 1.5;
  const TensorId input = b.keep_copies(arrived, share);
  b.program.tensors[b.program.ops.back().output(1)].name = "experts' adapted weights";
  const TensorId y = weigh_outputs(b, arrived, serve(b, input));
  b.hold(update);
  return y;
}

/// A captured step has buffers of a fixed size. One layer's forward and one's backward each work on a rank's
/// whole capacity, and the filled rows wait in a stash with some room to spare
/// (transformer/moe/paged_stash.py in Megatron-LM). The tensors from `first` on are the experts'.
void add_paged_stash(Builder& b, std::size_t first) {
  constexpr std::string_view kName = "unfilled rows of the experts' buffers";
  Bytes routed;
  for (Tensor& tensor : std::span(b.program.tensors).subspan(first)) {
    if (tensor.role != Role::Activation || tensor.parameter != kNone) continue;
    routed += scaled(bytes_of(tensor.dtype, elements_of(tensor.shape)), tensor.size_factor);
    tensor.size_factor *= kStashFactor;
  }
  if (std::ranges::count(b.program.tensors, kName, &Tensor::name) > 0) return;
  b.add_workspace(kName, scaled(routed, 2 * (kRankCapacity - 1) / real(b.axes.mesh.size))).block =
      kRuntimeBlock;
}

/// The router reads `router_input`, and the experts `x`.
TensorId routed_experts(Builder& b, TensorId x, TensorId router_input) {
  const StageSplit& parallel = b.split;
  const std::int64_t ranks = b.axes.mesh.size;
  const std::int64_t count =
      b.options.micro_batch * ceil_div(b.options.span.seq_len, parallel.cp * parallel.tp);
  const TensorType by_rank{
      {ranks / (parallel.ep * parallel.etp), parallel.ep, parallel.etp, count, b.shape_of(x).back()},
      b.dtype_of(x)};
  add_receive_buffer(b, by_rank);
  const TensorId choice = capture(b, b.options.captured.router, [&] { return route(b, router_input); });
  const TensorId tokens = regroup(b, {x, choice}, {"bs.,bs.->opq..", {by_rank}});

  // DeepEP delivers tokens straight into the experts' buffer.
  const double copies = is_fused(parallel.moe_dispatcher) ? 0 : b.framework.extra_saved_routed;
  const std::size_t first_routed = b.program.tensors.size();
  const TensorId arrived = dispatch(b, tokens);
  TensorId y = b.framework.transformers_modules ? serve_in_transformers(b, arrived)
                                                : serve(b, b.keep_copies(arrived, copies));
  if (b.options.captured.step && !b.options.moe_capacity_factor) add_paged_stash(b, first_routed);
  if (parallel.moe_dispatcher != MoeDispatcher::AllGather)
    y = b.annotate(y, {b.axes.edp, b.axes.ep, b.axes.etp});
  Op& combine = b.add("combine", "experts.combine", {y},
                      {"opqe..->opq..", {{by_rank.shape, b.options.precision.compute}}});
  price_permutation(b, combine);
  return regroup(b, {combine.output()}, {"opq..->bs.", {{b.shape_of(x), b.options.precision.compute}}});
}

/// Latent experts (Nemotron 3) are narrower than the model, and so is all that is sent to them. Every
/// tensor-parallel rank has a copy of the two projections.
TensorId latent_experts(Builder& b, TensorId x) {
  const auto projection = [&](TensorId input, const Linear& linear) {
    const TensorId y = b.linear(input, linear);
    return b.model.bias.mlp ? b.add_bias(y, linear) : y;
  };
  const TensorId narrow = projection(x, {"experts.latent_down", b.model.moe->latent});
  return projection(routed_experts(b, narrow, x), {"experts.latent_up", b.model.hidden});
}

TensorId all_routed(Builder& b, TensorId x) {
  return b.model.moe->latent > 0 ? latent_experts(b, x) : routed_experts(b, x, x);
}

/// Gemma 4's experts, beside the dense MLP.
TensorId experts_beside_mlp(Builder& b, TensorId x, LayerKind kind) {
  const Branch dense = dense_mlp(b, x, kind);
  TensorId y = b.to_residual(dense.sum);
  if (dense.bias) y = b.add_bias(y, *dense.bias);
  y = b.norm(y, "mlp.own_norm");
  const TensorId routed = b.norm(all_routed(b, b.norm(x, "experts.norm")), "experts.own_norm");
  return b.map("add", "experts.sum", {routed, y}).output();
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

bool merges_expert_adapters(const Builder& b) {
  const std::optional<Lora>& lora = b.options.lora;
  return lora && b.framework.transformers_modules && b.options.fused.grouped_mlp.value_or(false) &&
         !b.options.fused.lora.value_or(false) && !lora->dropout && !lora->quantize_experts;
}

Branch expert_mlp(Builder& b, TensorId x, LayerKind kind) {
  return b.module(Module::Moe, [&] {
    const TensorId routed = b.model.moe->beside_mlp ? experts_beside_mlp(b, x, kind) : all_routed(b, x);
    if (b.model.moe->shared_ffn_hidden == 0) return Branch{routed};
    const TensorId shared = capture(b, b.options.captured.router, [&] { return shared_expert(b, x); });
    return Branch{b.map("add", "experts.sum", {routed, shared}).output()};
  });
}

}  // namespace rankcast
