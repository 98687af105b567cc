// Downsampling as the records come.
#include "runs/monitor/history.h"

#include <algorithm>
#include <cmath>

namespace rankcast {

std::optional<double> HistoryPoint::loss() const {
  return finite_losses > 0 ? std::optional(loss_sum / real(finite_losses)) : std::nullopt;
}

std::optional<Seconds> HistoryPoint::step_time() const {
  return timed_records > 0 ? std::optional(time_sum / real(timed_records)) : std::nullopt;
}

void HistoryPoint::absorb(const HistoryPoint& later) {
  step = later.step;
  records += later.records;
  finite_losses += later.finite_losses;
  timed_records += later.timed_records;
  loss_sum += later.loss_sum;
  lowest_loss = std::min(lowest_loss, later.lowest_loss);
  highest_loss = std::max(highest_loss, later.highest_loss);
  time_sum += later.time_sum;
}

void History::add(std::int64_t step, std::optional<double> loss, std::optional<Seconds> step_time) {
  while (!points_.empty() && points_.back().step >= step) points_.pop_back();
  if (points_.empty()) records_per_point_ = 1;

  HistoryPoint point{.step = step,
                     .records = 1,
                     .timed_records = step_time ? 1 : 0,
                     .time_sum = step_time.value_or(Seconds{})};
  if (loss && std::isfinite(*loss)) {
    point.finite_losses = 1;
    point.loss_sum = point.lowest_loss = point.highest_loss = *loss;
  }
  if (!points_.empty() && points_.back().records < records_per_point_) {
    points_.back().absorb(point);
    return;
  }
  if (points_.size() == kMostPoints) halve();
  points_.push_back(point);
}

void History::halve() {
  for (std::size_t i = 0; i < kMostPoints / 2; ++i) {
    points_[i] = points_[2 * i];
    points_[i].absorb(points_[2 * i + 1]);
  }
  points_.resize(kMostPoints / 2);
  records_per_point_ *= 2;
}

}  // namespace rankcast
