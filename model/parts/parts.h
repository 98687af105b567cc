// The parts of a model, one file each. Hidden states are [batch, sequence, hidden], with the batch of all
// data-parallel ranks.
#pragma once

#include <array>
#include <string>

#include "model/build/builder.h"

namespace rankcast {

/// What a row-split layer gives: a partial sum, and the bias to add once it is summed.
struct Branch {
  TensorId sum = kNone;
  std::optional<Linear> bias;
};

/// The checkpoint group of a part that is always replayed, beyond the numbers that the pass gives out.
constexpr int own_checkpoint_group(std::size_t first_op) { return (1 << 20) + static_cast<int>(first_op); }

// layer.cpp
TensorId layer(Builder& b, TensorId x, LayerKind kind);
std::string layer_name(LayerKind kind);

// attention.cpp
/// Each is [batch, sequence, heads, head size].
struct Heads {
  TensorId query = kNone;
  TensorId key = kNone;
  TensorId value = kNone;
  TensorId gate = kNone;  // of gated attention: [batch, sequence, channels]
};

/// Shares of the square of queries and keys.
struct Scores {
  double computed = 1;
  double useful = 1;
  bool has_mask = false;  // a fused kernel reads a square of numbers, and so computes every score
  bool has_bias = false;  // of relative positions
};

Branch attention(Builder& b, TensorId x, LayerKind kind);
Heads plain_heads(Builder& b, TensorId x, LayerKind kind);
/// All that follows the heads.
Branch attend(Builder& b, Heads heads, LayerKind kind, Scores scores);
/// All that follows the core. `context` is [batch, sequence, channels].
Branch attention_output(Builder& b, TensorId context, TensorId gate, LayerKind kind);
TensorId join_heads(Builder& b, TensorId x);
TensorType headed(const Builder& b, TensorId x, std::int64_t heads, std::int64_t size);
TensorId as_heads(Builder& b, TensorId x, std::int64_t heads);
TensorId project(Builder& b, TensorId x, const Linear& linear);
TensorId rotate(Builder& b, TensorId x);

// attention_core.cpp
TensorId attention_core(Builder& b, const Heads& heads, Scores scores);
/// `x` with at least this many heads.
TensorId repeat_heads(Builder& b, TensorId x, std::int64_t heads);

// latent_attention.cpp
struct Latents {
  TensorId query = kNone;  // the layer's input, where queries come from one matrix
  TensorId kv = kNone;
  TensorId rotary_key = kNone;
};

Latents narrow_to_latents(Builder& b, TensorId x);
Heads latent_heads(Builder& b, const Latents& latents);

// mlp.cpp
struct MlpShape {
  std::array<std::string_view, 4>
      names;  // of the gate, the up projection, the activation and the down projection
  std::int64_t width = 0;
  bool experts = false;
};

Branch mlp(Builder& b, TensorId input, const MlpShape& shape);
Branch dense_mlp(Builder& b, TensorId x, LayerKind kind);

// experts.cpp
/// PEFT adapts the stacked experts of Transformers 5 as bare parameters, which take no dropout (ParamWrapper
/// in tuners/lora/layer.py).
bool merges_expert_adapters(const Builder& b);
Branch expert_mlp(Builder& b, TensorId x, LayerKind kind);

// embedding.cpp
struct Embedded {
  TensorId hidden = kNone;
  TensorId table = kNone;
};

/// With `shared`, it looks the tokens up in that table.
Embedded embedding(Builder& b, TensorId shared = kNone);
TensorId vocabulary_table(Builder& b, std::string_view name);
/// A microbatch of token numbers, as the data loader hands it over.
TensorId load(Builder& b, std::string_view name);
void load_attention_mask(Builder& b);
TensorId look_up(Builder& b, TensorId tokens, TensorId table);

// head.cpp
/// The final norm, the output projection and the loss; the logits where the job only predicts. `table` is the
/// embedding's.
TensorId head(Builder& b, TensorId x, TensorId table);

// loss.cpp
/// One loss for each token.
TensorId cross_entropy(Builder& b, TensorId logits, TensorId labels);
/// The slices of the tokens on which the head and the loss run in turn.
int loss_chunks(const Builder& b);

}  // namespace rankcast
