// Parameters and FLOPs of a transformer, counted part by part.
#include "model/transformer.h"

#include <algorithm>

namespace rankcast {
namespace {

struct Weights {
  std::int64_t stored = 0;
  std::int64_t active = 0;      // that one token passes through
  std::int64_t multiplied = 0;  // of those, the ones in matmuls

  friend Weights operator+(Weights a, Weights b) {
    return {a.stored + b.stored, a.active + b.active, a.multiplied + b.multiplied};
  }
  friend Weights operator*(std::int64_t n, Weights a) {
    return {n * a.stored, n * a.active, n * a.multiplied};
  }
  Weights& operator+=(Weights other) { return *this = *this + other; }
};

/// Biases, gains and tables: weights that no matmul reads.
Weights plain(std::int64_t count) { return {count, count, 0}; }

Weights linear(std::int64_t in, std::int64_t out, bool bias = false) {
  return Weights{in * out, in * out, in * out} + plain(bias ? out : 0);
}

/// A matmul with weights that are counted elsewhere.
Weights reused(Weights weights) { return {0, 0, weights.multiplied}; }

Weights norm(const Transformer& model, std::int64_t width) {
  return plain(model.bias.norm ? 2 * width : width);
}

Weights latent_attention(const Transformer& model, const Mla& mla) {
  const std::int64_t queries = model.heads * (mla.qk_nope_dim + mla.qk_rope_dim);
  const Weights query = mla.q_rank == 0 ? linear(model.hidden, queries)
                                        : linear(model.hidden, mla.q_rank, model.bias.qkv) +
                                              norm(model, mla.q_rank) + linear(mla.q_rank, queries);
  return query + linear(model.hidden, mla.kv_rank + mla.qk_rope_dim, model.bias.qkv) +
         norm(model, mla.kv_rank) + linear(mla.kv_rank, model.heads * (mla.qk_nope_dim + mla.v_dim)) +
         linear(model.heads * mla.v_dim, model.hidden, model.bias.attention_out);
}

Weights grouped_query_attention(const Transformer& model) {
  const std::int64_t queries = model.heads * model.head_dim;
  const std::int64_t keys = model.kv_heads * model.head_dim;
  Weights sum = linear(model.hidden, queries + 2 * keys, model.bias.qkv) +
                linear(queries, model.hidden, model.bias.attention_out);
  if (model.qk_norm == QkNorm::PerHead) sum += 2 * norm(model, model.head_dim);
  if (model.qk_norm == QkNorm::Whole) sum += norm(model, queries + keys);
  return sum;
}

Weights mlp(const Transformer& model, std::int64_t width) {
  return (is_gated(model.mlp) ? 2 : 1) * linear(model.hidden, width, model.bias.mlp) +
         linear(width, model.hidden, model.bias.mlp);
}

Weights mixture(const Transformer& model, const Moe& moe) {
  const Weights expert = mlp(model, moe.ffn_hidden);
  Weights sum = moe.top_k * expert + linear(model.hidden, moe.experts, model.bias.router);
  sum.stored += (moe.experts - moe.top_k) * expert.stored;
  if (moe.shared_ffn_hidden > 0) sum += mlp(model, moe.shared_ffn_hidden);
  if (moe.shared_gate) sum += linear(model.hidden, 1);
  return sum;
}

Weights layer(const Transformer& model, bool experts) {
  return (model.mla ? latent_attention(model, *model.mla) : grouped_query_attention(model)) +
         plain(model.attention_sinks ? model.heads : 0) + model.layer_norms * norm(model, model.hidden) +
         (experts && model.moe ? mixture(model, *model.moe) : mlp(model, model.ffn_hidden));
}

/// Embeddings and heads, and what a prediction module adds to its layer.
Weights outside_layers(const Transformer& model) {
  const std::int64_t hidden = model.hidden;
  const std::int64_t width = model.embedding_dim > 0 ? model.embedding_dim : hidden;
  const Weights head = linear(width, model.vocab);

  Weights sum = plain(model.vocab * width + model.token_types * hidden);
  sum += model.tied_embeddings ? reused(head) : head;
  if (model.position == Position::Learned) sum += plain(model.max_positions * hidden);
  if (model.embedding_dim > 0) sum += 2 * linear(width, hidden);
  if (model.embedding_norm) sum += norm(model, hidden);
  if (model.final_norm) sum += norm(model, hidden);
  if (model.masked_lm_head) sum += linear(hidden, hidden, true) + norm(model, hidden) + plain(model.vocab);
  sum += plain((hidden + 1) * (model.class_labels + (model.pooler ? hidden : 0)));
  return sum + model.mtp_layers * (3 * norm(model, hidden) + linear(2 * hidden, hidden) + reused(head));
}

int all_layers(const Transformer& model) { return model.layers + model.mtp_layers; }

Weights whole_model(const Transformer& model) {
  const int sparse = expert_layer_count(model);
  return outside_layers(model) + sparse * layer(model, true) +
         (all_layers(model) - sparse) * layer(model, false);
}

bool in_expert_pattern(const Moe& moe, int layer) {
  return layer >= moe.dense_layers && (layer + 1) % moe.every == 0;
}

int windowed_layer_count(const Transformer& model) {
  if (model.sliding_window == 0) return 0;
  return model.layers - static_cast<int>(model.full_attention_at.size()) +
         (layer_kind(model, model.layers).windowed ? model.mtp_layers : 0);
}

/// Cuts `length` tokens into pieces of `piece`, the last maybe shorter, and adds up the pairs in each.
template <class Pairs>
double in_pieces(std::int64_t length, std::int64_t piece, Pairs pairs) {
  const std::int64_t whole_pieces = length / piece;
  return real(whole_pieces) * pairs(piece) + pairs(length % piece);
}

double square(std::int64_t side) { return real(side) * real(side); }

}  // namespace

LayerKind layer_kind(const Transformer& model, int layer) {
  const int index = std::min(layer, model.layers - 1);
  return {
      .experts = model.moe && in_expert_pattern(*model.moe, index) &&
                 !std::ranges::binary_search(model.moe->dense_at, index),
      .windowed = model.sliding_window > 0 && !std::ranges::binary_search(model.full_attention_at, index)};
}

int expert_layer_count(const Transformer& model) {
  if (!model.moe) return 0;
  const Moe& moe = *model.moe;
  const int in_pattern = model.layers / moe.every - std::min(moe.dense_layers, model.layers) / moe.every;
  const auto excepted = std::ranges::count_if(moe.dense_at, [&](int i) { return in_expert_pattern(moe, i); });
  return in_pattern - static_cast<int>(excepted) +
         (layer_kind(model, model.layers).experts ? model.mtp_layers : 0);
}

double scored_share(const Transformer& model, LayerKind kind, const AttentionSpan& span) {
  // Pairs without a causal mask, where a window reaches both ways. The mask halves every such shape.
  const auto document_pairs = [&](std::int64_t length) {
    const std::int64_t window = model.sliding_window;
    if (!kind.windowed || window == 0 || window >= length) return square(length);
    return model.chunked_window ? in_pieces(length, window, square)
                                : square(length) - square(length - window);
  };
  if (span.seq_len == 0) return 0;
  const double pairs =
      in_pieces(span.seq_len, span.document_len > 0 ? span.document_len : span.seq_len, document_pairs);
  return (span.causal ? 0.5 : 1.0) * pairs / square(span.seq_len);
}

bool is_countable(const Transformer& model) {
  const int sparse = expert_layer_count(model);
  const double in_layers = sparse * real(layer(model, true).stored) +
                           (all_layers(model) - sparse) * real(layer(model, false).stored);
  return in_layers + real(outside_layers(model).stored) <= real(kMostParameters);
}

std::int64_t parameter_count(const Transformer& model) { return whole_model(model).stored; }

std::int64_t active_parameter_count(const Transformer& model) { return whole_model(model).active; }

TokenFlops forward_flops(const Transformer& model, const AttentionSpan& span) {
  const int windowed = windowed_layer_count(model);
  const double shares = windowed * scored_share(model, {.windowed = true}, span) +
                        (all_layers(model) - windowed) * scored_share(model, {}, span);
  // A scored pair costs one dot product of a query with a key, and one weighted value.
  const std::int64_t pair_width =
      model.mla ? model.mla->qk_nope_dim + model.mla->qk_rope_dim + model.mla->v_dim : 2 * model.head_dim;
  return {.matmuls = {2.0 * real(whole_model(model).multiplied)},
          .scores = {2.0 * real(model.heads * pair_width) * real(span.seq_len) * shares}};
}

}  // namespace rankcast
