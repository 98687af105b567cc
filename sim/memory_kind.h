// What a byte of GPU memory is held for.
#pragma once

#include <array>
#include <cstdint>

#include "base/names.h"
#include "base/units.h"

namespace rankcast {

/// Master weights are `Optimizer`; gathered copies of sharded weights are `Temporary`.
enum class MemoryKind : std::uint8_t { Parameters, Gradients, Optimizer, Activations, Temporary };

constexpr auto names_of(MemoryKind /*tag*/) {
  using enum MemoryKind;
  return std::to_array<Named<MemoryKind>>({{"parameters", Parameters},
                                           {"gradients", Gradients},
                                           {"optimizer", Optimizer},
                                           {"activations", Activations},
                                           {"temporary", Temporary}});
}

struct BytesByKind {
  std::array<Bytes, 5> bytes{};

  Bytes& operator[](MemoryKind kind) { return bytes[static_cast<std::size_t>(kind)]; }
  Bytes operator[](MemoryKind kind) const { return bytes[static_cast<std::size_t>(kind)]; }

  [[nodiscard]] Bytes total() const { return bytes[0] + bytes[1] + bytes[2] + bytes[3] + bytes[4]; }

  BytesByKind& add(const BytesByKind& other, std::int64_t times = 1) {
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] += other.bytes[i] * times;
    return *this;
  }
  friend bool operator==(const BytesByKind&, const BytesByKind&) = default;
};

}  // namespace rankcast
