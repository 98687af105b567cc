// Puts strides in order, and measures groups of either form.
#include "cluster/topology/pattern.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace rankcast {

GroupPattern::GroupPattern(const Groups& groups) : first(groups.first) {
  const auto add = [&](const Strides& strides, bool member) {
    for (const auto [size, stride] : strides) {
      if (size <= 1 || stride == 0) continue;
      if (stride < 0) first += (size - 1) * stride;
      axes.push_back({size, std::abs(stride), member});
      for (std::size_t i = axes.size() - 1; i > 0 && axes[i - 1].stride > axes[i].stride; --i) {
        std::swap(axes[i - 1], axes[i]);
      }
    }
  };
  add(groups.members, true);
  add(groups.siblings, false);
}

std::int64_t GroupPattern::highest() const {
  std::int64_t rank = first;
  for (const Axis& axis : axes) rank += axis.reach();
  return rank;
}

bool GroupPattern::nests() const {
  std::int64_t reach = 0;
  for (const Axis& axis : axes) {
    if (axis.stride <= reach) return false;
    reach += axis.reach();
  }
  return true;
}

std::int64_t group_size(const GroupPattern& groups) {
  std::int64_t size = 1;
  for (const GroupPattern::Axis& axis : groups.axes) size *= axis.member ? axis.size : 1;
  return size;
}

std::int64_t group_size(ListedGroups groups) {
  std::int64_t size = 1;
  for (const auto& group : groups) size = std::max(size, std::ssize(group));
  return size;
}

bool changes_rail(const GroupPattern& groups, std::int64_t rails) {
  return std::ranges::any_of(
      groups.axes, [&](const GroupPattern::Axis& axis) { return axis.member && axis.stride % rails != 0; });
}

bool changes_rail(ListedGroups groups, std::int64_t rails) {
  return std::ranges::any_of(groups, [&](const auto& group) {
    return std::ranges::any_of(group, [&](std::int64_t rank) { return (rank - group.front()) % rails != 0; });
  });
}

}  // namespace rankcast
