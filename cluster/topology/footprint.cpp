// Lays sibling groups on the topology, level by level, and gives each its share of the links that it crosses.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "cluster/collectives.h"
#include "cluster/topology/spread.h"
#include "cluster/topology/topology.h"

namespace rankcast {
namespace {

std::int64_t group_size(const Groups& groups) {
  std::int64_t size = 1;
  for (const Stride& axis : groups.members) size *= axis.stride != 0 ? axis.size : 1;
  return size;
}

std::int64_t group_size(ListedGroups groups) {
  std::int64_t size = 1;
  for (const auto& group : groups) size = std::max(size, std::ssize(group));
  return size;
}

/// From a group's lowest rank to its highest.
std::int64_t extent(const Groups& groups) {
  std::int64_t sum = 0;
  for (const Stride& axis : groups.members) sum += (axis.size - 1) * std::abs(axis.stride);
  return sum;
}

std::int64_t extent(ListedGroups groups) {
  std::int64_t widest = 0;
  for (const auto& group : groups) {
    if (!group.empty()) widest = std::max(widest, std::ranges::max(group) - std::ranges::min(group));
  }
  return widest;
}

/// Whether the members of a group have different places in their nodes.
bool changes_place(const Groups& groups, std::int64_t node) {
  return std::ranges::any_of(groups.members,
                             [&](Stride axis) { return axis.size > 1 && axis.stride % node != 0; });
}

bool changes_place(ListedGroups groups, std::int64_t node) {
  return std::ranges::any_of(groups, [&](const auto& group) {
    return std::ranges::any_of(group, [&](std::int64_t rank) { return (rank - group.front()) % node != 0; });
  });
}

template <class AnyGroups>
void lay_inside(const Cluster& cluster, const AnyGroups& groups, Footprint& result) {
  const IntraNode& links = cluster.intra_node;
  result.inside = result.to_peer = links.bandwidth;
  if (result.most_in_domain == 1) return;
  if (!links.wiring.empty()) {
    for (const unsigned mask : block_masks(groups, cluster.gpus_per_node)) {
      const BytesPerSecond rate = cluster.topology->mesh_rates[mask];
      result.inside = std::min(result.inside, rate);
      result.to_peer = std::min(result.to_peer, rate / std::max(1, std::popcount(mask) - 1));
    }
  } else if (links.gpus_per_switch > 0 && links.gpus_per_switch < cluster.gpus_per_node) {
    // The way out of a PCIe switch is no wider than a GPU's own, and the groups that leave it share it.
    result.inside = result.to_peer = links.bandwidth * spread(groups, links.gpus_per_switch).share;
  }
}

/// Schedulers give a job of a power-of-two shape the same part of each rack, 64 of an NVL72's GPUs, so that
/// its groups do not straddle racks.
std::int64_t gpus_used_in_domain(const Cluster& cluster) {
  const std::int64_t whole = cluster.intra_node.domain_gpus;
  const auto aligned = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(whole)));
  const bool packs =
      cluster.ranks() % whole != 0 && cluster.ranks() % aligned == 0 && aligned % cluster.gpus_per_node == 0;
  return packs ? aligned : whole;
}

void lay_on_nics(const Cluster& cluster, const Spread& domains, Footprint& result) {
  const Topology& topology = *cluster.topology;
  const BytesPerSecond way_out =
      topology.node_to_leaf * real(gpus_used_in_domain(cluster) / cluster.gpus_per_node);
  result.fewest_in_domain = domains.fewest;
  result.nic = topology.rank_to_leaf;
  result.outside = std::min(result.nic * real(domains.fewest), way_out * domains.share);
  result.rank_outside = std::min(result.nic, way_out / real(domains.busiest));
  result.switches = topology.switches_under_leaf;
}

template <class AnyGroups>
void lay_on_switches(const Cluster& cluster, const AnyGroups& groups, Footprint& result) {
  const Topology& topology = *cluster.topology;
  const Network& network = cluster.network;
  result.crosses_rails = network.rail_optimized && changes_place(groups, cluster.gpus_per_node);
  if (network.nodes_per_leaf == 0 || network.nodes_per_leaf >= cluster.nodes) return;
  // Ranks of one NVLink domain do not meet on the network, so a leaf counts as whole domains.
  const std::int64_t stated = network.nodes_per_leaf * cluster.gpus_per_node;
  const std::int64_t leaf = round_up(stated, gpus_used_in_domain(cluster));
  if (network.oversubscription == 1) {
    // Uplinks as wide as the NICs below them hold nobody back, and only add hops.
    if (extent(groups) >= leaf) result.switches = topology.switches_over_spine;
    return;
  }
  const Spread leaves = spread(groups, leaf);
  if (leaves.blocks == 1) return;
  const BytesPerSecond way_up = topology.leaf_to_spine * (real(leaf) / real(stated));
  result.fewest_in_leaf = leaves.fewest;
  result.uplink = way_up * leaves.share;
  result.rank_uplink = way_up / real(leaves.busiest);
  result.switches = topology.switches_over_spine;
}

template <class AnyGroups>
Footprint lay(const Cluster& cluster, const AnyGroups& groups) {
  const Spread domains = spread(groups, gpus_used_in_domain(cluster));
  Footprint result{.ranks = group_size(groups), .domains = domains.blocks};
  result.most_in_domain = result.fewest_in_domain = domains.most;
  lay_inside(cluster, groups, result);
  if (result.domains > 1) {
    lay_on_nics(cluster, domains, result);
    lay_on_switches(cluster, groups, result);
  }
  return result;
}

}  // namespace

Footprint footprint(const Cluster& cluster, const Groups& groups) { return lay(cluster, groups); }

Footprint footprint(const Cluster& cluster, std::span<const std::vector<std::int64_t>> groups) {
  return lay(cluster, groups);
}

Footprint degraded(Footprint footprint, const RankTraits& worst) {
  for (BytesPerSecond* rate : {&footprint.inside, &footprint.to_peer}) *rate = *rate * worst.link;
  for (BytesPerSecond* rate : {&footprint.outside, &footprint.nic, &footprint.rank_outside}) {
    *rate = *rate * worst.nic;
  }
  return footprint;
}

}  // namespace rankcast
