// JSON text through RapidJSON's writers.
#include "base/json_writer.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "base/utf8.h"

namespace rankcast {
namespace {

/// Whether it is a whole number as JSON writes it, as most of a job's are.
bool is_json_count(std::string_view text) {
  return !text.empty() && text.size() < 19 && (text.front() != '0' || text.size() == 1) &&
         std::ranges::all_of(text, is_digit);
}

}  // namespace

struct JsonWriter::Output {
  static constexpr std::size_t kUsualSize = 1 << 14;  // of an estimate

  rapidjson::StringBuffer text{nullptr, kUsualSize};
  rapidjson::Writer<rapidjson::StringBuffer> one_line{text};
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented{text};
};

template <class Event>
JsonWriter& JsonWriter::write(Event event) {
  style_ == Style::OneLine ? event(output_->one_line) : event(output_->indented);
  return *this;
}

/// The library copies a byte at a time. For a value that needs no escapes, it is left only the punctuation.
[[gnu::flatten]] char* JsonWriter::room_for(std::size_t bytes) {
  write([](auto& writer) { writer.RawValue("", 0, rapidjson::kStringType); });
  return output_->text.Push(bytes);
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  std::ranges::copy(json, room_for(json.size()));
  return *this;
}

JsonWriter& JsonWriter::quoted(std::string_view plain) {
  char* json = room_for(plain.size() + 2);
  json[0] = json[plain.size() + 1] = '"';
  std::ranges::copy(plain, json + 1);
  return *this;
}

JsonWriter::JsonWriter(Style style) : style_(style), output_(std::make_unique<Output>()) {
  output_->indented.SetIndent(' ', 2);
}
JsonWriter::JsonWriter(JsonWriter&& other) noexcept = default;
JsonWriter::~JsonWriter() = default;

std::string_view JsonWriter::view() const { return {output_->text.GetString(), output_->text.GetSize()}; }

JsonWriter& JsonWriter::begin_object() {
  return write([](auto& writer) { writer.StartObject(); });
}
JsonWriter& JsonWriter::end_object() {
  return write([](auto& writer) { writer.EndObject(); });
}
JsonWriter& JsonWriter::begin_array() {
  return write([](auto& writer) { writer.StartArray(); });
}
JsonWriter& JsonWriter::end_array() {
  return write([](auto& writer) { writer.EndArray(); });
}
JsonWriter& JsonWriter::null() {
  return write([](auto& writer) { writer.Null(); });
}
JsonWriter& JsonWriter::value(bool flag) {
  return write([&](auto& writer) { writer.Bool(flag); });
}
JsonWriter& JsonWriter::value(std::int64_t number) {
  return write([&](auto& writer) { writer.Int64(number); });
}
JsonWriter& JsonWriter::key(std::string_view name) { return value(name); }

/// With the fewest digits that read back as the same number, which RapidJSON's own algorithm does not always
/// find.
JsonWriter& JsonWriter::value(double number) {
  if (std::isnan(number)) return value("nan");
  if (std::isinf(number)) return value(number > 0 ? "inf" : "-inf");
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return raw({digits.data(), end});
}

JsonWriter& JsonWriter::value(std::string_view text) {
  static constexpr auto kNeedsNoEscape = [] {
    std::array<bool, 256> table{};
    for (unsigned char c = ' '; c <= '~'; ++c) table[c] = c != '"' && c != '\\';
    return table;
  }();
  bool is_plain = true;
#pragma GCC unroll 4
  for (const unsigned char c : text) is_plain &= kNeedsNoEscape[c];
  if (is_plain) return quoted(text);
  const bool only_ascii = std::ranges::all_of(text, is_ascii);
  const std::string valid = only_ascii ? std::string(text) : repaired_utf8(text);
  const auto size = static_cast<unsigned>(valid.size());
  if (only_ascii || !holds_control(valid))
    return write([&](auto& writer) { writer.String(valid.data(), size); });
  // JSON allows the control characters beyond ASCII as they are, but a terminal would obey them.
  rapidjson::StringBuffer json;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>>(json).String(valid.data(),
                                                                                                 size);
  return write(
      [&](auto& writer) { writer.RawValue(json.GetString(), json.GetSize(), rapidjson::kStringType); });
}

JsonWriter& JsonWriter::value(const Node& node) {
  if (node.is_null()) return null();
  if (node.is_list()) {
    begin_array();
    for (const Node& item : node.children()) value(item);
    return end_array();
  }
  if (node.is_map()) {
    begin_object();
    for (const Node& item : node.children()) field(item.key(), item);
    return end_object();
  }
  const std::string& scalar = node.scalar();
  if (node.kind() == Node::Kind::Text) return value(scalar);
  if (is_json_count(scalar)) return raw(scalar);
  if (same_word(scalar, "true")) return value(true);
  if (same_word(scalar, "false")) return value(false);
  if (const std::optional<std::int64_t> integer = parse_integer(scalar)) return value(*integer);
  const std::optional<double> number = parse_number(scalar);
  return number ? value(*number) : value(scalar);
}

}  // namespace rankcast
