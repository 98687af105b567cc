// Typed readings of the cells of one CSV row, by the names of their columns.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/csv.h"
#include "base/node.h"
#include "base/units.h"

namespace rankcast {

inline constexpr Bytes kLargestTraffic{1'000'000'000'000'000};

class Cells {
 public:
  Cells(const CsvTable& table, const CsvRow& row) : table_(&table), row_(&row) {}

  [[nodiscard]] const Place& place() const { return row_->place; }
  /// Empty where the column is missing or the cell blank.
  [[nodiscard]] std::string_view text(std::string_view column) const;
  [[nodiscard]] bool has(std::string_view column) const { return !text(column).empty(); }
  /// The cell as base/values.h reads it. Without `otherwise`, it must be there.
  [[nodiscard]] Node node(std::string_view column, std::string_view otherwise = {}) const;
  /// A whole number from 1.
  [[nodiscard]] std::int64_t count(std::string_view column,
                                   std::optional<std::int64_t> otherwise = std::nullopt) const;
  /// The column `bytes`.
  [[nodiscard]] Bytes bytes() const;
  /// Above 0, and at most `most`.
  [[nodiscard]] double amount(std::string_view column, double most) const;
  /// The column `time_us`.
  [[nodiscard]] Seconds time() const;

 private:
  [[nodiscard]] std::size_t filled(std::string_view column) const;
  [[nodiscard]] std::int64_t whole(std::string_view column, std::int64_t most) const;

  const CsvTable* table_;
  const CsvRow* row_;
};

/// A table with the column `time_us`, and at least one row.
CsvTable parse_timings(std::string_view text, const Place& origin);

}  // namespace rankcast
