// A report of headings, lines and tables, laid out for a terminal or as Markdown.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/units.h"
#include "reports/table.h"

namespace rankcast {

inline constexpr std::size_t kScreenColumns = 100;

/// ANSI codes.
enum class Tone : std::uint8_t {
  Bold = 1,
  Faint = 2,
  Red = 31,
  Green = 32,
  Yellow = 33,
  Blue = 34,
  Magenta = 35,
  Cyan = 36
};

std::string painted(std::string_view text, Tone tone);

/// A bar that is `width` characters long for a share of 1, in eighths of a character.
std::string bar(double share, int width);

/// "41.2%".
std::string format_percent(double share);

/// Parts of a time without titles: each row a name, its seconds, its share and a bar. A part that would
/// show as 0.0% gets no row.
Table shares_table();
void add_share(Table& table, std::string_view name, Seconds part, Seconds whole, Tone tone);

/// Text may be painted: the colour is dropped unless the sheet is a coloured table.
class Sheet {
 public:
  explicit Sheet(Format format, bool coloured = false) : format_(format), coloured_(coloured) {}

  /// Starts a paragraph.
  void gap();
  void heading(std::string_view text);
  /// Broken between words where it is wider than the screen.
  void line(std::string_view text);
  /// Items on one line, broken only between them.
  void items(std::span<const std::string> parts, std::string_view separator);
  void table(const Table& table);
  /// Lines whose alignment matters.
  void drawing(std::string_view lines);

  [[nodiscard]] std::string text() const;

 private:
  Format format_;
  bool coloured_;
  std::string text_;
};

}  // namespace rankcast
