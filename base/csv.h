// CSV as spreadsheets write it: commas, semicolons or tabs, quoted cells, blank and title rows.
#pragma once

#include <functional>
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
  /// A finite number, with a decimal point or comma. Refuses one that may group thousands.
  [[nodiscard]] double number(const CsvRow& row, std::size_t column) const;
};

/// Cuts the first row of `text` into trimmed cells, without copying them: a doubled quote stays doubled.
/// Returns the row's length with its line end, or nothing if the text ends inside quotes.
std::optional<std::size_t> split_csv_row(std::string_view text, char separator,
                                         std::vector<std::string_view>& cells);

/// A table without rows, if the first row of `text` is its header under one of the separators.
std::optional<CsvTable> read_csv_header(std::string_view text, const Place& place,
                                        const std::function<bool(const CsvTable&)>& is_header);

/// A cell's number, in which a comma is a decimal mark.
std::optional<double> parse_csv_number(std::string_view cell);
/// Whether `mark` stands as in 1,024 and 12.500, and not as in 0,125 or 1,25.
bool may_group_thousands(std::string_view cell, char mark);

/// Every row that is not blank, of a file without a header. Its separator is the one that it holds most
/// often.
std::vector<CsvRow> parse_csv_rows(std::string_view text, const Place& origin);
/// The header is the first row that holds all of `required`; rows above it are titles.
/// Every row has as many cells as the header.
CsvTable parse_csv(std::string_view text, const Place& origin, std::span<const std::string_view> required);

}  // namespace rankcast
