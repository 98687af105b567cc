// The lines of a text, one at a time: a list of all of them can take sixteen times the text's own memory.
#pragma once

#include <cstddef>
#include <iterator>
#include <string_view>

namespace rankcast {

struct NumberedLine {
  std::string_view text;  // without its line break
  int number = 0;         // from 1
};

/// A range of `NumberedLine`, and its own iterator. A line break at the end opens no further line.
class NumberedLines {
 public:
  using value_type = NumberedLine;
  using difference_type = std::ptrdiff_t;

  explicit NumberedLines(std::string_view text) : rest_(text), length_(text.find('\n')) {}

  [[nodiscard]] NumberedLines begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  NumberedLine operator*() const { return {rest_.substr(0, length_), number_}; }
  NumberedLines& operator++() {
    rest_.remove_prefix(length_ == std::string_view::npos ? rest_.size() : length_ + 1);
    length_ = rest_.find('\n');
    ++number_;
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }

 private:
  std::string_view rest_;
  std::size_t length_;
  int number_ = 1;
};

}  // namespace rankcast
