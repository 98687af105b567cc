// Reading CSV: finding the separator and the header, and splitting quoted cells.
#include "base/csv.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/ascii.h"
#include "base/text.h"

namespace rankcast {
namespace {

// Commas come last: beside either of the others they are decimal commas.
constexpr std::array kSeparators{';', '\t', ','};
constexpr std::size_t kMostTitleRows = 100;
constexpr std::int64_t kMostRows = 300'000;
constexpr std::int64_t kMostCells = 6'000'000;

bool is_blank(std::span<const std::string> cells) { return std::ranges::all_of(cells, &std::string::empty); }

class RowReader {
 public:
  RowReader(std::string_view text, const Place& origin, char separator)
      : rest_(text), place_(origin.at_line(std::max(origin.line, 1))), separator_(separator) {}

  /// The next row that is not blank.
  std::optional<CsvRow> next() {
    while (!rest_.empty()) {
      CsvRow row{place_, {}};
      row.cells = take_cells();
      if (unclosed_) fail(row.place, "a quote opens here and is never closed; close it, or double it");
      if (is_blank(row.cells)) continue;
      if (++rows_ > kMostRows)
        fail(row.place, "the table is over the limit of {} rows", format_count(kMostRows));
      return row;
    }
    return std::nullopt;
  }

  std::vector<std::string> take_cells() {
    std::vector<std::string> cells;
    for (bool more = true; more;) {
      count_cells(1);
      cells.push_back(take_cell());
      more = rest_.starts_with(separator_);
      if (!rest_.empty()) rest_.remove_prefix(1);
    }
    ++place_.line;
    return cells;
  }

  void count_cells(std::size_t count) {
    cells_ += static_cast<std::int64_t>(count);
    if (cells_ > kMostCells)
      fail(place_, "the table is over the limit of {} cells", format_count(kMostCells));
  }

 private:
  std::string take_cell() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    std::string cell = rest_.starts_with('"') ? take_quoted() : "";
    const auto end =
        std::ranges::find_if(rest_, [&](char c) { return c == separator_ || c == '\n'; }) - rest_.begin();
    cell += rest_.substr(0, end);
    rest_.remove_prefix(end);
    return std::string(trim(cell));
  }

  std::string take_quoted() {
    std::string cell;
    for (bool doubled = true; doubled;) {
      const std::size_t end = rest_.find('"', 1);
      unclosed_ = end == std::string_view::npos;
      cell += rest_.substr(1, end - 1);
      rest_.remove_prefix(unclosed_ ? rest_.size() : end + 1);
      doubled = rest_.starts_with('"');
      if (doubled) cell += '"';
    }
    place_.line += static_cast<int>(std::ranges::count(cell, '\n'));
    return cell;
  }

  std::string_view rest_;
  Place place_;
  char separator_;
  bool unclosed_ = false;
  std::int64_t rows_ = 0;
  std::int64_t cells_ = 0;
};

std::optional<char> separator_in(std::string_view line) {
  for (const char separator : kSeparators) {
    bool quoted = false;
    for (const char c : trim(line)) {
      if (c == '"') quoted = !quoted;
      if (c == separator && !quoted) return separator;
    }
  }
  return std::nullopt;
}

/// The separator of most of the opening lines, so that a title does not decide.
char usual_separator(std::string_view text) {
  constexpr std::size_t kSampleBytes = 16384;
  std::string votes;
  for (const std::string_view line : split(text.substr(0, kSampleBytes), '\n')) {
    if (const auto separator = separator_in(line)) votes += *separator;
  }
  if (votes.empty()) return ',';
  return std::ranges::max(kSeparators, {},
                          [&](char separator) { return std::ranges::count(votes, separator); });
}

/// As in 1,024 and 12.500, but not in 0,125 or 1,25.
bool may_group_thousands(std::string_view cell, char mark) {
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0';
}

/// Spreadsheets write semicolons only where the comma is the decimal mark, and tabs anywhere.
bool shows_decimal_comma(std::string_view cell, char separator) {
  const std::size_t comma = cell.find(',');
  return separator != ',' && comma != std::string_view::npos && parse_integer(cell.substr(0, comma)) &&
         std::ranges::all_of(cell.substr(comma + 1), is_digit) &&
         (separator == ';' || !may_group_thousands(cell, ','));
}

void read_body(RowReader& reader, CsvTable& table) {
  const std::size_t width = table.header.cells.size();
  while (auto row = reader.next()) {
    const std::size_t cells = row->cells.size();
    if (cells > width && !is_blank(std::span(row->cells).subspan(width))) {
      fail(row->place, "this row has {} cells and the header {}; quote any cell that holds the separator",
           cells, width);
    }
    if (cells < width) reader.count_cells(width - cells);
    row->cells.resize(width);
    table.has_decimal_commas =
        table.has_decimal_commas || std::ranges::any_of(row->cells, [&](const std::string& cell) {
          return shows_decimal_comma(cell, table.separator);
        });
    table.rows.push_back(std::move(*row));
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
  std::string text = row.cells[column];
  if (may_group_thousands(text, has_decimal_commas ? '.' : ',')) {
    fail(row.place,
         "{} = {} may hold a decimal mark or a mark of thousands; write numbers without the latter", name(),
         excerpt(text));
  }
  if (separator != ',') std::ranges::replace(text, ',', '.');
  const auto value = parse_number(text);
  if (!value || !std::isfinite(*value)) {
    fail(row.place, "{} = {} is not a finite number; write one such as 1234.5", name(),
         excerpt(row.cells[column]));
  }
  return *value;
}

char detect_separator(std::string_view line) { return separator_in(line).value_or(','); }

std::vector<std::string> split_csv_line(std::string_view line, char separator) {
  return RowReader(line, {}, separator).take_cells();
}

std::vector<CsvRow> parse_csv_rows(std::string_view text, const Place& origin) {
  RowReader reader(text, origin, usual_separator(text));
  std::vector<CsvRow> rows;
  while (auto row = reader.next()) rows.push_back(std::move(*row));
  return rows;
}

CsvTable parse_csv(std::string_view text, const Place& origin, std::span<const std::string_view> required) {
  CsvTable table;
  for (const char separator : {usual_separator(text), ',', ';', '\t'}) {
    table.separator = separator;
    RowReader reader(text, origin, separator);
    for (std::size_t titles = 0; titles <= kMostTitleRows; ++titles) {
      auto row = reader.next();
      if (!row) break;
      table.header = std::move(*row);
      if (!std::ranges::all_of(required, [&](auto name) { return table.column(name).has_value(); })) continue;
      read_body(reader, table);
      return table;
    }
  }
  if (table.header.cells.empty()) fail(origin, "the file is empty; write a header row and rows of values");
  const std::vector<std::string> names(required.begin(), required.end());
  fail(origin, "no header row names the columns {}; add one above the values", listed(names, "and"));
}

}  // namespace rankcast
