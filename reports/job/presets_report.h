// The built-in models, GPUs, clusters and frameworks.
#pragma once

#include <cstdint>
#include <string>

#include "base/names.h"
#include "reports/table.h"

namespace rankcast {

enum class PresetKind : std::uint8_t { Models, Gpus, Clusters, Frameworks };

constexpr auto names_of(PresetKind /*tag*/) {
  using enum PresetKind;
  return std::to_array<Named<PresetKind>>(
      {{"models", Models}, {"gpus", Gpus}, {"clusters", Clusters}, {"frameworks", Frameworks}});
}

std::string render_presets(PresetKind kind, Format format);

}  // namespace rankcast
