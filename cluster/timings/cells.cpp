// Reads cells through the readers of documents, for the same notations and messages.
#include "cluster/timings/cells.h"

#include <array>
#include <cmath>

#include "base/values.h"

namespace rankcast {

std::string_view Cells::text(std::string_view column) const {
  const std::optional<std::size_t> index = table_->column(column);
  return index ? std::string_view(row_->cells[*index]) : std::string_view();
}

std::size_t Cells::filled(std::string_view column) const {
  const std::optional<std::size_t> index = table_->column(column);
  if (index && !row_->cells[*index].empty()) return *index;
  fail(place(), "this row has no {0}; give it a value in a column named {0}", column);
}

Node Cells::node(std::string_view column, std::string_view otherwise) const {
  const std::string_view cell = has(column) || otherwise.empty() ? row_->cells[filled(column)] : otherwise;
  return called(column, Node::plain(std::string(cell), place()));
}

double Cells::amount(std::string_view column, double most) const {
  const double value = table_->number(*row_, filled(column));
  if (value > 0 && value <= most) return value;
  refuse_value(node(column), "is out of range", fmt::format("use a number above 0 and up to {:g}", most));
}

std::int64_t Cells::whole(std::string_view column, std::int64_t most) const {
  const double value = amount(column, real(most));
  if (value != std::floor(value))
    refuse_value(node(column), "is not a whole number", "write one such as 4096");
  return static_cast<std::int64_t>(value);
}

std::int64_t Cells::count(std::string_view column, std::optional<std::int64_t> otherwise) const {
  constexpr std::int64_t kLargestDimension = std::int64_t{1} << 28;
  return otherwise && !has(column) ? *otherwise : whole(column, kLargestDimension);
}

Bytes Cells::bytes() const { return {whole("bytes", kLargestTraffic.value)}; }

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
