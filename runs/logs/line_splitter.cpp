// Line ends and terminal escape codes.
#include "runs/logs/line_splitter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"

namespace rankcast {

void LineSplitter::finish(const LineSink& sink) {
  if (!partial_.empty()) give(partial_, sink);
  *this = LineSplitter(name_);
}

void LineSplitter::feed(std::string_view text, const LineSink& sink) {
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
  if (std::exchange(at_start_, false)) line.remove_prefix(byte_order_mark_length(line, Place::in(name_)));
  if (line.find('\x1b') != std::string_view::npos || line.find(kNoBreakSpace) != std::string_view::npos) {
    cleaned_ = line;
    strip_escape_codes(cleaned_);
    replace_all(cleaned_, kNoBreakSpace, " ");
    line = cleaned_;
  }
  sink(line, number_);
}

}  // namespace rankcast
