// Reads the history of a run from its event files, or makes one from its text log.
#include <limits>

#include "runs/golden/golden_values.h"
#include "runs/golden/run_history.h"
#include "runs/logs/log_reader.h"

namespace rankcast {
namespace {

class LogHistory {
 public:
  void add(const LogRecord& record) {
    if (record.kind != LogRecord::Kind::Step) return;
    step_ = record.step.value_or(step_ + 1);
    // Megatron leaves a NaN out of the loss that it prints, and counts it.
    if (record.nan_steps.value_or(0) > 0) {
      add(kLossMetric, std::numeric_limits<double>::quiet_NaN());
    } else if (record.loss) {
      add(kLossMetric, *record.loss);
    } else if (record.skipped_steps.value_or(0) > 0) {
      run_.steps_without_loss.insert(step_);
    }
    if (record.num_zeros) add(kZerosMetric, *record.num_zeros);
    if (record.step_time) add(kTimeMetric, record.step_time->value);
  }

  RunHistory finish() && {
    for (auto& [tag, series] : run_.scalars.by_tag) keep_newest(series);
    // A skipped step is excused only if the run recovers from it.
    const Series* loss = run_.scalars.find(kLossMetric);
    std::erase_if(run_.steps_without_loss, [&](std::int64_t step) {
      return loss == nullptr || step > loss->back().step || run_.value_at(kLossMetric, step).has_value();
    });
    return std::move(run_);
  }

 private:
  void add(std::string_view tag, double value) {
    run_.scalars.by_tag[std::string(tag)].push_back({step_, value});
  }

  RunHistory run_{.from_text_log = true};
  std::int64_t step_ = 0;
};

}  // namespace

RunHistory read_run_history(const Path& path) {
  if (holds_events(path)) return {.scalars = read_scalars(path)};
  LogHistory history;
  read_log(path, [&](const LogRecord& record) { history.add(record); });
  return std::move(history).finish();
}

}  // namespace rankcast
