// Reads a table of steps and losses a row at a time: one's own, or an export of W&B or TensorBoard.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/csv.h"
#include "base/text.h"
#include "runs/logs/line_parser.h"
#include "runs/logs/line_splitter.h"
#include "runs/logs/metric_names.h"
#include "runs/logs/run_choice.h"
#include "runs/logs/timestamp.h"

namespace rankcast {
namespace {

constexpr std::int64_t kLastHeaderLine = 50;
constexpr std::size_t kLongestRow = LineSplitter::kLongestLine / 2;  // so that none comes in parts

/// Of a row's first cell.
bool opens_remark(std::string_view cell) { return cell.starts_with('#') || same_word(cell, "total"); }

/// JavaScript and MLflow count milliseconds since 1970, and pandas nanoseconds.
double in_seconds(double clock) {
  constexpr double kYear5000 = 1e11;
  while (clock > kYear5000 && std::isfinite(clock)) clock /= 1000;
  return clock;
}

/// A spreadsheet counts days since 1900, and a cell that lost its date format shows that count.
bool may_be_serial_date(double clock) { return clock > 43'000 && clock < 55'000; }  // 2017 to 2050

/// Only where the year comes first, as 01/02/2026 may be in either of two months.
std::optional<Seconds> date_in(std::string_view cell) {
  return cell.find_first_of("-/") == 4 ? find_timestamp(cell) : std::nullopt;
}

bool means_missing(std::string_view cell) {
  return std::ranges::any_of(std::array{"n/a", "na", "null", "none", "-"},
                             [&](const char* word) { return same_word(cell, word); });
}

/// A warning where the only hint of time is a column that could be a clock as well as a step's duration.
std::string unread_time_column(std::span<const std::string> names) {
  const auto column = std::ranges::find_if(
      names, [](const std::string& name) { return lower(name).find("time") != std::string::npos; });
  if (column == names.end() || find_metric(names, LogField::Clock) ||
      find_metric(names, LogField::StepTime) || find_metric(names, LogField::StepRate))
    return {};
  return fmt::format(
      "the column '{}' is not read; if it holds the time of a step, name it with its unit, as step_time_s or "
      "step_time_ms, and if a clock, timestamp",
      excerpt(*column));
}

bool is_count(LogField field) {
  return field == LogField::Step || field == LogField::Samples || field == LogField::Tokens;
}

/// Also "12.000", which may be twelve or twelve thousand.
bool is_odd_count(std::string_view cell, double value) {
  return value < 0 || value != std::floor(value) || cell.ends_with(".000") || cell.ends_with(",000");
}

class CsvParser final : public LineParser {
 public:
  CsvParser(Place origin, std::string loss_column, std::string run)
      : origin_(std::move(origin)), wanted_loss_(std::move(loss_column)), runs_(std::move(run)) {}

  void read(std::string_view line, std::int64_t number, const RecordSink& sink) override {
    if (open_row_.empty()) row_line_ = number;
    if (open_row_.size() + line.size() > kLongestRow) {
      open_row_.clear();
      if (!has_rows_) return;
      fail(place(), "the row is over the limit of {}; close its quotes, or leave out columns",
           format_bytes(Bytes{kLongestRow}));
    }
    if (!open_row_.empty()) {
      open_row_ += line;
      const bool closes_quote = std::ranges::count(line, '"') % 2 != 0;
      if (closes_quote) read_row(std::exchange(open_row_, {}), sink);
      return;
    }
    if (!has_rows_ && number <= kLastHeaderLine && read_header(trim(line))) return;
    if (!header_.empty() && !read_row(line, sink) && line.ends_with('\n')) open_row_ = line;
  }

  [[nodiscard]] std::string format() const override { return format_; }
  [[nodiscard]] bool is_table() const override { return true; }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    if (!choice_of_loss_.empty()) all.push_back(choice_of_loss_);
    if (std::string choice = runs_.warning(); !choice.empty()) all.push_back(std::move(choice));
    if (!doubt_about_time_.empty()) all.push_back(doubt_about_time_);
    if (!unread_cell_.empty()) all.push_back(unread_cell_);
    if (!open_row_.empty()) all.push_back(unclosed_quote());
    return all;
  }

  [[nodiscard]] std::string near_miss() const override {
    if (header_.empty()) return {};
    if (!open_row_.empty()) return unclosed_quote();
    if (std::string amiss = runs_.near_miss(); !amiss.empty()) return amiss;
    return fmt::format("no row under the header has both a step and a value of '{}'",
                       excerpt(header_[columns_.front().second.index]));
  }

 private:
  [[nodiscard]] Place place() const {
    return origin_.at_line(
        static_cast<int>(std::min<std::int64_t>(row_line_, std::numeric_limits<int>::max())));
  }

  [[nodiscard]] std::string unclosed_quote() const {
    return fmt::format("a quote opens on line {} and is never closed, so no row from there on is read",
                       row_line_);
  }

  /// Returns false if the row ends inside quotes, and so goes on in the next line.
  bool read_row(std::string_view row, const RecordSink& sink) {
    const bool complete = row.ends_with('\n');
    if (!split_csv_row(row, separator_, cells_)) return false;
    if (opens_remark(cells_.front()) || std::ranges::equal(cells_, header_)) return true;
    // Before the first row the header may have been a line of some other log, and after the last comes a
    // footer.
    const bool is_row = complete && (has_rows_ ? cells_.size() > 1 : cells_.size() == header_.size());
    const Reading reading = read_cells(is_row);
    // W&B leaves a cell empty where the run logged other metrics.
    if (!reading.has(LogField::Step) || !reading.has(LogField::Loss)) return true;
    if (complete && cells_.size() > header_.size() && !cells_[header_.size()].empty()) {
      fail(place(), "the row has {} cells and the header {}; write numbers without commas, or quote them",
           cells_.size(), header_.size());
    }
    if (!runs_.admits(run_column_ && *run_column_ < cells_.size() ? cells_[*run_column_] : "")) return true;
    has_rows_ = true;
    LogRecord record = reading.record();
    record.policy_loss = record.policy_loss || policy_loss_;
    if (!repeats_last_row(record)) sink(record);
    return true;
  }

  /// The same step with the same loss, as from a second rank or a second handler.
  bool repeats_last_row(const LogRecord& record) {
    const std::pair row(record.step, std::bit_cast<std::uint64_t>(*record.loss));  // so that NaN equals NaN
    return std::exchange(last_row_, row) == row;
  }

  /// Nothing where a mark may group thousands, as in any number but a loss it may.
  std::optional<double> number_in(std::string_view cell, LogField field) {
    const auto value = parse_csv_number(cell);
    const bool is_loss = field == LogField::Loss;
    if (value && cell.find(',') != std::string_view::npos)
      has_decimal_commas_ |= is_loss || separator_ == ';' || !may_group_thousands(cell, ',');
    return !is_loss && may_group_thousands(cell, has_decimal_commas_ ? '.' : ',') ? std::nullopt : value;
  }

  double read_clock(double value) {
    if (!has_rows_ && may_be_serial_date(value)) {
      doubt_about_time_ = fmt::format(
          "the time {} on line {} is read as seconds; if it is a spreadsheet's date, "
          "write it as 2026-03-01 14:05:09",
          value, row_line_);
    }
    return in_seconds(value);
  }

  void read_date(std::string_view cell, Reading& reading) {
    if (const auto date = date_in(cell)) {
      reading.set(LogField::Clock, date->value);
    } else if (has_rows_ && doubt_about_time_.empty() && !means_missing(cell)) {
      doubt_about_time_ =
          fmt::format("the time '{}' on line {} is not read; write dates as 2026-03-01 14:05:09",
                      excerpt(cell), row_line_);
    }
  }

  /// A step or loss that is no number is an error only if `is_row`.
  [[nodiscard]] Reading read_cells(bool is_row) {
    Reading reading;
    for (const auto& [field, metric] : columns_) {
      const std::size_t column = metric.index;
      if (column >= cells_.size() || cells_[column].empty()) continue;
      const std::string_view cell = cells_[column];
      const bool is_step = field == LogField::Step;
      if (const auto value = number_in(cell, field);
          value && !(is_count(field) && is_odd_count(cell, *value))) {
        reading.set(field,
                    field == LogField::Clock ? read_clock(*value * metric.unit) : *value * metric.unit);
      } else if (field == LogField::Clock) {
        read_date(cell, reading);
      } else if (is_row && (is_step || field == LogField::Loss) && !means_missing(cell)) {
        fail(place(), "'{}' in the column '{}' is not a {}; write it in plain digits, or leave it empty",
             excerpt(cell), excerpt(header_[column]), is_step ? "whole number" : "number");
      } else if (is_row && unread_cell_.empty() && !means_missing(cell)) {
        unread_cell_ = fmt::format(
            "'{}' on line {} is not read; write the column '{}' in plain digits, without a unit or "
            "separators",
            excerpt(cell), row_line_, excerpt(header_[column]));
      }
    }
    return reading;
  }

  bool read_header(std::string_view line) {
    using enum LogField;
    std::optional<CsvTable> table = read_csv_header(line, origin_, [](const CsvTable& candidate) {
      return candidate.header.cells.size() > 1 && find_metric(candidate.header.cells, Step);
    });
    if (!table) return false;
    std::vector<std::string>& names = table->header.cells;
    std::vector<std::size_t> losses = loss_candidates(names, wanted_loss_);
    const bool tensorboard = names.size() == 3 && find_metric(names, Clock) && same_word(names[2], "value");
    if (tensorboard) losses = {2};
    if (losses.empty()) return false;

    columns_ = {{Loss, {losses.front()}}};
    const LogField pace = find_metric(names, StepTime) ? StepTime : StepRate;
    for (const LogField field :
         {Step, pace, DataTime, Clock, GradNorm, Reward, Samples, Tokens, PeakAllocated, PeakReserved}) {
      if (const auto column = find_metric(names, field)) columns_.emplace_back(field, *column);
    }
    run_column_ = find_run_column(names);
    policy_loss_ = names_policy_loss(names[losses.front()]);
    choice_of_loss_ = losses.size() > 1 ? several_losses_warning(names, losses) : "";
    doubt_about_time_ = unread_time_column(names);
    format_ = tensorboard ? "tensorboard-csv" : "csv";
    if (names[losses.front()].find(" - ") != std::string::npos) format_ = "wandb-csv";
    separator_ = table->separator;
    header_ = std::move(names);
    return true;
  }

  Place origin_;
  std::string wanted_loss_;
  RunChoice runs_;
  std::string format_;
  std::string choice_of_loss_;  // these three are warnings
  std::string doubt_about_time_;
  std::string unread_cell_;
  std::vector<std::string> header_;
  std::vector<std::pair<LogField, Metric>> columns_;  // the loss first
  std::optional<std::size_t> run_column_;
  std::pair<std::optional<std::int64_t>, std::uint64_t> last_row_;
  std::string open_row_;  // the lines so far of a row with a line break in a quoted cell
  std::int64_t row_line_ = 0;
  std::vector<std::string_view> cells_;
  char separator_ = ',';
  bool has_decimal_commas_ = false;
  bool policy_loss_ = false;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<LineParser> make_csv_parser(Place origin, std::string loss_column, std::string run) {
  return std::make_unique<CsvParser>(std::move(origin), std::move(loss_column), std::move(run));
}

}  // namespace rankcast
