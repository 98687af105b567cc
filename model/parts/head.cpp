// What a model ends with: the output projection, its loss, and modules that predict further tokens.
#include "model/parts/mixers.h"
#include "model/parts/objectives.h"

namespace rankcast {
namespace {

/// With a chunked loss, only one chunk of each tensor as wide as the vocabulary exists at a time.
void chunk_logits(Builder& b, TensorId logits) {
  for (TensorId id = logits; id < std::ssize(b.program.tensors); ++id) {
    Tensor& tensor = b.program.tensors[id];
    if (tensor.shape == b.shape_of(logits))
      tensor.size_factor = b.options.pass.scored_positions / loss_chunks(b);
  }
}

bool has_unfused_chunks(const Builder& b) {
  return b.framework.transformers_modules && b.options.fused_loss == FusedLoss::Off && loss_chunks(b) > 1 &&
         b.options.pass.scoring == Scoring::NextToken;
}

/// Without a kernel that makes each chunk's gradient at once, each is a checkpoint of its own.
void replay_chunks(Builder& b, std::size_t first_op) {
  for (Op& op : std::span(b.program.ops).subspan(first_op))
    op.checkpoint = {own_checkpoint_group(first_op), false, true};
}

/// While the chunks run, the sum of their gradients lies beside the head. Liger's
/// fused_linear_cross_entropy.py makes each summand in 16 bits and then widens it; autograd widens one for an
/// fp32 head.
TensorId gradient_of_chunks(Builder& b, TensorId table) {
  const bool is_trained = b.options.mode == Mode::Train && !b.program.tensors[table].frozen;
  if (!is_trained || loss_chunks(b) == 1 || !b.framework.transformers_modules) return kNone;
  Op& op = b.add("scratch", "gradients of the chunks", {table}, {"vk->vk", {b.program.type_of(table)}});
  Tensor& sum = b.program.tensors[op.output()];
  // Each chunk widens its summand and adds it. Kernels that widen reach half of the bandwidth, so these are
  // the bytes that would take as long (bench/gpu/h200-runs.jsonl).
  const bool is_liger = b.options.fused_loss == FusedLoss::On;
  const double liger_bytes = sum.dtype == DType::Fp32 ? 16 : 24;
  const double bytes_a_weight = is_liger ? liger_bytes : 20;
  op.passes = loss_chunks(b) * bytes_a_weight / (2 * bytes_of(sum.dtype).real());
  op.launches = 2 * loss_chunks(b);
  const double unfused = sum.dtype == DType::Fp32 ? 4 : 0;
  sum.role = Role::Scratch;
  sum.size_factor += (is_liger ? 2 + 4 : unfused) / bytes_of(sum.dtype).real();
  return op.output();
}

/// A cast of the head that each chunk makes anew.
TensorId cast_for_each_chunk(Builder& b, TensorId table, DType dtype) {
  const TensorId result = b.cast(table, dtype);
  if (result != table) b.program.ops.back().passes = b.program.ops.back().launches = loss_chunks(b);
  return result;
}

/// TRL's chunked_nll widens the head, and autocast then narrows it again.
TensorId project_to_vocabulary(Builder& b, TensorId x, TensorId table) {
  const bool widens = has_unfused_chunks(b) && b.framework.widens_chunked_head;
  const DType product = widens && !b.options.autocast ? DType::Fp32 : b.product_dtype(table);
  const bool in_fp8 =
      b.options.fp8_modules.contains(Fp8Module::Head) && is_scaled(b.options.precision.matmul);
  const DType dtype = in_fp8 ? DType::Fp8 : product;
  const int roundings = b.options.fake_quant.weights ? b.options.fake_quant.head_copies : 0;
  if (roundings > 0) x = b.fake_quantized_input(x);
  const TensorId input = b.cast(b.column_input(x, /*quantizable=*/false), dtype);
  b.add_placeholder_gradient(table);
  const TensorId sum = gradient_of_chunks(b, table);
  const TensorId wide = widens ? cast_for_each_chunk(b, table, DType::Fp32) : table;
  TensorId matrix = widens ? cast_for_each_chunk(b, wide, dtype) : b.matmul_weight(table, dtype);
  if (roundings > 0) matrix = b.fake_quantized_weight(matrix, roundings);
  const std::int64_t rows = b.shape_of(table)[0];
  Op& op = b.add("matmul", "logits", {input, matrix},
                 {"bsk,vk->bsv", {{b.with_width(input, rows).shape, product}}});
  op.leader = 1;
  op.launches = loss_chunks(b);
  op.useful_share = real(b.model.vocab) / real(rows);
  const TensorId logits = op.output();
  if (sum != kNone) b.hold(sum);
  if (wide != table) b.hold(wide);
  return roundings > 0 ? b.unrounding(logits, table, roundings) : logits;
}

/// cap * tanh(logits / cap), as three kernels of which autograd keeps the second's result. A fused loss has
/// the cap inside its kernel.
TensorId soft_capped(Builder& b, TensorId logits) {
  for (const std::string_view kind : {"scale", "tanh", "scale"})
    logits = b.map(kind, "capped logits", {logits}).output();
  return logits;
}

/// load_balancing_loss_func in Transformers joins the router logits of all layers, takes their softmax, and
/// spells out each choice as a row of int64, which it then copies to fp32. A mask for padding is expanded to
/// as many int64, and multiplies that copy. It runs as the model's forward ends.
void add_router_loss(Builder& b, TensorId logits) {
  const RouterLoss form = b.options.router_loss;
  if (form == RouterLoss::None || !b.model.moe) return;
  const std::int64_t of_choice = form == RouterLoss::OneHot ? 8 + 4 : 8 + 4 + 8 + 4;
  const std::int64_t of_score = 2 + 2 + (b.autocasts() ? 4 : 2) + b.model.moe->top_k * of_choice;
  const std::int64_t of_token = expert_layer_count(b.model) * b.model.moe->experts * of_score;
  b.add("fill", "router loss", {}, {"->bs.", {{b.with_width(logits, of_token).shape, DType::Uint8}}}).passes =
      2;
  b.hold(b.place_latest({b.axes.dp, b.axes.cp}));
  if (loss_chunks(b) == 1) b.hold(logits);
}

/// The mean loss, or the logits where the job only predicts.
TensorId score(Builder& b, TensorId x, TensorId table) {
  const std::size_t first_op = b.program.ops.size();
  const std::int64_t rows = b.shape_of(table)[0];
  const Linear output{.name = "logits",
                      .features = rows,
                      .split = Split::Columns,
                      .target = LoraTarget::Head,
                      .quantizable = false,
                      .padding = rows - b.model.vocab};
  const TensorId product = project_to_vocabulary(b, x, table);
  TensorId logits = b.adapt(x, b.model.masked_lm_head ? b.add_bias(product, output) : product, output);
  if (b.model.logit_soft_cap && b.options.fused_loss != FusedLoss::On) logits = soft_capped(b, logits);
  if (b.options.mode == Mode::Predict) return logits;
  const bool is_models_own =
      b.options.pass.scoring == Scoring::NextToken;  // else the trainer takes the logits
  if (!is_models_own) add_router_loss(b, logits);
  const TensorId losses = b.annotate(objective(b, logits, load(b, "labels")), {b.axes.dp, b.axes.cp});
  if (has_unfused_chunks(b)) replay_chunks(b, first_op);
  chunk_logits(b, product);
  if (is_models_own) add_router_loss(b, logits);
  return b.add("mean", "loss", {losses}, {"bs->", {{{}, DType::Fp32}}}).output();
}

/// An embedding model's loss reads one position of each sequence, and a generative reranker's two rows of the
/// head, whose gradient is dense all the same (get_generative_reranker_logits in ms-swift).
TensorId loss_without_logits(Builder& b, TensorId x, TensorId table) {
  if (b.options.pass.scoring == Scoring::TwoTokens) {
    const TensorId rows = b.cast(b.to_residual(look_up(b, load(b, "labels"), table)), b.dtype_of(x));
    x = b.map("mul", "scores", {x, rows}).output();
  }
  return b.add("mean", "loss", {x}, {"bsv->", {{{}, DType::Fp32}}}).output();
}

TensorId masked_lm_transform(Builder& b, TensorId x) {
  const Linear dense{.name = "transform", .features = b.model.hidden, .quantizable = false};
  TensorId y = b.linear(x, dense);
  // ModernBERT, whose LayerNorms have no shift, has no bias here either.
  if (b.model.norm != Norm::LayerNorm || b.model.bias.norm) y = b.add_bias(y, dense);
  return b.norm(b.map("gelu", "transform", {y}).output(), "transform.norm");
}

/// Mixes the hidden state with the next token's embedding, and runs one more layer.
TensorId predict_further(Builder& b, TensorId x, TensorId table) {
  const TensorId next =
      b.norm(b.to_residual(look_up(b, load(b, "next tokens"), table)), "mtp.embedding_norm");
  const TensorId hidden = b.norm(x, "mtp.hidden_norm");
  const TensorId both =
      b.add("concat", "mtp.input", {hidden, next}, {"bs.,bs.->bs.", {b.with_width(x, 2 * b.model.hidden)}})
          .output();
  const TensorId mixed = b.to_residual(b.linear(both, {"mtp.projection", b.model.hidden, Split::Columns}));
  return layer(b, mixed, layer_kind(b.model, b.model.layers));
}

/// BERT's pooler and classifier see one token of a sequence, so they hold memory and do no work to speak of.
void add_sentence_weights(Builder& b) {
  const Transformer& model = b.model;
  if (model.pooler) b.weight("pooler", {model.hidden + 1, model.hidden});
  if (model.class_labels > 0) b.weight("classifier", {model.hidden + 1, model.class_labels});
}

}  // namespace

TensorId head(Builder& b, TensorId x, TensorId table) {
  const Transformer& model = b.model;
  if (b.options.mask_loaders > 1) load_attention_mask(b);
  add_sentence_weights(b);
  if (b.options.pass.scoring == Scoring::Score) return scalar_head(b, close_streams(b, x));
  const TensorId output =
      b.trained_copy(model.tied_embeddings ? table : vocabulary_table(b, "output"), SavedModule::Head);
  x = close_streams(b, x);
  TensorId y = model.final_norm ? b.norm(x, "final_norm") : x;
  if (b.options.pass.scoring > Scoring::Score) return loss_without_logits(b, y, output);
  if (model.masked_lm_head) y = masked_lm_transform(b, y);
  if (model.embedding_dim > 0)
    y = b.linear(y, {.name = "project_out", .features = model.embedding_dim, .quantizable = false});
  TensorId loss = score(b, y, output);
  for (int depth = 0; depth < model.mtp_layers && b.options.mode != Mode::Predict; ++depth) {
    x = predict_further(b, x, table);
    loss = b.map("add", "loss", {loss, score(b, b.norm(x, "mtp.final_norm"), output)}).output();
  }
  return loss;
}

}  // namespace rankcast
