// Reads a table of steps and losses a row at a time: one's own, or an export of W&B or TensorBoard.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/csv.h"
#include "base/text.h"
#include "runs/logs/line_parser.h"
#include "runs/logs/metric_names.h"

namespace rankcast {
namespace {

constexpr std::int64_t kLastHeaderLine = 50;

/// As `split_csv_line`, for rows of numbers: without copies, which would cost more than all the rest, and so
/// with doubled quotes left as they are.
void view_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= line.size();) {
    std::size_t end = at;
    while (end < line.size() && line[end] == ' ') ++end;
    while (end < line.size() && line[end] == '"')
      end = std::min(line.find('"', end + 1), line.size() - 1) + 1;
    if (end == line.size() || line[end] != separator) end = std::min(line.find(separator, end), line.size());
    std::string_view cell = trim(line.substr(at, end - at));
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"')
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    at = end + 1;
  }
}

bool means_missing(std::string_view cell) {
  return std::ranges::any_of(std::array{"n/a", "na", "null", "none", "-"},
                             [&](const char* word) { return same_word(cell, word); });
}

/// Also "12.000", which may be twelve or twelve thousand.
bool is_odd_step(std::string_view cell, double value) {
  return value < 0 || value != std::floor(value) || cell.ends_with(".000") || cell.ends_with(",000");
}

class CsvParser final : public LineParser {
 public:
  CsvParser(Place origin, std::string loss_column)
      : origin_(std::move(origin)), wanted_loss_(std::move(loss_column)) {}

  void read(std::string_view line, std::int64_t number, const RecordSink& sink) override {
    if (!has_rows_ && number <= kLastHeaderLine && read_header(trim(line))) return;
    if (header_.empty()) return;
    const bool complete = line.ends_with('\n');
    if (complete) line.remove_suffix(1);
    if (!complete && std::ranges::count(line, '"') % 2 != 0) return;

    view_cells(line, separator_, cells_);
    if (cells_.front().starts_with('#') || std::ranges::equal(cells_, header_)) return;
    // Before the first row the header may have been a line of some other log, and after the last comes a
    // footer.
    const bool is_row = complete && (has_rows_ ? cells_.size() > 1 : cells_.size() == header_.size());
    const Reading reading = read_cells(is_row, number);
    // W&B leaves a cell empty where the run logged other metrics.
    if (!reading.has(LogField::Step) || !reading.has(LogField::Loss)) return;
    if (complete && cells_.size() > header_.size() && !cells_[header_.size()].empty()) {
      fail(place(number),
           "the row has {} cells and the header {}; write numbers without commas, or quote them",
           cells_.size(), header_.size());
    }
    has_rows_ = true;
    sink(reading.record());
  }

  [[nodiscard]] std::string format() const override { return format_; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return warnings_; }

 private:
  [[nodiscard]] Place place(std::int64_t line) const {
    return origin_.at_line(static_cast<int>(std::min<std::int64_t>(line, std::numeric_limits<int>::max())));
  }

  [[nodiscard]] std::optional<double> number_in(std::string_view cell) const {
    if (const auto value = parse_number(cell); value || separator_ == ',') return value;
    std::string with_point(cell);
    std::ranges::replace(with_point, ',', '.');
    return parse_number(with_point);
  }

  /// A step or loss that is no number is an error only if `is_row`.
  [[nodiscard]] Reading read_cells(bool is_row, std::int64_t number) const {
    Reading reading;
    for (const auto& [field, column] : columns_) {
      if (column >= cells_.size() || cells_[column].empty()) continue;
      const std::string_view cell = cells_[column];
      const bool is_step = field == LogField::Step;
      if (const auto value = number_in(cell); value && !(is_step && is_odd_step(cell, *value))) {
        reading.set(field, *value);
      } else if (is_row && (is_step || field == LogField::Loss) && !means_missing(cell)) {
        fail(place(number),
             "'{}' in the column '{}' is not a {}; write it in plain digits, or leave it empty",
             excerpt(cell), excerpt(header_[column]), is_step ? "whole number" : "number");
      }
    }
    return reading;
  }

  bool read_header(std::string_view line) {
    using enum LogField;
    const char separator = detect_separator(line);
    std::vector<std::string> names = split_csv_line(line, separator);
    if (names.size() < 2 || !find_metric(names, Step)) return false;
    std::vector<std::size_t> losses = loss_candidates(names, wanted_loss_);
    const bool tensorboard = names.size() == 3 && find_metric(names, Clock) && same_word(names[2], "value");
    if (tensorboard) losses = {2};
    if (losses.empty()) return false;

    columns_ = {{Loss, losses.front()}};
    for (const LogField field : {Step, StepTime, Clock, GradNorm, Samples, Tokens}) {
      if (const auto column = find_metric(names, field)) columns_.emplace_back(field, *column);
    }
    warnings_.clear();
    if (losses.size() > 1) warnings_.push_back(several_losses_warning(names, losses));
    format_ = tensorboard ? "tensorboard-csv" : "csv";
    if (names[losses.front()].find(" - ") != std::string::npos) format_ = "wandb-csv";
    separator_ = separator;
    header_ = std::move(names);
    return true;
  }

  Place origin_;
  std::string wanted_loss_;
  std::string format_;
  std::vector<std::string> warnings_;
  std::vector<std::string> header_;
  std::vector<std::pair<LogField, std::size_t>> columns_;
  std::vector<std::string_view> cells_;
  char separator_ = ',';
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<LineParser> make_csv_parser(Place origin, std::string loss_column) {
  return std::make_unique<CsvParser>(std::move(origin), std::move(loss_column));
}

}  // namespace rankcast
