// CSV as spreadsheets write it: commas, semicolons or tabs, quoted cells, blank and title rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace rankcast {

struct CsvRow {
  Place place;
  std::vector<std::string> cells;  // trimmed
};

struct CsvTable {
  CsvRow header;
  std::vector<CsvRow> rows;
  char separator = ',';
  bool has_decimal_commas = false;  // some cell, such as 2,5, can only be read that way

  /// Compared as `same_word` does.
  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const;
  /// A finite number; with a separator other than the comma, a decimal comma is read too. Refuses a
  /// point or a comma that may group thousands.
  [[nodiscard]] double number(const CsvRow& row, std::size_t column) const;
};

/// The separator that a line uses outside its quotes.
char detect_separator(std::string_view line);
/// The cells of one line.
std::vector<std::string> split_csv_line(std::string_view line, char separator);
/// Every row that is not blank.
std::vector<CsvRow> parse_csv_rows(std::string_view text, const Place& origin);
/// The header is the first row that holds all of `required`; rows above it are titles.
/// Every row has as many cells as the header.
CsvTable parse_csv(std::string_view text, const Place& origin, std::span<const std::string_view> required);

}  // namespace rankcast
