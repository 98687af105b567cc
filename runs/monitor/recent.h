// The latest values of a series, and statistics of them that outliers do not move.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

namespace rankcast {

/// Values must be finite, and a statistic needs at least one.
template <std::size_t Capacity>
class Recent {
 public:
  void add(double value) { values_[count_++ % Capacity] = value; }
  void clear() { count_ = 0; }
  [[nodiscard]] std::size_t size() const { return std::min(count_, Capacity); }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  /// Since the last `clear`, with those that have left the window.
  [[nodiscard]] std::size_t added() const { return count_; }

  [[nodiscard]] double median() const { return median_of(values_); }

  /// The median distance from `centre`, scaled to the standard deviation of normal noise.
  [[nodiscard]] double spread(double centre) const {
    Values distances{};
    std::ranges::transform(values_, distances.begin(),
                           [centre](double value) { return std::abs(value - centre); });
    return 1.4826 * median_of(distances);
  }

 private:
  using Values = std::array<double, Capacity>;

  /// Of two middle values it takes the lower: losses and step times have their outliers above.
  [[nodiscard]] double median_of(Values values) const {
    // Selection that partitions without branching on the data, which for noise no processor can predict.
    // With std::nth_element this is the dearest part of reading a log of short records.
    const std::size_t middle = (size() - 1) / 2;
    for (std::size_t low = 0, high = size();;) {
      const double pivot = values[middle];
      std::swap(values[middle], values[high - 1]);
      std::size_t below = low;
      std::size_t equal = 1;
      for (std::size_t i = low; i + 1 < high; ++i) {
        const double value = std::exchange(values[i], values[below]);
        values[below] = value;
        below += value < pivot ? 1 : 0;
        equal += value == pivot ? 1 : 0;
      }
      if (middle >= below && middle < below + equal) return pivot;
      std::swap(values[below], values[high - 1]);
      if (middle < below) {
        high = below;
      } else {
        low = below + 1;
      }
    }
  }

  Values values_{};
  std::size_t count_ = 0;
};

}  // namespace rankcast
