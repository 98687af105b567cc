// What makes a transformer's shape valid, whichever file it came from.
#pragma once

#include <cstdint>

#include "base/node.h"
#include "model/transformer.h"

namespace rankcast {

// Within these limits no count of one layer overflows. `kMostParameters` then bounds the whole.
inline constexpr int kMostLayers = 100'000;
inline constexpr int kMostMtpLayers = 64;
inline constexpr std::int64_t kMostHidden = std::int64_t{1} << 20;
inline constexpr std::int64_t kMostFfnHidden = std::int64_t{1} << 22;
inline constexpr std::int64_t kMostHeads = std::int64_t{1} << 16;
inline constexpr std::int64_t kMostHeadDim = std::int64_t{1} << 16;
inline constexpr std::int64_t kMostExperts = std::int64_t{1} << 16;
inline constexpr std::int64_t kMostVocab = std::int64_t{1} << 26;
inline constexpr std::int64_t kMostPositions = std::int64_t{1} << 32;

/// Refuses sizes that contradict each other. Messages point at the key in `source`, or else at `source`.
void check_transformer(const Transformer& model, const Node& source);

/// Layers N, 2N and so on counting from 1, as indices from 0. None if `period` is 0.
std::vector<int> every_nth_layer(int period, int layers);
/// The period that gives `full_attention_at`, or 0 if none does.
int full_attention_period(const Transformer& model);
/// A list of layers, in ascending order and without repeats.
std::vector<int> as_layer_indices(const Node& list, int layers);

}  // namespace rankcast
