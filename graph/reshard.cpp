// Collectives within a mesh, and point-to-point transfers between two meshes.
#include "graph/reshard.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace rankcast {
namespace {

/// Moves one axis at a time, and joins neighbouring moves of a kind into one collective.
class Planner {
 public:
  Planner(const Layout& from, const Layout& to) : now_(from), to_(to) {}

  ReshardPlan plan() && {
    if (!now_.flat.empty() && (now_.flat != to_.flat || now_.dims != to_.dims)) unflatten();
    while (now_ != to_ &&
           (now_.dims == to_.dims ? flatten() || reduce() : refine() || exchange() || reduce() || gather())) {
    }
    return std::move(steps_);
  }

 private:
  void step(Move move, AxisSet axes) {
    if (!steps_.empty() && steps_.back().move == move) {
      steps_.back() = {move, steps_.back().axes | axes, now_};
    } else {
      steps_.push_back({move, axes, now_});
    }
  }

  /// The axis that splits `dim` next on the way to the target, or -1.
  [[nodiscard]] int next_axis(int dim) const {
    const AxisList now = now_.dims[dim];
    const AxisList to = to_.dims[dim];
    return now != to && to.starts_with(now) ? to[now.size()] : -1;
  }

  [[nodiscard]] bool has_surplus(int dim) const { return !to_.dims[dim].starts_with(now_.dims[dim]); }

  int pop_axis(int dim) {
    const int axis = now_.dims[dim].back();
    now_.dims[dim] = now_.dims[dim].first(now_.dims[dim].size() - 1);
    return axis;
  }

  void scatter(AxisSet axes) {
    const AxisSet summed = axes & now_.partial;
    now_.partial &= ~axes;
    step(summed != 0 ? Move::ReduceScatter : Move::Slice, summed != 0 ? summed : axes);
  }

  void unflatten() {
    const AxisSet axes = now_.flat.set();
    now_.flat = {};
    step(Move::AllGather, axes);
  }

  bool refine() {
    for (int dim = 0; dim < kMostDims; ++dim) {
      const int axis = next_axis(dim);
      if (axis < 0 || (now_.split() & axis_bit(axis)) != 0) continue;
      now_.dims[dim].push_back(axis);
      scatter(axis_bit(axis));
      return true;
    }
    return false;
  }

  bool exchange() {
    for (int from = 0; from < kMostDims; ++from) {
      for (int to = 0; has_surplus(from) && to < kMostDims; ++to) {
        if (to != from && next_axis(to) >= 0 && hand_over(from, to)) return true;
      }
    }
    return false;
  }

  /// Moves the finest axes of one dimension to another, if they are the ones that it wants next.
  bool hand_over(int from, int to) {
    const AxisList held = now_.dims[from];
    int kept = 0;
    while (kept < held.size() && held[kept] != next_axis(to)) ++kept;
    AxisList moved;
    for (int i = kept; i < held.size(); ++i) moved.push_back(held[i]);
    if (moved.empty() || !to_.dims[to].starts_with(now_.dims[to] + moved)) return false;
    now_.dims[from] = held.first(kept);
    now_.dims[to] = now_.dims[to] + moved;
    step(Move::AllToAll, moved.set());
    return true;
  }

  bool flatten() {
    if (now_.flat == to_.flat) return false;
    now_.flat = to_.flat;
    scatter(to_.flat.set());
    return true;
  }

  /// An axis that the target splits on waits for its reduce-scatter.
  bool reduce() {
    const AxisSet axes = now_.partial & ~to_.partial & ~to_.split();
    if (axes == 0) return false;
    now_.partial &= ~axes;
    step(Move::AllReduce, axes);
    return true;
  }

  bool gather() {
    for (int dim = 0; dim < kMostDims; ++dim) {
      if (!has_surplus(dim)) continue;
      step(Move::AllGather, axis_bit(pop_axis(dim)));
      return true;
    }
    return false;
  }

  Layout now_;
  Layout to_;
  ReshardPlan steps_;
};

using Box = decltype(PointToPoint::box);

Box block_of(const Shape& shape, const Mesh& mesh, const Layout& layout, std::int64_t place) {
  Box box;
  for (std::size_t dim = 0; dim < shape.size(); ++dim)
    box.push_back(mesh.extent(shape[dim], layout.dims[dim], place));
  return box;
}

Box overlap(Box a, const Box& b) {
  for (std::size_t dim = 0; dim < a.size(); ++dim) {
    const std::int64_t start = std::max(a[dim].start, b[dim].start);
    const std::int64_t end = std::min(a[dim].start + a[dim].size, b[dim].start + b[dim].size);
    a[dim] = {start, std::max<std::int64_t>(0, end - start)};
  }
  return a;
}

/// A distinct block of the source, and the ranks that hold it.
struct SourceBlock {
  Box box;
  std::vector<std::int64_t> holders;  // sorted
  std::size_t turn = 0;
};

std::vector<SourceBlock> blocks_of(const Shape& shape, const Mesh& mesh, const Layout& layout) {
  const AxisSet replicas = (axis_bit(static_cast<int>(mesh.axes.size())) - 1) & ~layout.split();
  std::map<std::int64_t, std::vector<std::int64_t>> holders;
  for (std::int64_t place = 0; place < mesh.size; ++place) {
    holders[mesh.group_leader(place, replicas)].push_back(mesh.rank_at(place));
  }
  std::vector<SourceBlock> blocks;
  for (auto& [leader, ranks] : holders) {
    std::ranges::sort(ranks);
    blocks.push_back({block_of(shape, mesh, layout, leader), std::move(ranks)});
  }
  return blocks;
}

constexpr std::int64_t kMostBlockPairs = 20'000'000;
constexpr std::size_t kMostSends = 1'100'000;

[[noreturn]] void refuse_sends(const Mesh& source, const Mesh& target) {
  fail({},
       "moving a tensor from mesh {} ({} ranks) to mesh {} ({} ranks) takes too many transfers to list; "
       "use smaller meshes",
       source.name, source.size, target.name, target.size);
}

}  // namespace

ReshardPlan plan_reshard(const Layout& from, const Layout& to) {
  if (from.mesh == to.mesh) return Planner(from, to).plan();
  ReshardPlan steps = Planner(from, {from.mesh, from.dims}).plan();
  steps.push_back({Move::Send, 0, to});
  return steps;
}

std::int64_t PointToPoint::elements() const {
  std::int64_t count = 1;
  for (const Extent& extent : box) count *= extent.size;
  return count;
}

std::vector<PointToPoint> plan_sends(const Shape& shape, const Mesh& source, const Layout& from,
                                     const Mesh& target, const Layout& to) {
  if (source.group_size(from.split()) * target.size > kMostBlockPairs) refuse_sends(source, target);
  std::vector<SourceBlock> blocks = blocks_of(shape, source, from);
  std::vector<PointToPoint> sends;
  for (std::int64_t place = 0; place < target.size; ++place) {
    const Box needed = block_of(shape, target, to, place);
    for (SourceBlock& block : blocks) {
      PointToPoint send{0, target.rank_at(place), overlap(needed, block.box)};
      if (send.elements() == 0 || std::ranges::binary_search(block.holders, send.to)) continue;
      send.from = block.holders[block.turn++ % block.holders.size()];
      sends.push_back(send);
    }
    if (sends.size() > kMostSends) refuse_sends(source, target);
  }
  return sends;
}

}  // namespace rankcast
