// Random sibling groups, and the same with every rank listed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "cluster/collectives.h"

namespace rankcast {

inline std::vector<std::int64_t> sums(const Strides& strides, std::int64_t first) {
  std::vector<std::int64_t> result{first};
  for (const Stride& axis : strides) {
    std::vector<std::int64_t> next;
    for (const std::int64_t rank : result) {
      for (std::int64_t i = 0; i < axis.size; ++i) next.push_back(rank + (i * axis.stride));
    }
    result = next;
  }
  return result;
}

inline std::vector<std::vector<std::int64_t>> listed_ranks(const Groups& groups) {
  std::vector<std::vector<std::int64_t>> result;
  for (const std::int64_t first : sums(groups.siblings, groups.first))
    result.push_back(sums(groups.members, first));
  return result;
}

/// Some axes of a random mesh, in any order and direction. All ranks lie below `most_ranks` + 100.
inline Groups random_groups(std::mt19937& random, std::int64_t most_ranks) {
  const std::vector<std::int64_t> sizes{1, 2, 2, 3, 4, 4, 5, 6, 8, 8, 9, 16, 35, 64, 200};
  Groups groups{.first = random() % 2 == 0 ? 0 : static_cast<std::int64_t>(random() % 100)};
  std::int64_t stride = 1;
  for (int axis = 0; axis < 4; ++axis) {
    const std::int64_t size = sizes[random() % sizes.size()];
    if (stride * size > most_ranks) continue;
    const auto role = random() % 6;
    if (role == 0) {
      groups.members.push_back({size, -stride});
      groups.first += (size - 1) * stride;
    } else if (role < 5) {
      (role < 3 ? groups.members : groups.siblings).push_back({size, stride});
    }
    stride *= size;
  }
  std::ranges::shuffle(groups.members, random);
  std::ranges::shuffle(groups.siblings, random);
  return groups;
}

}  // namespace rankcast
