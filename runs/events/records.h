// The framing of an event file: each record is a length and a payload, both with a checksum.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "runs/events/event_reader.h"

namespace rankcast {

/// CRC-32C, rotated and offset as TensorFlow's record writer stores it.
std::uint32_t masked_crc32c(std::string_view bytes);

/// The number whose bytes open `bytes`, which must hold that many.
template <class Number>
Number little_endian(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  return number;
}

/// Holds one block of the input at a time, however long the input is.
class RecordReader {
 public:
  explicit RecordReader(FileBlocks input) : input_(std::move(input)) {}

  /// The next payload, valid until the next call. Nothing at the end, or at the first damage.
  std::optional<std::string_view> next();

  /// Meaningful once `next` has given nothing.
  [[nodiscard]] FileEnd end() const { return end_; }
  /// Of the first record not yet given.
  [[nodiscard]] Bytes offset() const { return offset_; }

 private:
  /// The next `count` bytes, or fewer where the input ends.
  std::string_view peek(std::size_t count);
  std::nullopt_t stop(FileEnd end);

  FileBlocks input_;
  std::string buffer_;
  std::size_t position_ = 0;
  Bytes offset_;
  FileEnd end_ = FileEnd::Clean;
};

/// Whether the file opens with a length and that length's checksum.
bool opens_with_record(const Path& file);

}  // namespace rankcast
