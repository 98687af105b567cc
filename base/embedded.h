// Data files that are compiled into the binary, so that it runs from anywhere.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankcast {

struct EmbeddedFile {
  std::string_view path;  // in the source tree: "configs/gpus/l40s.yaml"
  std::string_view text;
};

/// Sorted by path.
std::span<const EmbeddedFile> embedded_files();

std::optional<std::string_view> embedded_text(std::string_view path);

/// The names, without extension, of the files directly in `folder` ("configs/gpus").
std::vector<std::string> embedded_names(std::string_view folder);

}  // namespace rankcast
