// Values as text, and rows made of them.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "reports/table.h"

namespace rankcast {

using Row = std::vector<std::string>;

/// For a spreadsheet: every digit, in base units, and a blank for none.
std::string cell(const auto& value) { return fmt::format("{}", value); }
template <class Tag, class Number>
std::string cell(const Quantity<Tag, Number>& quantity) {
  return cell(quantity.value);
}
template <class Value>
std::string cell(const std::optional<Value>& maybe) {
  return maybe ? cell(*maybe) : "";
}

Row cells(const auto&... values) { return {cell(values)...}; }

/// From titles with spaces between them.
std::vector<Column> csv_columns(std::string_view titles);

void append(auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); }

/// "1 rank", "1,024 ranks".
std::string counted(std::int64_t count, std::string_view noun);

/// "41.2%".
std::string format_percent(double share);

/// "+4.1%", and a blank for none.
std::string signed_percent(std::optional<double> share);

/// "4.1%", or in CSV "0.041", and a blank for none.
std::string share_cell(std::optional<double> share, Format format);

}  // namespace rankcast
