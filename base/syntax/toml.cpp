// TOML through toml++.
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 32
// toml++ 3.3 asserts, or under NDEBUG assumes, things that broken input such as "[=a]" makes false.
// With neither, it goes on to report the error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include "base/lines.h"
#include "base/syntax/builder.h"
#include "base/syntax/parsers.h"
#include "base/text.h"
#include "base/utf8.h"

namespace rankcast::syntax {
namespace {

using Kind = Node::Kind;

constexpr Bytes kLargestToml = kMiB;
// Each dot of a key is a level that toml++ recurses through without a limit of its own.
constexpr int kMostDotsInLine = 1000;

void check_size(std::string_view text, const Builder& builder) {
  if (std::ssize(text) > kLargestToml.value) {
    fail(builder.place(0), "the text is over TOML's limit of {}", format_bytes(kLargestToml));
  }
  for (const auto [line, number] : NumberedLines(text)) {
    if (std::ranges::count(line, '.') > kMostDotsInLine) {
      fail(builder.place(number - 1), "this line is over the limit of {} dots; split it", kMostDotsInLine);
    }
  }
}

/// toml++ up to 3.4 has undefined behaviour when it asks whether a letter such as U+00E9 is a space, but
/// never asks it of a character above U+FFFF. So it is given the letters moved to the private use plane 16.
constexpr char32_t kPrivatePlane = 0x100000;

/// Moves the characters outside ASCII from the plane that starts at `from` to the one that starts at `to`.
std::string moved(std::string_view text, char32_t from, char32_t to) {
  std::string result;
  while (!text.empty()) {
    const char32_t code = take_character(text).value_or(kReplacementCharacter);
    append_character(result, code >= from + 0x80 && code <= from + 0xFFFF ? code - from + to : code);
  }
  return result;
}

std::string moved_back(std::string_view text) { return moved(text, kPrivatePlane, 0); }

int line_offset(const toml::source_region& source) {
  return std::max(static_cast<int>(source.begin.line) - 1, 0);
}

std::string plain_text(const toml::node& node) {
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  std::ostringstream text;
  if (const auto* date = node.as_date()) text << date->get();
  if (const auto* time = node.as_time()) text << time->get();
  if (const auto* moment = node.as_date_time()) text << moment->get();
  return text.str();
}

/// toml++ sorts a table by key.
auto in_written_order(const toml::table& table) {
  std::vector<std::pair<std::string_view, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(key.str(), &value);
  std::ranges::sort(entries, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  return entries;
}

void add(const toml::node& node, Builder& builder) {
  const int line = line_offset(node.source());
  if (const auto* table = node.as_table()) {
    builder.add(Kind::Map, {}, line);
    for (const auto& [key, value] : in_written_order(*table)) {
      builder.key(moved_back(key), line_offset(value->source()));
      add(*value, builder);
    }
    builder.close();
  } else if (const auto* array = node.as_array()) {
    builder.add(Kind::List, {}, line);
    for (const toml::node& item : *array) add(item, builder);
    builder.close();
  } else if (const auto* text = node.as_string()) {
    builder.add(Kind::Text, moved_back(text->get()), line);
  } else {
    builder.add(Kind::Plain, plain_text(node), line);
  }
}

}  // namespace

Node parse_toml(std::string_view text, const Place& origin) {
  Builder builder(origin);
  check_size(text, builder);
  try {
    add(toml::parse(moved(text, 0, kPrivatePlane)), builder);
  } catch (const toml::parse_error& error) {
    std::string_view reason = error.description();
    if (const std::size_t colon = reason.find(": "); colon != std::string_view::npos)
      reason.remove_prefix(colon + 2);
    fail(builder.place(line_offset(error.source())), "this is not valid TOML: {}",
         excerpt(moved_back(reason)));
  }
  return builder.take();
}

}  // namespace rankcast::syntax
