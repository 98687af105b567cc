// Checksums and framing of event records.
#include "runs/events/records.h"

#include <isa-l/crc.h>

#include <limits>
#include <utility>

#include "base/file.h"

namespace rankcast {
namespace {

constexpr std::size_t kLengthSize = sizeof(std::uint64_t);
constexpr std::size_t kCrcSize = sizeof(std::uint32_t);
constexpr std::size_t kHeaderSize = kLengthSize + kCrcSize;
constexpr std::uint64_t kLargestPayload = std::numeric_limits<int>::max();  // protobuf's own limit

/// Whether the last four bytes are the checksum of the rest.
bool checksum_holds(std::string_view bytes) {
  const std::size_t size = bytes.size() - kCrcSize;
  return masked_crc32c(bytes.substr(0, size)) == little_endian<std::uint32_t>(bytes.substr(size));
}

}  // namespace

std::uint32_t masked_crc32c(std::string_view bytes) {
  // ISA-L uses the processor's CRC instruction. It only reads the bytes, though it takes them as writable.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  const std::uint32_t crc = crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

std::optional<std::string_view> RecordReader::next() {
  const std::string_view header = peek(kHeaderSize);
  if (header.size() < kHeaderSize) return stop(header.empty() ? FileEnd::Clean : FileEnd::Truncated);
  if (!checksum_holds(header)) return stop(FileEnd::BadCrc);
  const auto length = little_endian<std::uint64_t>(header);
  if (length > kLargestPayload) return stop(FileEnd::BadEvent);

  const std::size_t size = kHeaderSize + length + kCrcSize;
  const std::string_view record = peek(size);
  if (record.size() < size) return stop(FileEnd::Truncated);
  if (!checksum_holds(record.substr(kHeaderSize))) return stop(FileEnd::BadCrc);
  position_ += size;
  offset_ += Bytes{static_cast<std::int64_t>(size)};
  return record.substr(kHeaderSize, length);
}

std::string_view RecordReader::peek(std::size_t count) {
  // A block at a time, so that a false length claims no more memory than the input really holds.
  for (std::string_view block; buffer_.size() - position_ < count && !(block = input_()).empty();)
    buffer_.erase(0, std::exchange(position_, 0)).append(block);
  return std::string_view(buffer_).substr(position_, count);
}

std::nullopt_t RecordReader::stop(FileEnd end) {
  end_ = end;
  return std::nullopt;
}

bool opens_with_record(const Path& file) {
  const std::string header = read_start(file, Bytes{kHeaderSize});
  return header.size() == kHeaderSize && checksum_holds(header);
}

}  // namespace rankcast
