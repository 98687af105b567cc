// Attention. Queries, keys and values are [batch, sequence, heads, head size].
#include <algorithm>
#include <numeric>

#include "model/parts/mixers.h"
#include "model/program.h"

namespace rankcast {
namespace {

/// A norm over the whole projection has a scale for every head, of which `heads` are the model's own.
TensorId normalise_heads(Builder& b, TensorId x, std::string_view name, std::int64_t heads) {
  if (b.model.qk_norm == QkNorm::None) return x;
  // The Trainer has Liger patch a model that is built, and that passes over Qwen3's norms of heads, though
  // not Gemma's (transformers/monkey_patch.py in Liger-Kernel). A compiler fuses them, as it does
  // activations.
  const bool is_missed =
      b.framework.transformers_modules && !b.framework.fused_activation && !b.model.fp32_norm_scale;
  if (b.model.qk_norm != QkNorm::Whole)
    return b.norm(x, name, b.model.qk_norm == QkNorm::PerHead, !is_missed);
  const TensorId scale = b.weight(name, {b.shape_of(x)[2], b.shape_of(x)[3]}, {b.axes.tp});
  b.program.tensors[scale].padding = (b.shape_of(x)[2] - heads) * b.shape_of(x)[3];
  if (b.options.fused_norm)
    return b.add("rms_norm", name, {x, scale}, {"bsh.,h.->bsh.", {b.program.type_of(x)}}).output();
  const TensorId unscaled = b.norm(b.model.fp32_norm_scale ? b.cast(x, DType::Fp32) : x, name, false);
  return b.cast(b.map("mul", name, {unscaled, scale}).output(), b.dtype_of(x));
}

/// What may differ between the layers of one model.
struct HeadSizes {
  std::int64_t kv_heads = 0;
  std::int64_t key_dim = 0;
  std::int64_t value_dim = 0;
  bool keys_are_values = false;
};

HeadSizes head_sizes(const Transformer& model, LayerKind kind) {
  const AttentionDetails& details = model.attention;
  const auto of_layer = [&](std::int64_t full, std::int64_t usual) {
    return !kind.windowed && full > 0 ? full : usual;
  };
  const std::int64_t key_dim = of_layer(details.full_head_dim, model.head_dim);
  return {of_layer(details.full_kv_heads, model.kv_heads), key_dim,
          details.value_dim > 0 ? details.value_dim : key_dim,
          !kind.windowed && details.full_keys_are_values};
}

/// With fewer key-value heads than ranks, each rank has a copy of one.
std::int64_t held_kv_heads(const Builder& b, const HeadSizes& sizes) {
  return std::max(sizes.kv_heads, b.split.tp);
}

Heads project_together(Builder& b, TensorId x, const HeadSizes& sizes) {
  const Transformer& model = b.model;
  const std::int64_t kv_heads = held_kv_heads(b, sizes);
  const std::int64_t pair = sizes.key_dim + sizes.value_dim;
  const std::int64_t gate = model.attention.gate ? model.heads * sizes.value_dim : 0;
  const TensorId all = project(b, x,
                               {.name = "attention.qkv",
                                .features = model.heads * sizes.key_dim + kv_heads * pair + gate,
                                .split = Split::Columns,
                                .padding = (kv_heads - sizes.kv_heads) * pair});
  Signature parts{"bsh->bsh.,bsh.,bsh.",
                  {headed(b, all, model.heads, sizes.key_dim), headed(b, all, kv_heads, sizes.key_dim),
                   headed(b, all, kv_heads, sizes.value_dim)}};
  if (gate > 0) {
    parts.rule += ",bsh";
    parts.outputs.push_back(b.with_width(all, gate));
  }
  const Op& split = b.add("split", "attention.qkv", {all}, parts);
  Heads heads{split.output(0), split.output(1), split.output(2), gate > 0 ? split.output(3) : kNone};
  if (b.framework.copies_keys_and_values) {
    heads.key = b.map("clone", "attention.key", {heads.key}).output();
    heads.value = b.map("clone", "attention.value", {heads.value}).output();
    return heads;
  }
  if (b.framework.copies_values && model.position == Position::Rope)
    heads.value = b.map("clone", "attention.value", {heads.value}).output();
  return heads;
}

/// The queries, and the gate where there is one.
Heads project_queries(Builder& b, TensorId x, const HeadSizes& sizes) {
  const std::int64_t heads = b.model.heads;
  const std::int64_t gate = b.model.attention.gate ? heads * sizes.value_dim : 0;
  const TensorId all =
      project(b, x, {"attention.query", heads * sizes.key_dim + gate, Split::Columns, LoraTarget::Q});
  if (gate == 0) return {as_heads(b, all, heads)};
  const Op& split = b.add("split", "attention.query", {all},
                          {"bsh->bsh.,bsh", {headed(b, all, heads, sizes.key_dim), b.with_width(all, gate)}});
  return {.query = split.output(0), .gate = split.output(1)};
}

Heads project_apart(Builder& b, TensorId x, const HeadSizes& sizes, bool shares_kv) {
  const std::int64_t kv_heads = held_kv_heads(b, sizes);
  const auto projection = [&](std::string_view name, std::int64_t size, LoraTarget target) {
    if (shares_kv) {
      return borrowed(b, name, {headed(b, x, kv_heads, size).shape, b.options.precision.compute},
                      {b.axes.dp, b.axes.cp, b.axes.tp});
    }
    const Linear linear{.name = name,
                        .features = kv_heads * size,
                        .split = Split::Columns,
                        .target = target,
                        .padding = (kv_heads - sizes.kv_heads) * size};
    return as_heads(b, project(b, x, linear), kv_heads);
  };
  Heads heads = project_queries(b, x, sizes);
  heads.key = projection("attention.key", sizes.key_dim, LoraTarget::K);
  heads.value =
      sizes.keys_are_values ? heads.key : projection("attention.value", sizes.value_dim, LoraTarget::V);
  return heads;
}

/// Ulysses (arXiv:2309.14509): inside attention, the context-parallel ranks split the heads and not the
/// sequence.
Heads split_heads_over_context(Builder& b, const Heads& heads) {
  const std::int64_t ranks = b.split.tp * b.split.cp;
  const auto exchange = [&](TensorId x) {
    return b.annotate(repeat_heads(b, x, std::lcm(b.shape_of(x)[2], ranks)),
                      {b.axes.dp, {}, b.axes.tp + b.axes.cp});
  };
  return {exchange(heads.query), exchange(heads.key), exchange(heads.value), heads.gate};
}

TensorId copy_layouts(Builder& b, TensorId x) {
  if (b.framework.attention_copies == 0) return x;
  Op& op = b.map("scale", "attention.transpose", {x});
  op.in_place = true;
  op.passes = op.backward_passes = op.launches = b.framework.attention_copies;
  return op.output();
}

/// Transformers leaves causality to scaled_dot_product_attention only where nothing else is hidden
/// (_ignore_causal_mask_sdpa in masking_utils.py).
bool hides_more_than_the_future(const Transformer& model, LayerKind kind, const AttentionSpan& span) {
  const auto cuts_rows = [&](std::int64_t length) { return length > 0 && length < span.seq_len; };
  return (kind.windowed && cuts_rows(model.sliding_window - 1)) || cuts_rows(span.document_len);
}

/// Context parallelism drops the mask.
bool needs_square_mask(const Builder& b, LayerKind kind) {
  return b.options.sdpa && b.options.span.causal && b.split.cp == 1 &&
         (b.options.pass.uneven_samples || hides_more_than_the_future(b.model, kind, b.options.span));
}

}  // namespace

std::int64_t elements_for_padding(const Transformer& model, LayerKind kind, const AttentionSpan& span,
                                  std::int64_t tp) {
  const bool attends = kind.mixer == Mixer::Attention || kind.mixer == Mixer::AttentionAndMamba2;
  if (!attends || model.compressed.q_rank > 0 || !span.causal ||
      hides_more_than_the_future(model, kind, span))
    return 0;
  const HeadSizes sizes = head_sizes(model, kind);
  const std::int64_t repeated =
      model.mla ? 0 : std::max<std::int64_t>(0, model.heads - std::max(sizes.kv_heads, tp)) / tp;
  return span.seq_len * (span.seq_len + repeated * (sizes.key_dim + sizes.value_dim));
}

TensorType headed(const Builder& b, TensorId x, std::int64_t heads, std::int64_t size) {
  return {{b.shape_of(x)[0], b.shape_of(x)[1], heads, size}, b.dtype_of(x)};
}

TensorId as_heads(Builder& b, TensorId x, std::int64_t heads) {
  return b.view(x, "bsh->bsh.", headed(b, x, heads, b.shape_of(x)[2] / heads).shape);
}

TensorId project(Builder& b, TensorId x, const Linear& linear) {
  const TensorId y = b.linear(x, linear);
  return b.model.bias.qkv && (b.model.key_bias || linear.target != LoraTarget::K) ? b.add_bias(y, linear) : y;
}

TensorId rotate(Builder& b, TensorId x) {
  if (b.model.position != Position::Rope) return x;
  Op& op = b.map("rope", b.program.tensors[x].name, {x});
  op.in_place =
      b.framework.rope_in_place || (b.framework.transformers_modules && b.options.fused.rope.value_or(false));
  op.passes = b.framework.rope_passes;
  if (const std::optional<bool> fused = b.options.fused.rope) {
    constexpr double kUnfusedPasses = 5;  // two products, a negation, a concatenation and a sum
    op.passes = *fused ? 1 : std::max(op.passes, kUnfusedPasses);
  }
  op.backward_passes = op.launches = op.passes;
  return op.output();
}

TensorId join_heads(Builder& b, TensorId x) {
  const Shape shape = b.shape_of(x);
  return b.view(x, "bsh.->bsh", {shape[0], shape[1], shape[2] * shape[3]});
}

Heads plain_heads(Builder& b, TensorId x, LayerKind kind) {
  const HeadSizes sizes = head_sizes(b.model, kind);
  const TensorId input = b.column_input(x);
  const bool is_joined =
      b.fuses_projections() || (b.model.joined_qkv && b.framework.transformers_modules && !b.options.lora);
  Heads heads = is_joined && b.model.key_bias && !kind.shares_kv && !sizes.keys_are_values
                    ? project_together(b, input, sizes)
                    : project_apart(b, input, sizes, kind.shares_kv);
  // A norm with an fp32 scale widens its result, and autocast narrows it again for attention.
  const auto prepared = [&](TensorId projected, std::string_view name, std::int64_t count) {
    return b.cast(rotate(b, normalise_heads(b, projected, name, count)), b.dtype_of(projected));
  };
  heads.query = prepared(heads.query, "attention.query_norm", b.model.heads);
  if (kind.shares_kv) return heads;
  heads.key = prepared(heads.key, "attention.key_norm", sizes.kv_heads);
  if (b.model.attention.value_norm)
    heads.value = b.norm(heads.value, "attention.value_norm", /*weighted=*/false);
  return heads;
}

Branch attention_output(Builder& b, TensorId context, TensorId gate, LayerKind kind) {
  const Transformer& model = b.model;
  if (model.attention_sinks && (kind.windowed || model.attention.full_sinks))
    context = with_weights(b, context, "attention.sinks", model.heads, Split::Columns);
  if (gate != kNone) {
    context = b.map("mul", "attention.gate", {context, b.map("sigmoid", "attention.gate", {gate}).output()})
                  .output();
  }
  return mixer_output(b, context, "attention.out", model.bias.attention_out);
}

Branch attend(Builder& b, Heads heads, LayerKind kind, Scores scores) {
  if (b.autocasts()) {
    for (TensorId* const x : {&heads.query, &heads.key, &heads.value})
      *x = b.cast(*x, b.options.precision.compute);
  }
  if (b.framework.repeats_kv || scores.has_mask) {  // use_gqa_in_sdpa in integrations/sdpa_attention.py
    heads.key = repeat_heads(b, heads.key, b.model.heads);
    heads.value = repeat_heads(b, heads.value, b.model.heads);
  }
  const bool exchanges_heads = !b.axes.cp.empty() && b.split.cp_comm == CpComm::AllToAll;
  if (exchanges_heads) heads = split_heads_over_context(b, heads);
  TensorId context = b.module(Module::Attention, [&] { return attention_core(b, heads, scores); });
  if (exchanges_heads) context = b.annotate(context, {b.axes.dp, b.axes.cp, b.axes.tp});
  return attention_output(b, join_heads(b, copy_layouts(b, context)), heads.gate, kind);
}

Branch attention(Builder& b, TensorId x, LayerKind kind) {
  if (b.model.compressed.q_rank > 0) return compressed_attention(b, x, kind);
  if (kind.mixer == Mixer::Sparse || kind.mixer == Mixer::SparseReused) return sparse_attention(b, x, kind);
  const double share = scored_share(b.model, kind, b.options.span);
  const bool has_mask = needs_square_mask(b, kind);
  return attend(
      b, b.model.mla ? latent_heads(b, narrow_to_latents(b, x)) : plain_heads(b, x, kind), kind,
      {has_mask ? 1 : share, share, has_mask, b.options.sdpa && b.model.position == Position::Relative});
}

}  // namespace rankcast
