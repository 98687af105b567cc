// From queries, keys and values to their context: as one kernel, or through the whole square of scores.
#include <algorithm>

#include "model/parts/parts.h"

namespace rankcast {
namespace {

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

}  // namespace

TensorId repeat_heads(Builder& b, TensorId x, std::int64_t heads) {
  if (b.shape_of(x)[2] >= heads) return x;
  Op& op = b.add("repeat_heads", b.program.tensors[x].name, {x},
                 {"bsh.->bsh.", {headed(b, x, heads, b.shape_of(x)[3])}});
  op.in_place = !b.framework.copies_repeated_heads;
  return op.output();
}

TensorId attention_core(Builder& b, const Heads& heads, Scores scores) {
  if (b.options.attention != AttentionForm::Fused) return explicit_core(b, heads, scores);
  return scores.has_bias ? plain_sdpa_core(b, heads, scores) : padded_core(b, heads, scores);
}

}  // namespace rankcast
