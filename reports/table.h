// Rows of text, laid out for a terminal, a spreadsheet or Markdown.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"

namespace rankcast {

enum class Format : std::uint8_t { Table, Json, Csv, Markdown };

constexpr auto names_of(Format /*tag*/) {
  using enum Format;
  return std::to_array<Named<Format>>(
      {{"table", Table}, {"json", Json}, {"csv", Csv}, {"markdown", Markdown}});
}

enum class Align : std::uint8_t { Left, Right };

struct Column {
  std::string title;
  Align align = Align::Right;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

/// The columns that text takes on a terminal: none for a colour code, two for a wide character.
std::size_t display_width(std::string_view text);

// In what these three return, users' text is only text: never an escape sequence, a formula or markup. The
// codes of reports/colour.h are kept only for a terminal, and only if `coloured`.

/// Text outside a table: for a terminal, or for Markdown.
std::string render_line(std::string_view text, Format format, bool coloured = false);
/// One row, for a file that is too long to hold as a `Table`.
std::string csv_line(const std::vector<std::string>& row);
/// Any format but JSON.
std::string render(const Table& table, Format format, bool coloured = false);

}  // namespace rankcast
