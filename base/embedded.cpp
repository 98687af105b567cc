// Look-ups among the embedded files, whose table cmake/Embed.cmake writes.
#include "base/embedded.h"

#include <algorithm>

namespace rankcast {

std::optional<std::string_view> embedded_text(std::string_view path) {
  const auto files = embedded_files();
  const auto found = std::ranges::lower_bound(files, path, {}, &EmbeddedFile::path);
  if (found == files.end() || found->path != path) return std::nullopt;
  return found->text;
}

std::vector<std::string> embedded_names(std::string_view folder) {
  const std::string prefix = std::string(folder) + (folder.ends_with('/') ? "" : "/");
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.path.starts_with(prefix)) continue;
    const std::string_view name = file.path.substr(prefix.size());
    if (name.find('/') == std::string_view::npos) names.emplace_back(name.substr(0, name.rfind('.')));
  }
  return names;
}

}  // namespace rankcast
