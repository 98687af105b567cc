// The latest values of a series, and statistics of them that outliers do not move.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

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
    const auto middle = values.begin() + (size() - 1) / 2;
    std::nth_element(values.begin(), middle, values.begin() + size());
    return *middle;
  }

  Values values_{};
  std::size_t count_ = 0;
};

}  // namespace rankcast
