#include "sim/grid.h"

#include <algorithm>
#include <numeric>

namespace rankcast {
namespace {

using Degrees = std::array<std::int64_t, 5>;  // by `Axis`

/// The distance in seats between neighbours along `axis`.
std::int64_t stride_of(Axis axis, const Degrees& degrees, const Parallel& parallel) {
  std::int64_t stride = 1;
  for (const Axis inner : parallel.order) {
    if (inner == axis) break;
    stride *= degrees[static_cast<std::size_t>(inner)];
  }
  return stride;
}

AxisList add_axis(Mesh& mesh, const char* name, std::int64_t size, std::int64_t stride) {
  AxisList axis;
  if (size == 1) return axis;
  axis.push_back(static_cast<int>(mesh.axes.size()));
  mesh.axes.push_back({name, size, stride});
  return axis;
}

/// An axis in two: groups of `inner` neighbours, which are added to `shards`, and the replicas of those
/// groups.
AxisList add_sharded_axis(Mesh& mesh, const char* name, Stride axis, std::int64_t inner, AxisList& shards) {
  const AxisList replicas = add_axis(mesh, name, axis.size / inner, axis.stride * inner);
  const AxisList group = add_axis(mesh, name, inner, axis.stride);
  shards = shards + group;
  return replicas + group;
}

void add_expert_axes(StageMesh& stage, const Parallel& parallel) {
  const std::int64_t edp = stage.grid.seats / (parallel.ep * parallel.etp);
  const Degrees degrees{parallel.etp, 1, parallel.ep, edp, 1};
  const auto stride = [&](Axis axis) { return stride_of(axis, degrees, parallel); };
  const std::int64_t replicas = parallel.dp * parallel.cp / parallel.shard_group;
  stage.edp = add_sharded_axis(stage.mesh, "dp", {edp, stride(Axis::Dp)}, edp / std::gcd(edp, replicas),
                               stage.expert_shards);
  stage.ep = add_axis(stage.mesh, "ep", parallel.ep, stride(Axis::Ep));
  stage.etp = add_axis(stage.mesh, "etp", parallel.etp, stride(Axis::Tp));
}

}  // namespace

Groups Grid::groups(const Mesh& mesh, AxisSet axes) const {
  Groups groups;
  for (; axes != 0; axes &= axes - 1) {
    const MeshAxis& axis = mesh.axes[std::countr_zero(axes)];
    // The stages may lie inside an expert axis, which is then in two pieces.
    const std::int64_t inside =
        stages == 1 ? axis.size : std::clamp<std::int64_t>(stage_stride / axis.stride, 1, axis.size);
    const std::int64_t outer_stride = axis.stride * inside;
    if (stages > 1 && (axis.size % inside != 0 || (inside < axis.size ? outer_stride % stage_stride
                                                                      : stage_stride % outer_stride) != 0)) {
      fail({},
           "parallel.order puts pp among the ranks of the {} groups at a place that does not divide them; "
           "put pp last",
           axis.name);
    }
    if (inside > 1) groups.members.push_back({inside, axis.stride});
    if (inside < axis.size) groups.members.push_back({axis.size / inside, outer_stride * stages});
  }
  std::ranges::sort(groups.members, {}, &Stride::stride);
  std::int64_t covered = 1;
  for (const Stride& member : groups.members) {
    if (member.stride > covered) groups.siblings.push_back({member.stride / covered, covered});
    covered = member.stride * member.size;
  }
  if (mesh.size * stages > covered) groups.siblings.push_back({mesh.size * stages / covered, covered});
  return groups;
}

Groups Grid::pairs(int from, int to) const {
  return {rank(from, 0),
          {{2, (to - from) * stage_stride}},
          {{stage_stride, 1}, {seats / stage_stride, stage_stride * stages}}};
}

StageMesh stage_mesh(const Job& job) {
  const Parallel& parallel = job.parallel;
  const Degrees degrees{parallel.tp, parallel.cp, 1, parallel.dp, 1};
  const auto stride = [&](Axis axis) { return stride_of(axis, degrees, parallel); };
  const std::int64_t seats = parallel.tp * parallel.cp * parallel.dp;
  StageMesh stage{{static_cast<int>(parallel.pp), seats, stride(Axis::Pp)}, {"stage", {}, seats}};
  const std::int64_t sharded_cp = std::gcd(parallel.shard_group, parallel.cp);
  stage.dp = add_sharded_axis(stage.mesh, "dp", {parallel.dp, stride(Axis::Dp)},
                              parallel.shard_group / sharded_cp, stage.shards);
  stage.cp = add_sharded_axis(stage.mesh, "cp", {parallel.cp, stride(Axis::Cp)}, sharded_cp, stage.shards);
  stage.tp = add_axis(stage.mesh, "tp", parallel.tp, stride(Axis::Tp));
  if (job.model->moe) add_expert_axes(stage, parallel);
  return stage;
}

}  // namespace rankcast
