// Writes a document as YAML that a person would be glad to edit.
#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/document.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace rankcast {
namespace {

/// Whether the text survives without quotes, in a block and between brackets.
bool is_bare(std::string_view text) {
  const auto is_safe = [](char c) {
    return is_alphanumeric(c) || std::string_view("_-+./ ").find(c) != std::string_view::npos;
  };
  return !text.empty() && text == trim(text) && std::ranges::all_of(text, is_safe) &&
         !same_word(text, "null") && text != "-" && !text.starts_with("- ") && !text.starts_with("---") &&
         !text.starts_with("...") && !text.starts_with("//");
}

/// Whether this or another YAML reader would take the bare text for a number or a boolean.
bool looks_typed(std::string_view text) {
  static constexpr std::array<std::string_view, 8> kWords{"true", "false", "yes",  "no",
                                                          "on",   "off",   ".nan", ".inf"};
  return parse_number(text) ||
         std::ranges::any_of(kWords, [&](std::string_view word) { return same_word(text, word); });
}

std::string scalar_text(const std::string& text, bool is_string) {
  return is_bare(text) && !(is_string && looks_typed(text)) ? text : JsonWriter().value(text).text();
}

/// YAML looks for a key's colon no further than 1024 characters on.
std::string key_text(const std::string& key, std::size_t indent) {
  constexpr std::size_t kLongestPlainKey = 1000;
  const std::string text = scalar_text(key, /*is_string=*/false);
  return text.size() <= kLongestPlainKey ? text : "? " + text + '\n' + std::string(indent, ' ');
}

bool fits_one_line(const Node& node) {
  const auto is_leaf = [](const Node& item) { return item.children().empty(); };
  return is_leaf(node) || (node.is_list() && std::ranges::all_of(node.children(), is_leaf));
}

std::string one_line(const Node& node) {
  if (node.is_null()) return "null";
  if (node.is_map()) return "{}";
  if (node.is_scalar()) return scalar_text(node.scalar(), node.kind() == Node::Kind::Text);
  std::string items;
  for (const Node& item : node.children()) items += (items.empty() ? "" : ", ") + one_line(item);
  return "[" + items + "]";
}

/// The first line's indentation is already written.
void write_block(const Node& node, std::size_t indent, std::string& text) {
  if (fits_one_line(node)) {
    text += one_line(node) + '\n';
    return;
  }
  for (const Node& child : node.children()) {
    if (&child != node.children().data()) text.append(indent, ' ');
    if (node.is_list()) {
      text += "- ";
    } else {
      text += key_text(child.key(), indent) + ':';
      text += fits_one_line(child) ? " " : '\n' + std::string(indent + 2, ' ');
    }
    write_block(child, indent + 2, text);
  }
}

}  // namespace

std::string to_yaml(const Node& node) {
  std::string text;
  write_block(node, 0, text);
  return text;
}

}  // namespace rankcast
