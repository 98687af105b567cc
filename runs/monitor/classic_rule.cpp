// The classic rule, with upstream's arithmetic and comparisons.
#include "runs/monitor/classic_rule.h"

#include <algorithm>
#include <cmath>

namespace rankcast {

bool ClassicRule::add(std::int64_t step, double loss) {
  window_.push_back({static_cast<double>(step), loss});
  if (std::ssize(window_) > settings_.window_size) window_.pop_front();
  return std::ssize(window_) == settings_.window_size && window_diverges();
}

bool ClassicRule::window_diverges() const {
  if (window_.back().loss <= window_.front().loss) return false;
  if (!std::ranges::all_of(window_, [](const Sample& sample) { return std::isfinite(sample.loss); }))
    return false;

  const auto losses = std::ranges::minmax(window_, {}, &Sample::loss);
  const auto steps = std::ranges::minmax(window_, {}, &Sample::step);
  const auto scale = [&](const Sample& sample) {
    return Sample{(sample.step - steps.min.step) / (steps.max.step - steps.min.step),
                  (sample.loss - losses.min.loss) / (losses.max.loss - losses.min.loss)};
  };

  const double bar = std::max(settings_.magnitude_threshold, scale(window_.front()).loss);
  int raised = 0;
  Sample sum{};
  for (const Sample& sample : window_) {
    const Sample scaled = scale(sample);
    raised += scaled.loss > bar ? 1 : 0;
    sum = {sum.step + scaled.step, sum.loss + scaled.loss};
  }
  const double size = settings_.window_size;
  if (raised < size * settings_.frequency_threshold) return false;

  double covariance = 0;
  double variance = 0;
  for (const Sample& sample : window_) {
    const Sample scaled = scale(sample);
    const double offset = scaled.step - sum.step / size;
    covariance += offset * (scaled.loss - sum.loss / size);
    variance += offset * offset;
  }
  return covariance / variance > settings_.slope_threshold;
}

}  // namespace rankcast
