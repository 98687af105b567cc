// Look-ups among the embedded files, whose table cmake/embed.cpp writes.
#include "base/embedded.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/document.h"

namespace rankcast {
namespace {

const EmbeddedFile* find_embedded(std::string_view path) {
  const auto files = embedded_files();
  const auto found = std::ranges::lower_bound(files, path, {}, &EmbeddedFile::path);
  return found != files.end() && found->path == path ? &*found : nullptr;
}

/// Moves as many nodes from the front of `rest` into `parent`, each with its children and their words.
void take_children(EmbeddedFile& rest, std::uint32_t count, Node& parent) {
  parent.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const EmbeddedNode row = rest.nodes.front();
    Node& child =
        parent.emplace(rest.words.substr(0, row.key_size), static_cast<Node::Kind>(row.kind),
                       rest.words.substr(row.key_size, row.scalar_size), parent.place().at_line(row.line));
    rest.nodes = rest.nodes.subspan(1);
    rest.words.remove_prefix(row.key_size + row.scalar_size);
    if (row.children > 0) take_children(rest, row.children, child);
  }
}

}  // namespace

std::optional<std::string_view> embedded_text(std::string_view path) {
  const EmbeddedFile* file = find_embedded(path);
  return file != nullptr ? std::optional(file->text) : std::nullopt;
}

const Node* embedded_document(std::string_view path) {
  const EmbeddedFile* file = find_embedded(path);
  if (file == nullptr || file->nodes.empty()) return nullptr;
  static std::mutex mutex;
  static auto& built = *new std::map<const EmbeddedFile*, Node>;  // never freed, which would slow every exit
  const std::scoped_lock lock(mutex);
  if (const auto found = built.find(file); found != built.end()) return &found->second.children().front();
  EmbeddedFile rest = *file;
  Node& holder = built.emplace(file, Node::list(Place::in(std::string(path)))).first->second;
  take_children(rest, 1, holder);
  return &holder.children().front();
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
