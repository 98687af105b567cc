// Counts and shares as text.
#include "reports/cells.h"

#include "base/text.h"

namespace rankcast {

std::vector<Column> csv_columns(std::string_view titles) {
  std::vector<Column> columns;
  for (const std::string_view title : split(titles, ' ')) columns.push_back({std::string(title)});
  return columns;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string signed_percent(std::optional<double> share) {
  return share ? fmt::format("{:+.1f}%", 100 * *share) : "";
}

std::string share_cell(std::optional<double> share, Format format) {
  if (!share) return "";
  return format == Format::Csv ? fmt::format("{:.6g}", *share) : format_percent(*share);
}

}  // namespace rankcast
