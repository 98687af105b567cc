// What a run logged, under the tags that Megatron gives its scalars, from event files or from a text log.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runs/events/event_reader.h"

namespace rankcast {

struct RunHistory {
  Scalars scalars;
  bool from_text_log = false;
  /// Steps that fp16 skipped. Their loss goes to TensorBoard, and so into golden values, but not into a text
  /// log.
  std::set<std::int64_t> steps_without_loss;

  /// As golden values hold it: rounded to five decimals. Nothing where the step was not logged.
  /// A text log has rounded the value once already, so there a tie may go either way: to `expected`.
  [[nodiscard]] std::optional<double> value_at(std::string_view metric, std::int64_t step,
                                               std::optional<double> expected = {}) const;
  /// The steps that the list layout counts positions in.
  [[nodiscard]] std::vector<std::int64_t> steps_of(std::string_view metric) const;
  /// Whether the run had a value there, but this record of it cannot tell which.
  [[nodiscard]] bool hides(std::string_view metric, std::int64_t step) const;
  /// "lm loss is nan at step 42, ..." if any value of the metric is not finite.
  [[nodiscard]] std::optional<std::string> non_finite(std::string_view metric) const;
};

RunHistory read_run_history(const Path& path);

/// Python's round(value, 5): exact, with ties going to even. Scaling by 10^5 is not always.
double round_to_five_decimals(double value);

/// The list layout's step time: the mean of the last two thirds. `times` must not be empty.
double mean_after_warm_up(std::span<const double> times);
/// The same of a run that logged iteration-time.
double mean_after_warm_up(const Series& times);

}  // namespace rankcast
