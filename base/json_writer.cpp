// JSON text: separators, escapes and numbers.
#include "base/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "base/utf8.h"

namespace rankcast {
namespace {

template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  text.append(digits.data(), end - digits.data());
}

constexpr bool needs_care(char c) { return c == '"' || c == '\\' || c < ' ' || c > '~'; }

void append_escaped(std::string& text, char32_t code) {
  if (code == '"' || code == '\\') {
    text += {'\\', static_cast<char>(code)};
  } else if (code == '\n') {
    text += "\\n";
  } else if (is_control(code)) {
    text += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
  } else {
    append_character(text, code);
  }
}

}  // namespace

JsonWriter& JsonWriter::begin_object() { return open('{'); }
JsonWriter& JsonWriter::end_object() { return close('}'); }
JsonWriter& JsonWriter::begin_array() { return open('['); }
JsonWriter& JsonWriter::end_array() { return close(']'); }
JsonWriter& JsonWriter::null() { return literal("null"); }
JsonWriter& JsonWriter::value(bool flag) { return literal(flag ? "true" : "false"); }

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  if (style_ == Style::Indented) text_ += ' ';
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::value(std::int64_t number) {
  separate();
  append_number(text_, number);
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (std::isnan(number)) return value("nan");
  if (std::isinf(number)) return value(number > 0 ? "inf" : "-inf");
  separate();
  append_number(text_, number);
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
  quote(text);
  return *this;
}

JsonWriter& JsonWriter::value(const Node& node) {
  switch (node.kind()) {
    case Node::Kind::Plain:
      return plain(node.scalar());
    case Node::Kind::Text:
      return value(node.scalar());
    case Node::Kind::List:
      begin_array();
      for (const Node& item : node.children()) value(item);
      return end_array();
    case Node::Kind::Map:
      begin_object();
      for (const Node& item : node.children()) field(item.key(), item);
      return end_object();
    case Node::Kind::Null:
      break;
  }
  return null();
}

JsonWriter& JsonWriter::plain(std::string_view text) {
  if (same_word(text, "true")) return value(true);
  if (same_word(text, "false")) return value(false);
  if (const auto integer = parse_integer(text)) return value(*integer);
  if (const auto number = parse_number(text)) return value(*number);
  return value(text);
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  separate();
  text_ += text;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
  ++depth_;
  first_ = true;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  --depth_;
  if (!first_) break_line();
  text_ += bracket;
  first_ = false;
  return *this;
}

void JsonWriter::separate() {
  if (!after_key_ && depth_ > 0) {
    if (!first_) text_ += ',';
    break_line();
  }
  first_ = false;
  after_key_ = false;
}

void JsonWriter::break_line() {
  if (style_ == Style::OneLine) return;
  text_ += '\n';
  text_.append(2 * static_cast<std::size_t>(depth_), ' ');
}

void JsonWriter::quote(std::string_view text) {
  text_ += '"';
  while (!text.empty()) {
    const auto ordinary = std::ranges::find_if(text, [](char c) { return needs_care(c); }) - text.begin();
    text_ += text.substr(0, ordinary);
    text.remove_prefix(ordinary);
    if (!text.empty()) append_escaped(text_, take_character(text).value_or(kReplacementCharacter));
  }
  text_ += '"';
}

}  // namespace rankcast
