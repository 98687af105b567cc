// Cuts a stream of bytes into clean lines, in bounded memory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace rankcast {

/// Lines end at "\n", "\r" or both, and come out as UTF-8 without colour codes or no-break spaces, ending in
/// "\n". One that is longer than `kLongestLine` comes in parts of over half that length, cut between fields,
/// of which only the last ends so.
class LineSplitter {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;
  using LineSink = std::function<void(std::string_view line, std::int64_t number)>;

  explicit LineSplitter(std::string name) : name_(std::move(name)) {}

  void feed(std::string_view bytes, const LineSink& sink);
  /// Gives out a last line that has no end, and expects the start of a new file.
  void finish(const LineSink& sink);

 private:
  enum class Encoding : std::uint8_t { Unknown, Utf8, Utf16 };

  void decode(const LineSink& sink);
  void split(std::string_view text, const LineSink& sink);
  void give(std::string_view line, const LineSink& sink);

  std::string name_;
  Encoding encoding_ = Encoding::Unknown;
  std::string undecoded_;  // under UTF-16 it keeps the byte-order mark at its front
  std::string partial_;
  std::string cleaned_;
  std::int64_t number_ = 1;
  bool after_return_ = false;
};

}  // namespace rankcast
