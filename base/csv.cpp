// Reading CSV: finding the separator and the header, and splitting quoted cells.
#include "base/csv.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/ascii.h"
#include "base/lines.h"
#include "base/text.h"

namespace rankcast {
namespace {

// Commas come last: beside either of the others they are decimal commas.
constexpr std::array kSeparators{';', '\t', ','};
constexpr std::size_t kMostTitleRows = 100;
constexpr std::int64_t kMostRows = 300'000;
constexpr std::int64_t kMostCells = 6'000'000;

bool is_blank(std::span<const std::string> cells) { return std::ranges::all_of(cells, &std::string::empty); }

/// Copies of the cells, in which a doubled quote is one.
std::vector<std::string> copied(std::span<const std::string_view> cells) {
  std::vector<std::string> copies(cells.begin(), cells.end());
  for (std::string& copy : copies) replace_all(copy, R"("")", R"(")");
  return copies;
}

void check_cells(std::int64_t cells, const Place& place) {
  if (cells > kMostCells) fail(place, "the table is over the limit of {} cells", format_count(kMostCells));
}

char commonest_separator(std::string_view text) {
  return std::ranges::max(kSeparators, {}, [&](char c) { return std::ranges::count(text, c); });
}

/// The rows that are not blank. `place` is that of the text's first line.
std::vector<CsvRow> read_rows(std::string_view text, Place place, char separator) {
  std::vector<CsvRow> rows;
  std::vector<std::string_view> cells;
  while (!text.empty()) {
    const auto length = split_csv_row(text, separator, cells);
    if (!length) fail(place, "a quote opens here and is never closed; close it, or double it");
    if (!std::ranges::all_of(cells, &std::string_view::empty)) rows.push_back({place, copied(cells)});
    if (std::ssize(rows) > kMostRows)
      fail(place, "the table is over the limit of {} rows", format_count(kMostRows));
    place.line += static_cast<int>(std::ranges::count(text.substr(0, *length), '\n'));
    text.remove_prefix(*length);
  }
  return rows;
}

/// Spreadsheets write semicolons only where the comma is the decimal mark, and tabs anywhere.
bool shows_decimal_comma(std::string_view cell, char separator) {
  const std::size_t comma = cell.find(',');
  return separator != ',' && comma != std::string_view::npos && parse_integer(cell.substr(0, comma)) &&
         std::ranges::all_of(cell.substr(comma + 1), is_digit) &&
         (separator == ';' || !may_group_thousands(cell, ','));
}

/// `text` opens with the table's header.
void read_body(std::string_view text, CsvTable& table) {
  table.rows = read_rows(text, table.header.place, table.separator);
  table.rows.erase(table.rows.begin());
  const std::size_t width = table.header.cells.size();
  check_cells(std::ssize(table.rows) * std::ssize(table.header.cells), table.header.place);
  for (CsvRow& row : table.rows) {
    if (row.cells.size() > width && !is_blank(std::span(row.cells).subspan(width))) {
      fail(row.place, "this row has {} cells and the header {}; quote any cell that holds the separator",
           row.cells.size(), width);
    }
    row.cells.resize(width);
    for (const std::string& cell : row.cells)
      table.has_decimal_commas |= shows_decimal_comma(cell, table.separator);
  }
}

}  // namespace

std::optional<std::size_t> CsvTable::column(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    if (!same_word(header.cells[i], name)) continue;
    if (found) fail(header.place, "two columns are called {}; keep one of them", excerpt(name));
    found = i;
  }
  return found;
}

double CsvTable::number(const CsvRow& row, std::size_t column) const {
  const auto name = [&] { return excerpt(header.cells.at(column)); };
  if (column >= row.cells.size() || row.cells[column].empty())
    fail(row.place, "{} is empty; write a number", name());
  const std::string& text = row.cells[column];
  if (may_group_thousands(text, has_decimal_commas ? '.' : ',')) {
    fail(row.place,
         "{} = {} may hold a decimal mark or a mark of thousands; write numbers without the latter", name(),
         excerpt(text));
  }
  const auto value = parse_csv_number(text);
  if (!value || !std::isfinite(*value)) {
    fail(row.place, "{} = {} is not a finite number; write one such as 1234.5", name(), excerpt(text));
  }
  return *value;
}

std::optional<std::size_t> split_csv_row(std::string_view text, char separator,
                                         std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t start = 0, end = 0;; start = ++end) {
    while (end < text.size() && text[end] == ' ') ++end;
    for (; end < text.size() && text[end] == '"'; ++end) {
      end = text.find('"', end + 1);
      if (end == std::string_view::npos) return std::nullopt;
    }
    while (end < text.size() && text[end] != separator && text[end] != '\n') ++end;
    const std::string_view cell = trim(text.substr(start, end - start));
    const bool is_quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
    cells.push_back(is_quoted ? trim(cell.substr(1, cell.size() - 2)) : cell);
    if (end == text.size() || text[end] == '\n') return std::min(end + 1, text.size());
  }
}

std::optional<CsvTable> read_csv_header(std::string_view text, const Place& place,
                                        const std::function<bool(const CsvTable&)>& is_header) {
  std::optional<CsvTable> widest;
  std::vector<std::string_view> cells;
  for (const char separator : kSeparators) {
    if (!split_csv_row(text, separator, cells) || (widest && cells.size() <= widest->header.cells.size()))
      continue;
    CsvTable table{.header = {place, copied(cells)}, .separator = separator};
    if (!is_blank(table.header.cells) && is_header(table)) widest = std::move(table);
  }
  return widest;
}

bool may_group_thousands(std::string_view cell, char mark) {
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0';
}

std::optional<double> parse_csv_number(std::string_view cell) {
  if (const auto value = parse_number(cell)) return value;
  std::string with_point(cell);
  std::ranges::replace(with_point, ',', '.');
  return parse_number(with_point);
}

std::vector<CsvRow> parse_csv_rows(std::string_view text, const Place& origin) {
  const char separator = commonest_separator(text);
  check_cells(std::ranges::count(text, separator), origin);
  return read_rows(text, origin.at_line(std::max(origin.line, 1)), separator);
}

CsvTable parse_csv(std::string_view text, const Place& origin, std::span<const std::string_view> required) {
  if (trim(text).empty()) fail(origin, "the file is empty; write a header row and rows of values");
  check_cells(std::ranges::count(text, commonest_separator(text)), origin);
  const auto is_header = [&](const CsvTable& table) {
    return std::ranges::all_of(required,
                               [&](std::string_view name) { return table.column(name).has_value(); });
  };
  std::size_t titles = 0;
  for (const auto [line, number] : NumberedLines(text)) {
    if (trim(line).empty()) continue;
    if (titles++ > kMostTitleRows) break;
    const std::string_view rest = text.substr(line.data() - text.data());
    if (auto table =
            read_csv_header(rest, origin.at_line(std::max(origin.line, 1) + number - 1), is_header)) {
      read_body(rest, *table);
      return *std::move(table);
    }
  }
  const std::vector<std::string> names(required.begin(), required.end());
  fail(origin, "no header row names the columns {}; add one above the values", listed(names, "and"));
}

}  // namespace rankcast
