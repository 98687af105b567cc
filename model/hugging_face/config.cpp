// Looks a setting up in the file, then among the defaults.
#include "model/hugging_face/config.h"

#include <algorithm>

#include "base/values.h"

namespace rankcast::hugging_face {
namespace {

const Node* find_in(const Node& map, const Key& key) {
  for (const std::string_view name : key.names()) {
    if (const Node* node = map.find_path(name)) return node;
  }
  return nullptr;
}

}  // namespace

const Node* Config::stated(const Key& key) const { return find_in(file_, key); }

const Node* Config::find(const Key& key) const {
  const Node* node = stated(key);
  return node != nullptr ? node : find_in(defaults_, key);
}

const Node& Config::required(const Key& key) const {
  const Node* node = find(key);
  if (node == nullptr)
    fail(file_.place(), "{} is missing, and this model_type has no default for it; add it",
         key.names().front());
  return *node;
}

bool Config::is_null(std::string_view key) const {
  return std::ranges::any_of(file_.children(),
                             [&](const Node& node) { return node.key() == key && node.is_null(); });
}

bool Config::flag(const Key& key) const {
  const Node* node = find(key);
  return node != nullptr && as_bool(*node);
}

std::int64_t Config::size(const Key& key, std::int64_t most) const {
  return as_integer(required(key), 1, most);
}

std::int64_t Config::size_or(const Key& key, std::int64_t most, std::int64_t fallback) const {
  return find(key) != nullptr ? size(key, most) : fallback;
}

std::int64_t Config::count(const Key& key, std::int64_t most) const {
  const Node* node = find(key);
  return node != nullptr ? as_integer(*node, 0, most) : 0;
}

void Config::warn(std::string_view message) const {
  const std::string file = file_.place().at_line(0).text();
  warnings_.push_back(fmt::format("{}{}{}", file, file.empty() ? "" : ": ", message));
}

}  // namespace rankcast::hugging_face
