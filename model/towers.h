// The stacks that a model may have beside its decoder, and what a job gives them to read.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>

#include "base/names.h"

namespace rankcast {

struct Tower;  // in model/tower.h

/// Each is null where the model has none.
struct Towers {
  std::shared_ptr<const Tower> vision;
  std::shared_ptr<const Tower> audio;
  std::shared_ptr<const Tower> encoder;  // every layer of the decoder attends to its output
};

/// Compares the towers themselves, and not their addresses.
bool operator==(const Towers& a, const Towers& b);

/// The parts of a model that a job can freeze. `Language` includes those after it.
enum class ModelPart : std::uint8_t { Vision, Audio, Projector, Language, Embedding, Encoder, Head };

constexpr auto names_of(ModelPart /*tag*/) {
  using enum ModelPart;
  return std::to_array<Named<ModelPart>>({{"vision", Vision},
                                          {"audio", Audio},
                                          {"projector", Projector},
                                          {"language", Language},
                                          {"embedding", Embedding},
                                          {"encoder", Encoder},
                                          {"head", Head}});
}

/// In pixels, before the model's processor resizes the image.
struct ImageSize {
  std::int64_t height = 1;
  std::int64_t width = 1;
  friend auto operator<=>(const ImageSize&, const ImageSize&) = default;
};

inline constexpr std::int64_t kLongestImageSide = 1 << 15;

/// What one sample holds beside the decoder's text.
struct TowerInputs {
  std::int64_t images = 0;
  ImageSize image_size;
  std::int64_t audio_seconds = 0;
  std::int64_t source_len = 1;  // the encoder's tokens
  friend auto operator<=>(const TowerInputs&, const TowerInputs&) = default;
};

}  // namespace rankcast
