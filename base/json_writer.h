// Writes JSON straight into a string: building a tree first would cost more than an estimate does.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/node.h"
#include "base/units.h"

namespace rankcast {

/// A number that is not finite becomes the string "nan", "inf" or "-inf". Invalid UTF-8 becomes U+FFFD.
class JsonWriter {
 public:
  enum class Style : std::uint8_t { OneLine, Indented };
  explicit JsonWriter(Style style = Style::OneLine);
  JsonWriter(JsonWriter&& other) noexcept;
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name);
  /// For a name that needs no escapes, as no literal does.
  JsonWriter& plain_key(std::string_view name) { return quoted(name); }
  template <std::size_t Size>
  JsonWriter& key(const char (&name)[Size]) {  // NOLINT(modernize-avoid-c-arrays)
    return plain_key({name, Size - 1});
  }

  JsonWriter& null();
  JsonWriter& value(bool flag);
  JsonWriter& value(std::int64_t number);
  JsonWriter& value(double number);
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(const Node& node);
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    return value(static_cast<std::int64_t>(number));
  }
  template <class Tag, class Number>
  JsonWriter& value(Quantity<Tag, Number> quantity) {
    return value(quantity.value);
  }
  template <class T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  template <class Name, class T>
  JsonWriter& field(const Name& name, const T& content) {
    return key(name).value(content);
  }

  [[nodiscard]] std::string text() const { return std::string(view()); }
  /// The same, until more is written.
  [[nodiscard]] std::string_view view() const;

 private:
  struct Output;  // keeps RapidJSON's headers out of this one

  /// Calls `event` with the library's writer for this style.
  template <class Event>
  JsonWriter& write(Event event);
  char* room_for(std::size_t bytes);
  JsonWriter& raw(std::string_view json);
  JsonWriter& quoted(std::string_view plain);

  Style style_;
  std::unique_ptr<Output> output_;
};

}  // namespace rankcast
