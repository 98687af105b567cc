// Lays a table out as aligned columns, CSV or Markdown.
#include "reports/table.h"

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cmath>
#include <cwchar>
#include <span>
#include <stdexcept>

#include "base/text.h"
#include "base/utf8.h"

namespace rankcast {
namespace {

using Row = std::vector<std::string>;

/// The length of the ANSI colour code that opens `text`, or 0.
std::size_t colour_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

/// Keeps colour, and makes a space of every other control character.
std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool colour = colour_length(text) > 0;
    const char32_t code = take_character(text).value_or(kReplacementCharacter);
    append_character(result, is_control(code) && !colour ? U' ' : code);
  }
  return result;
}

/// Asked of a UTF-8 locale, so that the layout does not depend on the user's.
std::size_t character_width(char32_t code) {
  if (code < 0x300) return 1;
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(previous);
  return width < 0 ? 1 : width;
}

std::string csv_cell(std::string_view text) {
  std::string cell = without_colour(text);
  const std::string_view start = trim(cell);
  const auto number = parse_number(start.substr(0, start.size() - (start.ends_with('%') ? 1 : 0)));
  const bool is_number = number && std::isfinite(*number);
  if (start.size() > 1 && start.find_first_of("=+-@") == 0 && !is_number) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\t\"\n\r") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string markdown_cell(std::string_view text) {
  const std::string cell = printable(without_colour(text));
  const auto is_letter = [&](std::size_t i) {
    return i < cell.size() && std::isalnum(static_cast<unsigned char>(cell[i])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const bool emphasis = cell[i] == '_' && !(is_letter(i - 1) && is_letter(i + 1));
    if (emphasis || std::string_view("\\|*`[]<>&~$").find(cell[i]) != std::string_view::npos) escaped += '\\';
    escaped += cell[i];
  }
  return escaped;
}

/// The titles and then the rows, each with one cell a column.
std::vector<Row> cells_of(const Table& table, std::string (*convert)(std::string_view)) {
  std::vector<Row> rows(1);
  for (const Column& column : table.columns) rows.front().push_back(column.title);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  for (Row& row : rows) {
    row.resize(table.columns.size());
    for (std::string& cell : row) cell = convert(cell);
  }
  return rows;
}

/// Pads each column's cells to one width, and returns the widths.
std::vector<std::size_t> align(std::vector<Row>& rows, std::span<const Column> columns, std::size_t least) {
  std::vector<std::size_t> widths(columns.size(), least);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const Row& row : rows) widths[i] = std::max(widths[i], display_width(row[i]));
    for (Row& row : rows) {
      row[i].insert(columns[i].align == Align::Left ? row[i].size() : 0, widths[i] - display_width(row[i]),
                    ' ');
    }
  }
  return widths;
}

std::string render_text(const Table& table) {
  std::vector<Row> rows = cells_of(table, printable);
  const bool has_titles = !joined(rows.front(), "").empty();
  Row rule;
  for (const std::size_t width : align(rows, table.columns, 0)) {
    rule.push_back(joined(Row(width, table.columns[rule.size()].title.empty() ? " " : "\u2500"), ""));
  }
  if (has_titles) {
    rows.insert(rows.begin() + 1, rule);
  } else {
    rows.erase(rows.begin());
  }
  std::string text;
  for (const Row& row : rows) {
    const std::string line = joined(row, "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string render_csv(const Table& table) {
  std::string text;
  for (const Row& row : cells_of(table, csv_cell)) text += joined(row, ",") + '\n';
  return text;
}

std::string render_markdown(const Table& table) {
  std::vector<Row> rows = cells_of(table, markdown_cell);
  Row rule;
  for (const std::size_t width : align(rows, table.columns, 3)) {
    rule.push_back(std::string(width - 1, '-') +
                   (table.columns[rule.size()].align == Align::Right ? ':' : '-'));
  }
  rows.insert(rows.begin() + 1, rule);
  std::string text;
  for (const Row& row : rows) text += "| " + joined(row, " | ") + " |\n";
  return text;
}

}  // namespace

std::string without_colour(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t colour = colour_length(text);
    if (colour == 0) result += text.front();
    text.remove_prefix(std::max<std::size_t>(colour, 1));
  }
  return result;
}

std::string render_line(std::string_view text, Format format) {
  return format == Format::Markdown ? markdown_cell(text) : printable(text);
}

std::size_t display_width(std::string_view text) {
  const std::string visible = without_colour(text);
  std::size_t width = 0;
  for (std::string_view rest = visible; !rest.empty();) {
    width += character_width(take_character(rest).value_or(kReplacementCharacter));
  }
  return width;
}

std::string render(const Table& table, Format format) {
  if (format == Format::Json) throw std::logic_error("a table has no JSON form");
  if (format == Format::Csv) return render_csv(table);
  return format == Format::Markdown ? render_markdown(table) : render_text(table);
}

}  // namespace rankcast
