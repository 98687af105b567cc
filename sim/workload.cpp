#include "sim/workload.h"

#include <algorithm>
#include <map>

namespace rankcast {
namespace {

constexpr double kMostUnfoldedOps = 2e6;  // ranks times ops

/// Siblings are priced alike, by the worst placed of them.
Footprint links_of(const Cluster& cluster, const Lowered& lowered, const Communicator& communicator) {
  const Mesh& mesh = lowered.program.meshes[communicator.mesh];
  if (mesh.ranks.empty()) return footprint(cluster, lowered.grid.groups(mesh, communicator.axes));
  std::map<std::int64_t, std::size_t> index_by_leader;
  std::vector<std::vector<std::int64_t>> groups;
  for (std::int64_t place = 0; place < mesh.size; ++place) {
    const auto [entry, is_new] =
        index_by_leader.emplace(mesh.group_leader(place, communicator.axes), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(mesh.ranks[place]);
  }
  return footprint(cluster, groups);
}

void count_lanes(const Job& job, Workload& workload) {
  std::map<int, int> by_shapes;
  for (const Lane& lane : workload.lanes.lanes) {
    const auto [entry, is_new] = by_shapes.emplace(lane.shapes, static_cast<int>(workload.counts.size()));
    workload.counts_by_lane.push_back(entry->second);
    if (!is_new) continue;
    workload.counts.push_back(count(job, workload.lowered, lane.places));
    workload.ledgers.emplace_back(job, workload.lowered, workload.counts.back());
  }
}

/// A group runs at the pace of its worst link.
std::vector<Hardware> hardware_of_stage(const Cluster& cluster, const Workload& workload, int stage,
                                        const std::vector<Footprint>& links) {
  std::vector<Hardware> lanes;
  lanes.reserve(workload.lanes.lanes.size());
  for (const Lane& lane : workload.lanes.lanes)
    lanes.push_back({cluster.traits(workload.lowered.grid.rank(stage, lane.seat)), links});
  for (std::size_t communicator = 0; communicator < links.size(); ++communicator) {
    for (Hardware& lane : lanes) lane.links[communicator] = degraded(links[communicator], lane.traits);
    for (const Meeting& meeting : workload.lanes.meetings[communicator]) {
      RankTraits worst;
      for (const int lane : meeting) worst = worse(worst, lanes[lane].traits);
      for (const int lane : meeting) lanes[lane].links[communicator] = degraded(links[communicator], worst);
    }
  }
  return lanes;
}

void price_classes(const Job& job, Workload& workload) {
  const Cluster& cluster = *job.cluster;
  std::vector<Footprint> links;
  links.reserve(workload.lowered.communicators.size());
  for (const Communicator& communicator : workload.lowered.communicators)
    links.push_back(links_of(cluster, workload.lowered, communicator));
  std::vector<int> counts_priced;
  std::vector<Hardware> hardware;
  for (int stage = 0; stage < workload.lowered.grid.stages; ++stage) {
    if (stage == 0 || !cluster.uniform()) hardware = hardware_of_stage(cluster, workload, stage, links);
    for (int lane = 0; lane < workload.lanes.size(); ++lane) {
      int index = 0;
      while (index < std::ssize(counts_priced) && (counts_priced[index] != workload.counts_by_lane[lane] ||
                                                   workload.prices[index].hardware != hardware[lane])) {
        ++index;
      }
      workload.prices_by_class.push_back(index);
      if (index < std::ssize(counts_priced)) continue;
      counts_priced.push_back(workload.counts_by_lane[lane]);
      workload.prices.push_back(price(job, workload.lowered, workload.counts_of(lane), hardware[lane]));
    }
  }
}

}  // namespace

Workload prepare(const Job& job, PipelineTraits traits, bool fold) {
  return prepare(job, lower(job, traits), fold);
}

Workload prepare(const Job& job, Lowered lowered, bool fold) {
  Workload workload{std::move(lowered)};
  const std::int64_t ranks = workload.lowered.grid.stages * workload.lowered.grid.seats;
  const auto ops = static_cast<double>(workload.lowered.program.order.size());
  if (!fold && static_cast<double>(ranks) * ops > kMostUnfoldedOps) {
    fail({},
         "{} ranks of {} ops are too many to walk one by one; leave out --no-fold, which changes no result",
         ranks, ops);
  }
  workload.folded = fold;
  workload.deliveries = plan_deliveries(job, workload.lowered);
  workload.lanes = find_lanes(*job.cluster, workload.lowered, workload.deliveries, fold);
  count_lanes(job, workload);
  price_classes(job, workload);
  return workload;
}

}  // namespace rankcast
