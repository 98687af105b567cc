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

namespace rankcast::syntax {
namespace {

using Kind = Node::Kind;

constexpr Bytes kLargestText = kMiB;
// Each dot of a key is a level that toml++ recurses through without a limit of its own.
constexpr int kMostDotsInLine = 1000;

void check_size(std::string_view text, const Builder& builder) {
  if (std::ssize(text) > kLargestText.value) {
    fail(builder.place(0), "the text is over TOML's limit of {}", format_bytes(kLargestText));
  }
  for (const auto [line, number] : NumberedLines(text)) {
    if (std::ranges::count(line, '.') > kMostDotsInLine) {
      fail(builder.place(number - 1), "this line is over the limit of {} dots; split it", kMostDotsInLine);
    }
  }
}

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
      builder.key(key, line_offset(value->source()));
      add(*value, builder);
    }
    builder.close();
  } else if (const auto* array = node.as_array()) {
    builder.add(Kind::List, {}, line);
    for (const toml::node& item : *array) add(item, builder);
    builder.close();
  } else if (const auto* text = node.as_string()) {
    builder.add(Kind::Text, text->get(), line);
  } else {
    builder.add(Kind::Plain, plain_text(node), line);
  }
}

}  // namespace

Node parse_toml(std::string_view text, const Place& origin) {
  Builder builder(origin);
  check_size(text, builder);
  try {
    add(toml::parse(text), builder);
  } catch (const toml::parse_error& error) {
    std::string_view reason = error.description();
    if (const std::size_t colon = reason.find(": "); colon != std::string_view::npos)
      reason.remove_prefix(colon + 2);
    throw GrammarError(builder.place(line_offset(error.source())),
                       "this is not valid TOML: " + excerpt(reason));
  }
  return builder.take();
}

}  // namespace rankcast::syntax
