// Reads cells through the readers of documents, for the same notations and messages.
#include "cluster/timings/cells.h"

#include <array>

#include "base/values.h"

namespace rankcast {

std::string_view Cells::text(std::string_view column) const {
  const std::optional<std::size_t> index = table_->column(column);
  return index ? std::string_view(row_->cells[*index]) : std::string_view();
}

Node Cells::node(std::string_view column, std::string_view otherwise) const {
  const std::string_view cell = has(column) ? text(column) : otherwise;
  if (cell.empty()) fail(place(), "this row has no {0}; give it a value in a column named {0}", column);
  return called(column, Node::plain(std::string(cell), place()));
}

std::int64_t Cells::count(std::string_view column, std::optional<std::int64_t> otherwise) const {
  constexpr std::int64_t kLargestDimension = std::int64_t{1} << 28;
  return otherwise && !has(column) ? *otherwise : as_integer(node(column), 1, kLargestDimension);
}

double Cells::amount(std::string_view column, double most) const {
  const Node cell = node(column);
  const double value = table_->number(*row_, table_->column(column).value_or(0));
  if (value <= 0 || value > most)
    refuse_value(cell, "is out of range", fmt::format("use a number above 0 and up to {:g}", most));
  return value;
}

bool Cells::flag(std::string_view column) const {
  const Node cell = node(column, "0");
  return cell.scalar() == "1" || (cell.scalar() != "0" && as_bool(cell));
}

Seconds Cells::time() const {
  constexpr double kLongest = 1e10;
  return microseconds(amount("time_us", kLongest));
}

CsvTable parse_timings(std::string_view text, const Place& origin) {
  CsvTable table = parse_csv(text, origin, std::array<std::string_view, 1>{"time_us"});
  if (table.rows.empty()) fail(origin, "there are no timings below the header; write one a row");
  return table;
}

}  // namespace rankcast
