// Attention. Queries, keys and values are [batch, sequence, heads, head size].
#include <algorithm>
#include <numeric>

#include "model/parts/mixers.h"

namespace rankcast {
namespace {

TensorId repeat_heads(Builder& b, TensorId x, std::int64_t heads) {
  if (b.shape_of(x)[2] >= heads) return x;
  Op& op = b.add("repeat_heads", b.program.tensors[x].name, {x},
                 {"bsh.->bsh.", {headed(b, x, heads, b.shape_of(x)[3])}});
  op.in_place = !b.framework.copies_repeated_heads;
  return op.output();
}

/// A norm over the whole projection has a scale for every head, of which `heads` are the model's own.
TensorId normalise_heads(Builder& b, TensorId x, std::string_view name, std::int64_t heads) {
  if (b.model.qk_norm == QkNorm::None) return x;
  if (b.model.qk_norm != QkNorm::Whole) return b.norm(x, name, b.model.qk_norm == QkNorm::PerHead);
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

/// Transformers leaves causality to scaled_dot_product_attention only where nothing else is hidden
/// (_ignore_causal_mask_sdpa in masking_utils.py). Context parallelism drops the mask.
bool needs_square_mask(const Builder& b, LayerKind kind) {
  const AttentionSpan& span = b.options.span;
  const auto cuts_rows = [&](std::int64_t length) { return length > 0 && length < span.seq_len; };
  const bool reaches_window = kind.windowed && cuts_rows(b.model.sliding_window - 1);
  return b.options.sdpa && span.causal && b.split.cp == 1 &&
         (b.options.pass.uneven_samples || reaches_window || cuts_rows(span.document_len));
}

/// The model makes one mask of booleans. PyTorch turns it into numbers for each call, and saves those.
TensorId square_mask(Builder& b, TensorId query) {
  constexpr std::string_view kShared = "attention mask";
  const Shape shape{b.shape_of(query)[0], b.options.span.seq_len, b.options.span.seq_len};
  if (std::ranges::count(b.program.tensors, kShared, &Tensor::name) == 0) {
    const std::int64_t rows = b.options.pass.uneven_samples ? b.options.micro_batch : 1;
    b.add_workspace(kShared, Bytes{rows * shape[1] * shape[2]}).block = kRuntimeBlock;
  }
  b.add("fill", "attention.mask", {}, {"->b..", {{shape, b.dtype_of(query)}}}).passes = 1.5;
  return b.place_latest({b.axes.dp});
}

TensorId fused_core(Builder& b, Heads heads, Scores scores) {
  const TensorType result = b.with_width(heads.query, b.shape_of(heads.value)[3]);
  if (b.options.fp8_modules.contains(Fp8Module::Attention) && is_scaled(b.options.precision.matmul)) {
    for (TensorId* const x : {&heads.query, &heads.key, &heads.value}) *x = b.cast(*x, DType::Fp8);
  }
  const TensorType row_sums{{result.shape[0], result.shape[1], result.shape[2]}, DType::Fp32};
  const TensorId mask = scores.has_mask ? square_mask(b, heads.query) : kNone;
  Op& op = scores.has_mask ? b.add("attention", "attention.core", {heads.query, heads.key, heads.value, mask},
                                   {"bsh.,b.h.,b.h.,b..->bsh.,bsh", {result, row_sums}})
                           : b.add("attention", "attention.core", {heads.query, heads.key, heads.value},
                                   {"bsh.,b.h.,b.h.->bsh.,bsh", {result, row_sums}, 1, scores.computed});
  // FlashAttention sums the queries' gradient in fp32, and makes those of shared keys and values for every
  // head first (mha_bwd in csrc/flash_attn/flash_api.cpp).
  const bool shares_heads = b.shape_of(heads.key)[2] < result.shape[2];
  if (b.framework.transformers_modules)
    op.backward_scratch = 4 / bytes_of(result.dtype).real() + (shares_heads ? 2 : 0);
  if (scores.useful < scores.computed) op.useful_share = scores.useful / scores.computed;
  b.note_statistics(op.output(1));
  return op.output();
}

/// FlashAttention-2 has one head size, so narrow values are padded with zeros and its output is trimmed.
TensorId padded_core(Builder& b, Heads heads, Scores scores) {
  const auto resized = [&](TensorId x, std::string_view name, std::int64_t size) {
    return b.add("concat", name, {x}, {"bsh.->bsh.", {b.with_width(x, size)}}).output();
  };
  const std::int64_t key_dim = b.shape_of(heads.key)[3];
  const std::int64_t value_dim = b.shape_of(heads.value)[3];
  if (!b.framework.pads_values || value_dim >= key_dim) return fused_core(b, heads, scores);
  heads.value = resized(heads.value, "attention.value", key_dim);
  scores.useful *= real(key_dim + value_dim) / real(2 * key_dim);
  return resized(fused_core(b, heads, scores), "attention.context", value_dim);
}

/// Megatron's kernel takes four rows of heads at a time, and only up to some length.
bool fuses_softmax(const Builder& b) {
  const BuildOptions& options = b.options;
  const std::int64_t rows = options.micro_batch * b.model.heads / b.split.tp;
  return options.attention == AttentionForm::FusedSoftmax && rows % 4 == 0 && options.span.seq_len % 4 == 0 &&
         options.span.seq_len <= b.framework.longest_fused_softmax;
}

bool widens_softmax(const Builder& b) {
  const BuildOptions& options = b.options;
  if (!b.model.attention_sinks || !b.framework.transformers_modules)
    return b.framework.softmax_in_fp32 && (!b.model.narrow_softmax || options.autocast);
  // The scores take the type of the sinks that are joined to them, and keep it (modeling_gpt_oss.py).
  return !options.precision.gathered &&
         (options.lora ? options.lora->upcast || options.lora->base_dtype == DType::Fp32
                       : options.precision.fp32_masters);
}

/// A column of sinks is joined to the scores, and each row's maximum is taken off. The backward of the
/// maximum, and that of dropping the column again, each fill a square of zeros.
TensorId join_sinks(Builder& b, TensorId scores) {
  Op& op = b.map("scale", "attention.sinks", {scores});
  op.passes = 2.5;
  op.backward_passes = 6;
  op.backward_scratch = 1;
  op.launches = 3;
  return op.output();
}

TensorId probabilities(Builder& b, TensorId scores) {
  const DType dtype = b.dtype_of(scores);
  const bool fused = fuses_softmax(b);
  if (b.model.attention.soft_cap) {
    for (const std::string_view kind : {"scale", "tanh", "scale"})
      scores = b.map(kind, "attention.capped_scores", {scores}).output();
  }
  if (!fused) {
    Op& mask = b.map("scale", "attention.mask", {scores});  // the scale, and the mask
    mask.passes = mask.launches = 2;
    mask.backward_passes = b.framework.transformers_modules ? 1 : 2;  // a mask that is added has no backward
    scores = widens_softmax(b) ? b.cast(mask.output(), DType::Fp32) : mask.output();
  }
  if (b.model.attention_sinks && b.framework.transformers_modules) scores = join_sinks(b, scores);
  Op& softmax = b.add("softmax", "attention.softmax", {scores}, {"bhs.->bhs.", {b.program.type_of(scores)}});
  if (fused && b.options.span.causal) {
    // scaled_upper_triang_masked_softmax reads only the lower triangle of its inputs, and writes the whole
    // square.
    softmax.passes = 1.5 / 2;
    softmax.backward_passes = 2.0 / 3;
  }
  if (b.framework.transformers_modules) {
    // softmax_backward_cuda_out in PyTorch first multiplies the gradient by the result.
    softmax.backward_scratch = 1;
    softmax.backward_passes = 2;
  }
  return b.dropout(b.cast(softmax.output(), dtype), "attention.dropout", false);
}

/// Megatron takes the input of the scores' baddbmm from a buffer that it never frees (`CoreAttention` in
/// megatron/model/transformer.py).
void add_score_buffer(Builder& b, const TensorType& square) {
  constexpr std::string_view kName = "score buffer";
  if (!b.framework.keeps_score_buffer || std::ranges::count(b.program.tensors, kName, &Tensor::name) > 0)
    return;
  const Bytes whole = bytes_of(square.dtype, elements_of(square.shape));
  b.add_workspace(kName, scaled(whole, 1 / real(b.axes.mesh.size))).block = kRuntimeBlock;
}

/// The whole square of scores is computed and kept, though only a share of it is useful.
TensorId explicit_core(Builder& b, const Heads& heads, Scores shares) {
  const Shape shape = b.shape_of(heads.query);
  const TensorId key = repeat_heads(b, heads.key, shape[2]);
  const TensorId value = repeat_heads(b, heads.value, shape[2]);
  const TensorType square{{shape[0], shape[2], shape[1], b.shape_of(key)[1]}, b.dtype_of(heads.query)};
  add_score_buffer(b, square);
  const auto multiply = [&](std::string_view name, TensorId left, TensorId right,
                            const Signature& signature) {
    Op& op = b.add("matmul", name, {left, right}, signature);
    op.useful_share = shares.useful;
    return op.output();
  };
  const TensorId scores = multiply("attention.scores", heads.query, key, {"bshd,bthd->bhst", {square}});
  const TensorType result = b.with_width(heads.query, b.shape_of(value)[3]);
  return multiply("attention.context", probabilities(b, scores), value, {"bhst,bthd->bshd", {result}});
}

/// T5's bias has its heads innermost, and no fused kernel takes a mask whose rows are not dense. So
/// scaled_dot_product_attention runs its plain form, which widens all its operands.
TensorId plain_sdpa_core(Builder& b, const Heads& heads, Scores shares) {
  const auto wide = [&](TensorId x) { return b.cast(x, DType::Fp32); };
  const Heads widened{wide(heads.query), wide(heads.key), wide(heads.value)};
  return b.cast(explicit_core(b, widened, shares), b.dtype_of(heads.query));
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

}  // namespace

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
  TensorId context = b.module(Module::Attention, [&] {
    if (b.options.attention != AttentionForm::Fused) return explicit_core(b, heads, scores);
    return scores.has_bias ? plain_sdpa_core(b, heads, scores) : padded_core(b, heads, scores);
  });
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
