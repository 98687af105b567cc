// Line ends, encodings and terminal escape codes.
#include "runs/logs/line_splitter.h"

#include <algorithm>

#include "base/file.h"

namespace rankcast {
namespace {

constexpr char kEscape = '\x1b';
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // of a log that was copied from a web page
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kLittleEndianMark = "\xFF\xFE";
constexpr std::string_view kBigEndianMark = "\xFE\xFF";

/// A control sequence is ESC, "[", parameter bytes below "@", and one final byte (ECMA-48, 5.4).
void strip_escapes(std::string_view line, std::string& out) {
  out.clear();
  for (std::size_t at = line.find(kEscape); at != std::string_view::npos; at = line.find(kEscape)) {
    out += line.substr(0, at++);
    if (at < line.size() && line[at] == '[') {
      ++at;
      while (at < line.size() && line[at] >= ' ' && line[at] < '@') ++at;
      if (at < line.size() && line[at] >= '@') ++at;
    }
    line.remove_prefix(at);
  }
  out += line;
}

void replace_no_break_spaces(std::string& line) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < line.size();) {
    const bool is_space = std::string_view(line).substr(at).starts_with(kNoBreakSpace);
    line[kept++] = is_space ? ' ' : line[at];
    at += is_space ? kNoBreakSpace.size() : 1;
  }
  line.resize(kept);
}

}  // namespace

void LineSplitter::feed(std::string_view bytes, const LineSink& sink) {
  if (encoding_ == Encoding::Utf8) {
    split(bytes, sink);
    return;
  }
  undecoded_ += bytes;
  if (undecoded_.size() >= kUtf8Mark.size()) decode(sink);
}

void LineSplitter::finish(const LineSink& sink) {
  if (encoding_ == Encoding::Unknown) decode(sink);
  if (!partial_.empty()) give(partial_, sink);
  *this = LineSplitter(name_);
}

void LineSplitter::decode(const LineSink& sink) {
  const std::string_view bytes = undecoded_;
  const bool little_endian = bytes.starts_with(kLittleEndianMark);
  if (!little_endian && !bytes.starts_with(kBigEndianMark)) {
    encoding_ = Encoding::Utf8;
    split(bytes.substr(bytes.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0), sink);
    undecoded_.clear();
    return;
  }
  encoding_ = Encoding::Utf16;
  std::size_t whole = bytes.size() / 2 * 2;
  const auto high_byte = static_cast<unsigned char>(bytes[whole - (little_endian ? 1 : 2)]);
  if ((high_byte & 0xFCU) == 0xD8U) whole -= 2;  // the first half of a surrogate pair
  split(decode_text(undecoded_.substr(0, whole), name_), sink);
  undecoded_.erase(2, whole - 2);
}

void LineSplitter::split(std::string_view text, const LineSink& sink) {
  // Each search is kept until it is passed, so text without one kind of line end is searched for it once.
  std::size_t next_return = text.find('\r');
  std::size_t next_newline = text.find('\n');
  for (std::size_t at = 0; at < text.size();) {
    if (next_return < at) next_return = text.find('\r', at);
    if (next_newline < at) next_newline = text.find('\n', at);
    const std::size_t end = std::min(next_return, next_newline);
    if (end == std::string_view::npos) {
      partial_ += text.substr(at);
      after_return_ = false;
      break;
    }
    const bool second_of_pair = after_return_ && end == at && end == next_newline;
    after_return_ = end == next_return;
    if (!second_of_pair) {
      if (partial_.empty() && !after_return_) {
        give(text.substr(at, end + 1 - at), sink);
      } else {
        give(partial_.append(text.substr(at, end - at)).append(1, '\n'), sink);
        partial_.clear();
      }
      ++number_;
    }
    at = end + 1;
  }
  if (partial_.size() > kLongestLine) {
    const std::size_t border = partial_.find_last_of("|,");
    const bool near_end = border != std::string::npos && border > kLongestLine / 2;
    const std::size_t length = near_end ? border + 1 : partial_.size();
    give(std::string_view(partial_).substr(0, length), sink);
    partial_.erase(0, length);
  }
}

void LineSplitter::give(std::string_view line, const LineSink& sink) {
  const bool has_no_break_space = line.find(kNoBreakSpace) != std::string_view::npos;
  if (has_no_break_space || line.find(kEscape) != std::string_view::npos) {
    strip_escapes(line, cleaned_);
    if (has_no_break_space) replace_no_break_spaces(cleaned_);
    line = cleaned_;
  }
  sink(line, number_);
}

}  // namespace rankcast
