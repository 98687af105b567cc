// A run's loss and step time from start to end, in bounded memory.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "base/units.h"

namespace rankcast {

/// Neighbouring records, summed up.
struct HistoryPoint {
  std::int64_t step = 0;  // of the last
  std::int64_t records = 0;
  std::int64_t finite_losses = 0;
  std::int64_t timed_records = 0;
  double loss_sum = 0;
  double lowest_loss = std::numeric_limits<double>::infinity();
  double highest_loss = -std::numeric_limits<double>::infinity();  // so that a spike stays in sight
  Seconds time_sum;

  /// Means.
  [[nodiscard]] std::optional<double> loss() const;
  [[nodiscard]] std::optional<Seconds> step_time() const;
  void absorb(const HistoryPoint& later);
};

/// When it is full, neighbouring points merge in pairs. Steps rise: a restart drops what it goes back over.
class History {
 public:
  static constexpr std::size_t kMostPoints = 1024;

  void add(std::int64_t step, std::optional<double> loss, std::optional<Seconds> step_time);
  [[nodiscard]] const std::vector<HistoryPoint>& points() const { return points_; }

 private:
  void halve();

  std::vector<HistoryPoint> points_;
  std::int64_t records_per_point_ = 1;
};

}  // namespace rankcast
