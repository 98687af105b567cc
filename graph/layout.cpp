// The parts of a tensor that the ranks of a mesh hold.
#include "graph/layout.h"

#include <algorithm>

#include "base/units.h"

namespace rankcast {

AxisSet Layout::split() const {
  AxisSet axes = flat.set();
  for (const AxisList list : dims) axes |= list.set();
  return axes;
}

AxisSet Mesh::axes_with(AxisRole role) const {
  AxisSet found = 0;
  for (int axis = 0; axis < std::ssize(axes); ++axis) found |= axes[axis].role == role ? axis_bit(axis) : 0;
  return found;
}

std::int64_t Mesh::group_size(AxisSet group) const {
  std::int64_t members = 1;
  for (; group != 0; group &= group - 1) members *= axes[std::countr_zero(group)].size;
  return members;
}

std::int64_t Mesh::group_leader(std::int64_t place, AxisSet group) const {
  for (; group != 0; group &= group - 1) {
    const int axis = std::countr_zero(group);
    place -= coordinate(place, axis) * axes[axis].stride;
  }
  return place;
}

Extent Mesh::extent(std::int64_t length, AxisList split, std::int64_t place) const {
  Extent held{0, length};
  for (int i = 0; i < split.size(); ++i) {
    const std::int64_t parts = axes[split[i]].size;
    const std::int64_t mine = place == 0 ? 0 : coordinate(place, split[i]);
    const std::int64_t share = held.size / parts;
    const std::int64_t left_over = held.size % parts;
    held = {held.start + mine * share + std::min(mine, left_over), share + (mine < left_over ? 1 : 0)};
  }
  return held;
}

Shape Mesh::local_shape(const Shape& shape, const Layout& layout, std::int64_t place) const {
  Shape local;
  for (std::size_t dim = 0; dim < shape.size(); ++dim)
    local.push_back(layout.dims[dim].empty() ? shape[dim] : extent(shape[dim], layout.dims[dim], place).size);
  if (!layout.flat.empty()) local.assign(1, ceil_div(elements_of(local), group_size(layout.flat.set())));
  return local;
}

}  // namespace rankcast
