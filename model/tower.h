// The shape of a vision tower, an audio tower or an encoder, and the tokens that it makes of its input.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/transformer.h"

namespace rankcast {

/// How an image processor turns an image into sequences of patches.
enum class Sizing : std::uint8_t {
  Rounded,        // sides go to the nearest whole token, within `min_pixels` and `max_pixels` (Qwen, GLM)
  Padded,         // shrunk to `image_size` and `max_pixels`, then padded to whole tokens (Pixtral, Kimi)
  Fixed,          // always a square of `image_size` (CLIP, SigLIP)
  Budget,         // scaled to at most `tokens`; the layers always see that many, padding included (Gemma 4)
  AspectTiles,    // the grid of tiles nearest to the image's aspect ratio, and a thumbnail (InternVL)
  CoveringTiles,  // the smallest grid of tiles that covers the image, and a thumbnail (Llama 4)
  PaddedTiles,    // always `max_tiles` tiles, which attend to one another (Llama 3.2 Vision)
};

constexpr auto names_of(Sizing /*tag*/) {
  using enum Sizing;
  return std::to_array<Named<Sizing>>({{"rounded", Rounded},
                                       {"padded", Padded},
                                       {"fixed", Fixed},
                                       {"budget", Budget},
                                       {"aspect_tiles", AspectTiles},
                                       {"covering_tiles", CoveringTiles},
                                       {"padded_tiles", PaddedTiles}});
}

/// One step of a projector, which leads from a tower's last layer to the language model.
struct ProjectorStep {
  enum class Kind : std::uint8_t {
    Linear,
    BiasedLinear,    // has a bias whatever `projector_bias` says
    UnbiasedLinear,  // and has none
    Swiglu,          // a gate, an up projection and their product
    Resize,          // the channels are cut or padded to a width
    Gelu,
    LayerNorm,
    RmsNorm,
    WeightlessRmsNorm,
    Merge,  // the patches of each token are laid side by side
    Pool,   // or averaged
  };
  static constexpr std::int64_t kLanguageWidth = 0;
  static constexpr std::int64_t kSameWidth = -1;

  Kind kind = Kind::Linear;
  std::int64_t width = kLanguageWidth;  // of a matrix's output

  [[nodiscard]] bool has_width() const { return kind <= Kind::Resize; }
  friend bool operator==(const ProjectorStep&, const ProjectorStep&) = default;
};

constexpr auto names_of(ProjectorStep::Kind /*tag*/) {
  using enum ProjectorStep::Kind;
  return std::to_array<Named<ProjectorStep::Kind>>({{"linear", Linear},
                                                    {"biased_linear", BiasedLinear},
                                                    {"unbiased_linear", UnbiasedLinear},
                                                    {"swiglu", Swiglu},
                                                    {"resize", Resize},
                                                    {"gelu", Gelu},
                                                    {"layernorm", LayerNorm},
                                                    {"rmsnorm", RmsNorm},
                                                    {"weightless_rmsnorm", WeightlessRmsNorm},
                                                    {"merge", Merge},
                                                    {"pool", Pool}});
}

using Projector = std::vector<ProjectorStep>;

struct Tower {
  /// Its layers. `max_positions` is the rows of a learned position table, which a vision tower may have
  /// beside rotary positions. An encoder with `tied_embeddings` reads the decoder's table.
  Transformer stack;
  bool tensor_parallel = false;      // otherwise every tensor-parallel rank runs it whole
  bool recomputable = true;          // `training.recompute` covers its layers
  std::int64_t idle_parameters = 0;  // weights that do no work to speak of, such as a mask token

  // Images.
  Sizing sizing = Sizing::Rounded;
  std::int64_t patch_size = 0;  // pixels on a side
  std::int64_t channels = 3;    // values of a pixel, over all frames that a patch spans
  std::int64_t merge = 1;       // patches on a side of one language token
  std::int64_t image_size = 0;  // pixels on a side of a tile, or on an image's longest side
  std::int64_t min_pixels = 0;
  std::int64_t max_pixels = 0;  // 0: no limit
  std::int64_t max_tiles = 1;
  std::int64_t tokens = 0;  // to which an image is pooled; 0: its patches over `merge` squared
  bool patch_bias = true;
  bool class_token = false;
  bool pooling_head = false;  // SigLIP's, which a language model holds and does not read
  bool joins_images = false;  // attention that keeps its scores takes a microbatch's images as one sequence
  std::int64_t tile_layouts = 0;  // each has position embeddings of its own for every patch of every tile
  std::int64_t gated_layers = 0;  // follow the final norm, with a learned gate on each branch

  // Sound.
  std::int64_t mel_bins = 0;        // above 0, an encoder reads a spectrogram and not tokens
  std::int64_t first_channels = 0;  // of the two convolutions that subsample a conformer's spectrogram
  std::int64_t second_channels = 0;
  std::int64_t conv_kernel = 0;      // of a conformer layer's depthwise convolution
  std::int64_t attention_chunk = 0;  // a conformer's queries attend in chunks, each to `sliding_window` keys

  Projector projector;
  bool projector_bias = true;
  std::int64_t feature_layers = 1;  // hidden states that the projector reads side by side
  std::vector<int> taps;            // layers whose output also goes through a `tap_projector` of its own
  Projector tap_projector;

  /// Why a config's tower cannot be counted. A job that keeps such a tower is refused with this message.
  std::string refusal;

  friend bool operator==(const Tower&, const Tower&) = default;
};

/// One image on its way through a tower. All but `sequences` count the rows of one sequence.
struct ImageLayout {
  std::int64_t sequences = 1;  // that attend only within themselves
  std::int64_t patches = 1;
  std::int64_t rows = 1;      // in the layers: with class tokens and padding
  std::int64_t features = 1;  // that the projector reads
  std::int64_t tokens = 1;    // that the projector gives
};

ImageLayout image_layout(const Tower& tower, ImageSize size);
/// Whether the size of an image changes the work of the tower's layers.
bool follows_image_size(const Tower& tower);

/// A conformer makes a token of every 40 ms (audio_ms_per_token in Transformers' Gemma4Processor).
inline constexpr std::int64_t kAudioTokensASecond = 25;

/// The tokens of a decoder's sequence that stand for images and sound, without markers around them.
std::int64_t tower_tokens(const Transformer& model, const TowerInputs& inputs);

}  // namespace rankcast
