// Protobuf's wire format, as far as event files need it. It is not left to a library because conda-forge
// lacks protozero, and libprotobuf would slow every start of the program.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string_view>

#include "runs/events/records.h"

namespace rankcast::wire {

/// Thrown where bytes are no message.
struct Malformed : std::exception {};

enum class Type : std::uint8_t { Varint = 0, Fixed64 = 1, Nested = 2, Fixed32 = 5 };

/// A field's number and type in one, as they are stored.
constexpr std::uint64_t key(std::uint64_t number, Type type) {
  return (number << 3U) | static_cast<std::uint64_t>(type);
}

struct Field {
  std::uint64_t key = 0;
  std::uint64_t bits = 0;  // of a number
  std::string_view bytes;  // of a string, a message or a packed list
};

// Each of these removes what it reads from the front of `rest`.

inline std::string_view take_bytes(std::string_view& rest, std::uint64_t count) {
  if (count > rest.size()) throw Malformed();
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

inline std::uint64_t take_varint(std::string_view& rest) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  throw Malformed();
}

/// Inlined, it joins its caller's switch on the key, which saves up to a tenth of the time to read a file.
[[gnu::always_inline]] inline Field take_field(std::string_view& rest) {
  const std::uint64_t stored = take_varint(rest);
  if (stored >> 3U == 0) throw Malformed();  // fields count from 1
  switch (static_cast<Type>(stored & 7U)) {
    case Type::Varint:
      return {.key = stored, .bits = take_varint(rest)};
    case Type::Fixed64:
      return {.key = stored, .bits = little_endian<std::uint64_t>(take_bytes(rest, 8))};
    case Type::Fixed32:
      return {.key = stored, .bits = little_endian<std::uint32_t>(take_bytes(rest, 4))};
    case Type::Nested: {
      const std::uint64_t length = take_varint(rest);
      return {.key = stored, .bytes = take_bytes(rest, length)};
    }
  }
  throw Malformed();
}

/// The next field of that number and type, past any others.
inline std::optional<Field> take_field(std::string_view& rest, std::uint64_t number, Type type) {
  while (!rest.empty()) {
    if (const Field field = take_field(rest); field.key == key(number, type)) return field;
  }
  return std::nullopt;
}

}  // namespace rankcast::wire
