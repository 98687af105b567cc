// A model as an annotated program, and the counts that follow from that.
#pragma once

#include "graph/totals.h"
#include "model/options.h"
#include "model/transformer.h"

namespace rankcast {

/// There is one block for each distinct kind of layer. They pass one another hidden states of the same shape
/// and layout, so the pattern may chain them in any order.
Program build_program(const Transformer& model, const BuildOptions& options);

/// Unpadded, with tied weights once, and without vision and audio towers.
std::int64_t parameter_count(const Transformer& model);
/// Those that one token passes through, embeddings included.
std::int64_t active_parameter_count(const Transformer& model);

/// Leaves room to count bytes in 64 bits.
inline constexpr std::int64_t kMostParameters = 1'000'000'000'000'000;
/// Whether the model has at most `kMostParameters`. The counts above hold only if it does.
bool is_countable(const Transformer& model);

/// What a layer keeps beyond the usual for one row that is padded, under Transformers' `sdpa`: a square mask,
/// and keys and values for every head.
std::int64_t elements_for_padding(const Transformer& model, LayerKind kind, const AttentionSpan& span,
                                  std::int64_t tp);

/// Of one token's forward pass. Training costs three times as much.
FlopCount forward_flops(const Transformer& model, const AttentionSpan& span);

}  // namespace rankcast
