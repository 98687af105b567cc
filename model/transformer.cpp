// Which kind each layer of a transformer is, and which scores it computes.
#include "model/transformer.h"

#include <algorithm>

namespace rankcast {
namespace {

bool in_expert_pattern(const Moe& moe, int layer) {
  return layer >= moe.dense_layers && (layer + 1) % moe.every == 0;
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
  const char letter = model.pattern[static_cast<std::size_t>(index) % model.pattern.size()];
  const bool attends = kAttendingLetters.find(letter) != std::string_view::npos;
  const bool predicts = layer >= model.layers;
  LayerKind kind{.experts = model.moe && in_expert_pattern(*model.moe, index) &&
                            !std::ranges::binary_search(model.moe->dense_at, index),
                 .windowed = attends && model.sliding_window > 0 &&
                             !std::ranges::binary_search(model.full_attention_at, index),
                 .mixer = predicts && !attends ? Mixer::Attention : static_cast<Mixer>(letter),
                 .shares_kv = layer >= model.layers - model.shared_kv.layers && !predicts};
  kind.cross = std::ranges::binary_search(model.cross_attention_at, layer);
  if (model.one_part_layers) {
    kind.experts = predicts ? has_mixer(model, "E") : kind.mixer == Mixer::OnlyExperts;
    kind.feeds_forward = predicts || kind.experts || kind.mixer == Mixer::OnlyMlp;
  }
  return kind;
}

bool has_mixer(const Transformer& model, std::string_view letters) {
  return std::ranges::any_of(letters,
                             [&](char letter) { return model.pattern.find(letter) != std::string::npos; });
}

bool has_sparse_attention(const Transformer& model) {
  return has_mixer(model, "DR") || model.compressed.q_rank > 0;
}

std::string_view kernel_packages(const Transformer& model) {
  if (has_sparse_attention(model)) return "Megatron's cuDNN or TileLang kernels for sparse attention";
  if (has_mixer(model, "SMH")) return "the packages mamba-ssm and causal-conv1d";
  if (has_mixer(model, "GK")) return "the packages flash-linear-attention and causal-conv1d";
  return model.hyper_connections.streams > 1 ? "Megatron's kernels for hyper-connections" : "";
}

int expert_layer_count(const Transformer& model) {
  if (!model.moe) return 0;
  const int predicting = layer_kind(model, model.layers).experts ? model.mtp_layers : 0;
  if (model.one_part_layers) {
    const std::string_view unit = model.pattern;
    const auto length = static_cast<int>(unit.size());
    const std::string_view rest = unit.substr(0, static_cast<std::size_t>(model.layers % length));
    return static_cast<int>(model.layers / length * std::ranges::count(unit, 'E') +
                            std::ranges::count(rest, 'E')) +
           predicting;
  }
  const Moe& moe = *model.moe;
  const int in_pattern = model.layers / moe.every - std::min(moe.dense_layers, model.layers) / moe.every;
  const auto excepted = std::ranges::count_if(moe.dense_at, [&](int i) { return in_expert_pattern(moe, i); });
  return in_pattern - static_cast<int>(excepted) + predicting;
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

}  // namespace rankcast
