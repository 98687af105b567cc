// Process meshes, and how a tensor is laid out on one.
#pragma once

#include <array>
#include <bit>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rankcast {

inline constexpr int kMostDims = 8;
using Shape = boost::container::static_vector<std::int64_t, kMostDims>;

inline std::int64_t elements_of(const Shape& shape) {
  std::int64_t elements = 1;
  for (const std::int64_t length : shape) elements *= length;
  return elements;
}

/// One bit for each axis of a mesh.
using AxisSet = std::uint32_t;

constexpr AxisSet axis_bit(int axis) { return AxisSet{1} << axis; }

/// The mesh axes that split one dimension, the coarsest first. Packed four bits an axis.
class AxisList {
 public:
  static constexpr int kCapacity = 8;

  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr int size() const { return (35 - std::countl_zero(bits_)) / 4; }
  constexpr int operator[](int i) const { return static_cast<int>(bits_ >> (4 * i) & 15U) - 1; }
  [[nodiscard]] constexpr int back() const { return (*this)[size() - 1]; }

  constexpr void push_back(int axis) { bits_ |= static_cast<std::uint32_t>(axis + 1) << (4 * size()); }
  [[nodiscard]] constexpr AxisList first(int count) const {
    AxisList head = *this;
    if (count < kCapacity) head.bits_ &= (1U << (4 * count)) - 1;
    return head;
  }
  [[nodiscard]] constexpr bool starts_with(AxisList head) const { return first(head.size()) == head; }

  [[nodiscard]] constexpr AxisSet set() const {
    AxisSet axes = 0;
    for (std::uint32_t rest = bits_; rest != 0; rest >>= 4U) axes |= AxisSet{1} << ((rest & 15U) - 1);
    return axes;
  }

  friend constexpr AxisList operator+(AxisList coarse, AxisList fine) {
    if (!fine.empty()) coarse.bits_ |= fine.bits_ << (4 * coarse.size());
    return coarse;
  }
  friend constexpr bool operator==(AxisList, AxisList) = default;

 private:
  std::uint32_t bits_ = 0;
};

using MeshId = std::int32_t;
using DimsMapping = std::array<AxisList, kMostDims>;

struct Layout {
  MeshId mesh = -1;
  DimsMapping dims{};
  AxisList flat;        // the local block is flattened and cut evenly over these axes, as ZeRO does
  AxisSet partial = 0;  // the tensor is the sum of what the ranks along these axes hold

  /// The axes along which ranks hold different elements.
  [[nodiscard]] AxisSet split() const;
  friend bool operator==(const Layout&, const Layout&) = default;
};

/// What an axis splits, where that decides how its collectives can overlap or travel.
enum class AxisRole : std::uint8_t {
  Other,
  Tensor,  // weights, so that its collectives feed matmuls or are fed by them
  Ring,    // a sequence whose keys and values go round the ranks, piece by piece
  Expert,  // destinations of routed tokens
};

/// Each token goes to `top_k` destinations, which lie in `top_groups` of `groups` equal groups.
struct Routing {
  std::int64_t top_k = 1;
  std::int64_t groups = 1;
  std::int64_t top_groups = 1;
  friend bool operator==(const Routing&, const Routing&) = default;
};

struct MeshAxis {
  std::string name;
  std::int64_t size = 1;
  std::int64_t stride = 1;  // between neighbours, in places of the mesh
  AxisRole role = AxisRole::Other;
  /// Where an all-to-all along the axis sends a token only once to each node and rank that it visits.
  std::optional<Routing> deduplicated;
  friend bool operator==(const MeshAxis&, const MeshAxis&) = default;
};

/// A range of one dimension.
struct Extent {
  std::int64_t start = 0;
  std::int64_t size = 0;
};

/// Ranks are known by their place in the mesh, from 0. The axes may factor the places in several ways, as
/// those of dense and of expert layers do; one tensor uses the axes of one factoring.
struct Mesh {
  std::string name;
  std::vector<MeshAxis> axes;
  std::int64_t size = 1;
  std::vector<std::int64_t> ranks;  // by place; empty where each rank is its place

  [[nodiscard]] std::int64_t rank_at(std::int64_t place) const {
    return ranks.empty() ? place : ranks[place];
  }
  [[nodiscard]] std::int64_t coordinate(std::int64_t place, int axis) const {
    return place / axes[axis].stride % axes[axis].size;
  }
  [[nodiscard]] AxisSet axes_with(AxisRole role) const;
  [[nodiscard]] std::int64_t group_size(AxisSet group) const;
  /// The first place of the group along `group` that holds `place`.
  [[nodiscard]] std::int64_t group_leader(std::int64_t place, AxisSet group) const;
  /// The part of a dimension that a place holds. Where it does not divide, the first ranks hold one more.
  [[nodiscard]] Extent extent(std::int64_t length, AxisList split, std::int64_t place) const;
  [[nodiscard]] Shape local_shape(const Shape& shape, const Layout& layout, std::int64_t place) const;
  friend bool operator==(const Mesh&, const Mesh&) = default;
};

}  // namespace rankcast
