// What a model starts with: the data that is loaded, and the tables that it is looked up in.
#include "model/parts/mixers.h"

namespace rankcast {
namespace {

std::int64_t embedding_width(const Transformer& model) {
  return model.embedding_dim > 0 ? model.embedding_dim : model.hidden;
}

TensorId add_table(Builder& b, TensorId x, TensorId tokens, std::string_view name, std::int64_t rows) {
  return b.map("add", name, {x, look_up(b, tokens, b.weight(name, {rows, b.model.hidden}))}).output();
}

/// The head's gradient of a tied table is a transposed view, so autograd adds the lookup's to it in a third
/// tensor. A chunked loss hands over a sum of its own.
void add_tied_gradients_apart(Builder& b, Op& lookup) {
  const Tensor& table = b.program.tensors[lookup.input(1)];
  if (!b.model.tied_embeddings || !b.framework.transformers_modules || b.options.lora || loss_chunks(b) > 1 ||
      b.options.pass.scoring >= Scoring::Score)
    return;
  const Bytes tokens = bytes_of(DType::Int64, b.options.micro_batch * b.options.span.seq_len);
  lookup.backward_scratch = bytes_of(table.dtype, elements_of(table.shape)).real() / tokens.real() *
                            real(b.split.cp) / real(b.split.tp);
}

}  // namespace

TensorId vocabulary_table(Builder& b, std::string_view name) {
  const std::int64_t multiple = b.framework.vocab_multiple;
  const std::int64_t rows = multiple > 1 ? round_up(b.model.vocab, multiple * b.split.tp) : b.model.vocab;
  const TensorId table = b.weight(name, {rows, embedding_width(b.model)}, {b.axes.tp});
  b.program.tensors[table].is_table = true;
  b.program.tensors[table].padding = (rows - b.model.vocab) * embedding_width(b.model);
  return table;
}

TensorId load(Builder& b, std::string_view name) {
  const BuildOptions& options = b.options;
  const TensorType tokens{{options.micro_batch * b.split.dp, options.span.seq_len}, DType::Int64};
  b.add("fill", name, {}, {"->bs", {tokens}});
  return b.place_latest({b.axes.dp, b.axes.cp});
}

/// Megatron's data loader, unless it is told not to, builds a square mask for each sequence
/// (core/datasets/gpt_dataset.py). The stages at both ends copy a microbatch's masks to the GPU whole, and
/// then keep their own rows under context parallelism (get_batch in pretrain_gpt.py).
void load_attention_mask(Builder& b) {
  // Each of a loader's two workers holds an fp32 square of ones and its lower triangle. Only the first rank
  // of a tensor-parallel group has a loader.
  constexpr std::int64_t kHostBytesPerCell = 16;
  const BuildOptions& options = b.options;
  const StageSplit& parallel = b.split;
  const std::int64_t cells = options.span.seq_len * options.span.seq_len;
  b.add_workspace("attention mask in the loader", Bytes{cells / parallel.tp * kHostBytesPerCell}).on_host =
      true;
  b.add_workspace("attention mask", Bytes{cells / parallel.cp * options.micro_batch});
  if (parallel.cp == 1) return;
  const TensorType whole{{options.micro_batch, options.span.seq_len, options.span.seq_len}, DType::Bool};
  b.add("fill", "attention mask", {}, {"->b..", {whole}});
  b.place_latest({});
}

TensorId look_up(Builder& b, TensorId tokens, TensorId table) {
  TensorType rows{b.shape_of(tokens), b.dtype_of(table)};
  rows.shape.push_back(b.shape_of(table)[1]);
  return b.add("embedding", b.program.tensors[table].name, {tokens, table}, {"bs,vw->bsw", {rows}}).output();
}

Embedded embedding(Builder& b, TensorId shared) {
  const Transformer& model = b.model;
  if (b.options.mask_loaders > 0) load_attention_mask(b);
  const TensorId tokens = load(b, "tokens");
  const TensorId table = shared != kNone ? shared : vocabulary_table(b, "embedding");
  const TensorId rows = look_up(b, tokens, b.trained_copy(table, SavedModule::Embedding));
  add_tied_gradients_apart(b, b.program.ops.back());
  TensorId x = b.to_residual(rows);
  if (model.embedding_dim > 0)
    x = b.cast(b.linear(x, {.name = "project_in", .features = model.hidden, .quantizable = false}),
               b.dtype_of(x));
  if (model.position == Position::Learned) x = add_table(b, x, tokens, "positions", model.max_positions);
  if (model.token_types > 0) x = add_table(b, x, tokens, "token types", model.token_types);
  if (model.embedding_norm) x = b.cast(b.norm(x, "embedding.norm"), b.dtype_of(x));
  x = b.dropout(x, "embedding.dropout", false);
  // Autocast widens a LayerNorm's result, which quantized layers pass on to the residual stream.
  if (b.autocasts() && model.norm == Norm::LayerNorm && b.options.lora &&
      is_low_bit(b.options.lora->base_dtype))
    x = b.cast(x, DType::Fp32);
  return {open_streams(b, embed_layer_inputs(b, x, tokens)), table};
}

}  // namespace rankcast
