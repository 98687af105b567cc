// Writes a document as YAML that a person would be glad to edit, through yaml-cpp's emitter.
#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/document.h"
#include "base/text.h"
#include "base/utf8.h"

namespace rankcast {
namespace {

/// Whether every YAML reader takes the text as it is without quotes. The emitter alone would leave 1:30 bare.
bool is_bare(std::string_view text) {
  const auto is_safe = [](char c) {
    return is_alphanumeric(c) || std::string_view("_-+./ ").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_safe) && text != "-" && !text.starts_with("---") &&
         !text.starts_with("...") && !text.starts_with("//");
}

/// Whether this or another YAML reader would take the bare text for a number or a boolean.
bool looks_typed(std::string_view text) {
  return parse_number(text) || is_among(text, "true|false|yes|no|on|off|.nan|.inf");
}

void emit_scalar(const std::string& text, bool is_string, YAML::Emitter& yaml) {
  if (!is_bare(text) || (is_string && looks_typed(text))) yaml << YAML::DoubleQuoted;
  if (holds_control(text)) yaml << YAML::EscapeNonAscii;
  yaml << repaired_utf8(text);
}

/// A whole document never stands in brackets with its items, as it would then open like JSON.
void emit(const Node& node, YAML::Emitter& yaml, bool is_root = false) {
  // YAML looks for a key's colon no further than 1024 characters on, and an escape takes four for a byte.
  constexpr std::size_t kLongestPlainKey = 250;
  if (node.is_null()) {
    yaml << YAML::LowerNull << YAML::Null;
  } else if (node.is_scalar()) {
    emit_scalar(node.scalar(), node.kind() == Node::Kind::Text, yaml);
  } else {
    const auto is_leaf = [](const Node& item) { return item.children().empty(); };
    if (is_leaf(node) || (!is_root && node.is_list() && std::ranges::all_of(node.children(), is_leaf)))
      yaml << YAML::Flow;
    yaml << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& child : node.children()) {
      if (node.is_map() && child.key().size() > kLongestPlainKey) yaml << YAML::LongKey;
      if (node.is_map()) emit_scalar(child.key(), /*is_string=*/false, yaml);
      emit(child, yaml);
    }
    yaml << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string to_yaml(const Node& node) {
  YAML::Emitter yaml;
  emit(node, yaml, /*is_root=*/true);
  return std::string(yaml.c_str(), yaml.size()) + '\n';
}

}  // namespace rankcast
