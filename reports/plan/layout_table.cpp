#include "reports/plan/layout_table.h"

#include <algorithm>

#include "base/text.h"
#include "job/keys/table.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/rows.h"
#include "reports/plan/readings.h"

namespace rankcast {
namespace {

std::string schedule_words(const Parallel& parallel) {
  if (parallel.pp == 1) return {};
  if (parallel.schedule == ScheduleKind::Interleaved)
    return fmt::format("interleaved×{}", parallel.virtual_stages);
  return parallel.schedule == ScheduleKind::File ? "file" : std::string(name_of(parallel.schedule));
}

Table empty_layout_table() {
  constexpr Align kLeft = Align::Left;
  return {.columns = {{"", kLeft},
                      {"mesh", kLeft},
                      {"tp"},
                      {"cp"},
                      {"pp"},
                      {"dp"},
                      {"ep"},
                      {"schedule", kLeft},
                      {"ZeRO"},
                      {"mbs"},
                      {"microbatches"},
                      {"recompute", kLeft},
                      {"offload", kLeft},
                      {"step"},
                      {"MFU"},
                      {"free GiB"},
                      {"most lost to", kLeft},
                      {"differs by", kLeft}}};
}

Row layout_row(const Estimate& estimate) {
  const Parallel& parallel = estimate.job.parallel;
  const bool is_program = estimate.job.program != nullptr;
  Row row{"", is_program ? mesh_words(estimate) : ""};
  for (const std::int64_t degree : {parallel.tp, parallel.cp, parallel.pp, parallel.dp, parallel.ep})
    row.push_back(is_program ? "" : std::to_string(degree));
  const Training& training = estimate.job.training;
  const bool recomputes = training.recompute != Recompute::None || !training.recompute_modules.empty();
  append(row, Row{schedule_words(parallel), std::to_string(parallel.zero),
                  is_program || training.micro_batch_tokens ? "" : std::to_string(training.micro_batch),
                  is_program ? std::to_string(estimate.job.training.grad_accum) : "",
                  recomputes ? recompute_words(estimate.job) : "",
                  value_words(estimate.job, key_of<&Training::offload>()), format_seconds(estimate.step_time),
                  format_percent(estimate.mfu), format_gib(estimate.headroom), limit_words(estimate)});
  return row;
}

}  // namespace

Table layout_table(std::span<const Estimate* const> layouts) {
  Table table = empty_layout_table();
  const std::vector<std::string> flags = telling_flags(layouts);
  for (std::size_t i = 0; i < layouts.size(); ++i)
    table.rows.emplace_back(layout_row(*layouts[i])).push_back(flags[i]);
  return table;
}

void drop_idle_columns(Table& table) {
  constexpr auto kDegrees = std::to_array<std::string_view>({"tp", "cp", "pp", "dp", "ep"});
  for (std::size_t column = table.columns.size(); column-- > 1;) {
    const bool is_degree = std::ranges::count(kDegrees, table.columns[column].title) > 0;
    const auto is_idle = [&](const Row& row) {
      return row[column].empty() || (is_degree && row[column] == "1");
    };
    if (!std::ranges::all_of(table.rows, is_idle)) continue;
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(column));
    for (Row& row : table.rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

}  // namespace rankcast
