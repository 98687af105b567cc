// The divergence rule of the loss monitor written for llm-foundry.
#pragma once

#include <cstdint>
#include <deque>

namespace rankcast {

struct ClassicSettings {
  int window_size = 100;
  double frequency_threshold = 0.6;
  double magnitude_threshold = 0.05;
  double slope_threshold = 0.1;
};

/// With steps and losses scaled to [0, 1] within the window, the loss has diverged if enough points lie above
/// both the first one and the magnitude threshold, and the least-squares slope is above its threshold.
class ClassicRule {
 public:
  explicit ClassicRule(ClassicSettings settings = {}) : settings_(settings) {}

  /// The verdict on the window that ends with this sample. One with a NaN in it is never diverged.
  bool add(std::int64_t step, double loss);

 private:
  struct Sample {
    double step;
    double loss;
  };
  [[nodiscard]] bool window_diverges() const;

  ClassicSettings settings_;
  std::deque<Sample> window_;
};

}  // namespace rankcast
