// Values in numbered groups, kept as one flat list.
#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace rankcast {

template <class T>
struct Grouped {
  std::vector<T> values;
  std::vector<int> starts;

  std::span<const T> operator[](int group) const {
    return std::span(values).subspan(starts[group], starts[group + 1] - starts[group]);
  }
};

/// A counting sort, so the values of a group keep their order.
template <class T, class GroupOf>
Grouped<T> sorted_into_groups(const std::vector<T>& values, int groups, GroupOf group_of) {
  Grouped<T> sorted{std::vector<T>(values.size()), std::vector<int>(groups + 2)};
  for (const T& value : values) ++sorted.starts[group_of(value) + 2];
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  for (const T& value : values) sorted.values[sorted.starts[group_of(value) + 1]++] = value;
  return sorted;
}

}  // namespace rankcast
