// Puts a model's parts together: the embedding, one block for each kind of layer, and the head.
#include "model/program.h"

#include <algorithm>
#include <cmath>

#include "model/parts/objectives.h"
#include "model/parts/towers.h"

namespace rankcast {
namespace {

/// The buffers of tensor parallelism, which every stage holds.
void add_buffers(Builder& b) {
  const StageSplit& split = b.split;
  if (split.tp == 1) return;
  const std::int64_t elements = b.options.micro_batch * b.options.span.seq_len / split.cp * b.model.hidden;
  const Bytes hidden = bytes_of(b.options.precision.compute, elements);
  if (split.sequence_parallel) b.add_workspace("gather buffers", scaled(hidden, b.framework.gather_buffers));
  if (!split.overlaps_tp) return;
  const Bytes gathered = bytes_of(b.options.precision.matmul, elements);
  b.add_workspace("overlap buffers", scaled(gathered, b.framework.overlap_gather_buffers) +
                                         scaled(hidden, b.framework.overlap_scatter_buffers))
      .outside_allocator = true;
}

/// Opens a block that reads the hidden state `x`.
BlockId open_after(Builder& b, TensorId x, std::string name) {
  Tensor& tensor = b.program.tensors[x];
  tensor.boundary = true;
  tensor.name = "hidden";
  const BlockId block = b.open_block(std::move(name));
  b.program.blocks[block].inputs = {x};
  return block;
}

/// Builds each kind of layer where it first occurs, and moves `x` and any `memory` on past it. Returns the
/// block of every layer.
std::vector<BlockId> add_layers(Builder& b, TensorId& x, TensorId& memory) {
  const auto add = [&](LayerKind kind, std::string_view prefix) {
    b.program.tensors[x].frozen = b.freezes && !b.options.input_gradient;
    const BlockId block =
        open_after(b, x, std::string(prefix) + (b.freezes ? "frozen " : "") + layer_name(kind));
    b.program.blocks[block].is_layer = true;
    x = layer_with_memory(b, x, kind, memory);
    return block;
  };
  const int first_trained = b.model.layers - b.options.trained_layers.value_or(b.model.layers);
  std::vector<std::pair<LayerKind, BlockId>> built;
  std::vector<BlockId> layers;
  layers.reserve(b.model.layers);
  for (int index = 0; index < b.model.layers; ++index) {
    b.freezes = index < first_trained;
    if (index == first_trained) built.clear();
    const LayerKind kind = layer_kind(b.model, index);
    auto known = std::ranges::find(built, kind, &std::pair<LayerKind, BlockId>::first);
    if (known == built.end()) {
      known = built.insert(known, {kind, add(kind, "")});
      const BlockId twin = b.options.twin_layers ? add(kind, "recomputed ") : kNone;
      b.program.blocks[known->second].recomputed = twin;
    }
    layers.push_back(known->second);
  }
  return layers;
}

/// Autocast caches the 16-bit copy of each trained fp32 matrix until the whole forward is over, even where a
/// checkpoint has dropped it (cached_cast in PyTorch's aten/src/ATen/autocast_mode.cpp).
TensorId cached_casts(Builder& b, std::span<const BlockId> layers) {
  if (!b.options.caches_casts || is_scaled(b.options.precision.matmul))
    return kNone;  // fp8 makes its own copies
  const bool casts_experts = !b.options.fused.grouped_mlp.value_or(false);
  std::int64_t elements = 0;
  for (const Tensor& weight : b.program.tensors) {
    const bool is_cast = weight.shape.size() == 2 || (weight.shape.size() > 2 && casts_experts);
    if (weight.role == Role::Parameter && !weight.frozen && weight.dtype == DType::Fp32 && is_cast)
      elements += elements_of(weight.shape) * std::ranges::count(layers, weight.block);
  }
  if (elements == 0 || b.options.precision.compute == DType::Fp32 ||
      b.options.precision.compute == DType::Tf32)
    return kNone;
  const TensorType copies{{elements / b.split.tp}, b.options.precision.compute};
  b.add("fill", "autocast's copies of the weights", {}, {"->.", {copies}}).fused = true;
  return b.place_latest({});
}

/// Every length that a side of a layer's weight can have, but for the experts' own.
double sum_of_widths(const Transformer& model) {
  const Mla mla = model.mla.value_or(Mla{});
  const Mamba& mamba = model.mamba;
  const DeltaNet& net = model.delta_net;
  const auto& pooled = model.compressed;
  const std::int64_t streams = model.hyper_connections.streams;
  const std::int64_t head =
      model.head_dim + mla.v_dim + model.attention.value_dim + model.attention.full_head_dim;
  return real(streams * (model.hidden + streams) + model.embedding_dim + model.layer_inputs.width) +
         real(model.ffn_hidden + model.shared_kv.ffn_hidden) +
         real(model.moe ? model.moe->shared_ffn_hidden + model.moe->latent : 0) +
         real(model.heads * head + mla.q_rank + mla.kv_rank + model.indexer.heads * model.indexer.head_dim) +
         real(pooled.q_rank + pooled.out_groups * pooled.out_rank + pooled.sparse_ratio +
              pooled.pooled_ratio) +
         real(mamba.width + mamba.groups * mamba.state + mamba.step_rank + mamba.conv +
              model.short_conv.conv) +
         real(net.value_heads * (net.key_dim + net.value_dim) + net.conv);
}

ParameterCount parameters_of(const Transformer& model) { return count_parameters(build_program(model, {})); }

}  // namespace

Program build_program(const Transformer& model, const BuildOptions& options) {
  const BuildOptions of_language = language_options(options);
  Builder b(model, of_language);
  add_buffers(b);
  add_resting(b);
  const Pattern first{.block = b.open_block("embedding")};
  b.freezes = options.trained_layers && options.frozen.contains(ModelPart::Embedding);
  const Embedded embedded = embedding(b);
  // A device map's hook copies the logits to the first GPU, where Accelerate widens them.
  if (options.returns_logits)
    b.add_workspace("returned logits",
                    Bytes{(2 + 4) * options.micro_batch * options.span.seq_len * model.vocab});
  auto [x, memory, stacks] = add_towers(b, options, embedded);
  const std::vector<BlockId> layers = add_layers(b, x, memory);
  Pattern pattern = fold_layers(layers);
  pattern.body.push_back({.block = open_after(b, x, "head")});
  b.freezes = options.frozen.contains(ModelPart::Head);
  const TensorId casts = cached_casts(b, layers);
  b.program.loss = head(b, drop_memory(b, x, memory), embedded.table);
  if (casts != kNone) b.hold(casts);
  if (stacks.empty()) {
    pattern.body.insert(pattern.body.begin(), first);
  } else {
    stacks.insert(stacks.begin(), {"embedding", {.body = {first}}});
  }
  stacks.push_back({"decoder", std::move(pattern)});
  b.program.stacks = std::move(stacks);
  freeze_language(b);
  return std::move(b.program);
}

std::int64_t parameter_count(const Transformer& model) { return std::llround(parameters_of(model).stored); }

std::int64_t active_parameter_count(const Transformer& model) {
  return std::llround(parameters_of(model).active);
}

bool is_countable(const Transformer& model) {
  // A layer has a few matrices for each pair of its widths. Real models lie so far below the limit that this
  // bound spares them the graph.
  const double width = sum_of_widths(model);
  const double experts = model.moe ? real(model.moe->experts * model.moe->ffn_hidden) : 0;
  const double rows = real(model.vocab + model.max_positions + model.token_types + model.class_labels);
  const double layer = width + experts + real(model.layer_inputs.vocab);
  return 8 * width * (rows + (model.layers + model.mtp_layers) * layer) <= real(kMostParameters) ||
         parameters_of(model).stored <= real(kMostParameters);
}

FlopCount forward_flops(const Transformer& model, const AttentionSpan& span) {
  const FlopCount sequence = count_flops(build_program(model, {.span = span}));
  return {sequence.matmuls / real(span.seq_len), sequence.attention / real(span.seq_len)};
}

}  // namespace rankcast
