// Writes TensorBoard event files, byte by byte and with no protobuf library.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "runs/events/records.h"

namespace rankcast::test {

template <class Number>
std::string raw(Number number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  return {bytes.begin(), bytes.end()};
}

inline std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

inline std::string integer_field(int field, std::int64_t number) {
  return varint(field << 3) + varint(number);
}
inline std::string double_field(int field, double number) { return varint((field << 3) | 1) + raw(number); }
inline std::string float_field(int field, float number) { return varint((field << 3) | 5) + raw(number); }
inline std::string bytes_field(int field, std::string_view bytes) {
  return varint((field << 3) | 2) + varint(bytes.size()) + std::string(bytes);
}

inline std::string record(const std::string& payload) {
  const std::string length = raw<std::uint64_t>(payload.size());
  return length + raw(masked_crc32c(length)) + payload + raw(masked_crc32c(payload));
}

/// The record of an event with one summary value, whose fields after the tag are `rest`.
inline std::string value_record(std::string_view tag, std::int64_t step, const std::string& rest) {
  return record(double_field(1, 1.7e9 + static_cast<double>(step)) + integer_field(2, step) +
                bytes_field(5, bytes_field(1, bytes_field(1, tag) + rest)));
}

inline std::string scalar_record(std::string_view tag, std::int64_t step, double value) {
  return value_record(tag, step, float_field(2, static_cast<float>(value)));
}

}  // namespace rankcast::test
