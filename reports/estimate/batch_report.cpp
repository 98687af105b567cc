// Collects the rows of a batch, or its lines of JSON.
#include "reports/estimate/batch_report.h"

#include <utility>

#include "reports/estimate/json.h"
#include "reports/estimate/rows.h"
#include "reports/plan/run_report.h"

namespace rankcast {
namespace {

constexpr std::size_t kFullBuffer = 1 << 16;

}  // namespace

BatchReport::BatchReport(Format format) : format_(format), table_{.columns = job_columns(format)} {
  table_.columns.insert(table_.columns.begin(), {"line"});
  if (format != Format::Csv) return;
  table_.columns.push_back({"error"});
  ready_ = render(table_, format);
  header_size_ = ready_.size();
}

void BatchReport::add(int line, const Estimate& estimate) {
  if (format_ == Format::Json) {
    ready_.reserve(2 * kFullBuffer);
    JsonWriter json;
    write_estimate_fields(json.begin_object().field("format", 1), estimate);
    write_run(json, whole_run(estimate));
    ready_.append(json.end_object().view()).push_back('\n');
    return;
  }
  std::vector<std::string>& row = table_.rows.emplace_back(job_row(estimate, format_));
  row.insert(row.begin(), std::to_string(line));
}

void BatchReport::add_error(int line, const std::string& message) {
  if (format_ == Format::Json) {
    ready_.append(JsonWriter().begin_object().field("error", message).end_object().text()).push_back('\n');
    return;
  }
  std::vector<std::string>& row = table_.rows.emplace_back(table_.columns.size());
  row.front() = std::to_string(line);
  row.back() = format_ == Format::Csv ? message : "error";
}

bool BatchReport::is_full() const { return ready_.size() >= kFullBuffer; }

std::string BatchReport::take() {
  if (format_ == Format::Csv) {
    ready_ += render(table_, format_).substr(header_size_);
    table_.rows.clear();
  }
  return std::exchange(ready_, {});
}

std::string BatchReport::take_rest() {
  const std::string text = take();
  return table_.rows.empty() ? text : text + render(table_, format_);
}

}  // namespace rankcast
