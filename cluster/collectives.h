// What a collective costs on the links that its group finds.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "cluster/cluster.h"

namespace rankcast {

enum class CollectiveOp : std::uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Broadcast,
  Send,
  Recv
};

constexpr auto names_of(CollectiveOp /*tag*/) {
  using enum CollectiveOp;
  return std::to_array<Named<CollectiveOp>>({{"all_reduce", AllReduce},
                                             {"all_gather", AllGather},
                                             {"reduce_scatter", ReduceScatter},
                                             {"all_to_all", AllToAll},
                                             {"broadcast", Broadcast},
                                             {"send", Send},
                                             {"recv", Recv}});
}

struct Collective {
  CollectiveOp op = CollectiveOp::AllReduce;
  Bytes bytes;  // one call's whole buffer, as nccl-tests counts it
  /// Above 0, an all-to-all that sends a token once to each NVLink domain and forwards it there: the bytes
  /// that leave a rank for the network, over `bytes`.
  double network_share = 0;
};

/// `size` ranks that lie `stride` apart.
struct Stride {
  std::int64_t size = 1;
  std::int64_t stride = 1;
};

using Strides = boost::container::small_vector<Stride, 4>;

/// Groups that run a collective at the same time. A rank is `first` plus one multiple of each stride: those
/// of `members` lead to the ranks of its own group, and those of `siblings` to the other groups.
struct Groups {
  std::int64_t first = 0;
  Strides members;
  Strides siblings;
};

/// All that a price needs to know about where the worst placed of some sibling groups lies. For `Send` and
/// `Recv` each member sends to the next, so a group of two is a pipeline hop and a larger one a step of a
/// ring.
struct Footprint {
  std::int64_t ranks = 1;
  std::int64_t domains = 1;  // nodes, or NVLink domains where those span nodes
  BytesPerSecond inside;     // of a rank inside its domain, one direction
  BytesPerSecond outside;    // the group's share of a domain's way to the others, one direction

  std::int64_t most_in_domain = 1;  // of the group's ranks
  std::int64_t fewest_in_domain = 1;
  BytesPerSecond to_peer;       // from one rank to one other of its domain
  BytesPerSecond nic;           // the most that one rank can put on the network
  BytesPerSecond rank_outside;  // a rank's share of its domain's way out, while all send

  // Zero unless the group crosses uplinks that are narrower than the links below them.
  BytesPerSecond uplink;  // the group's smallest share of any switch's way up
  // On the level of switches that holds an all-to-all back the most:
  std::int64_t fewest_in_leaf = 0;  // of the group's ranks under one switch
  BytesPerSecond rank_uplink;       // a rank's share of that switch's way up, while all send

  bool crosses_rails = false;        // its ranks sit on different rails of a rail-optimised fabric
  double rail_oversubscription = 1;  // of the leaves through whose uplinks it changes rail
  int switches = 0;                  // on the longest way between two of its domains

  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// Takes no longer on a larger cluster, only on one with more switches that differ. Strides may come in any
/// order, and may be negative.
Footprint footprint(const Cluster& cluster, const Groups& groups);
/// For groups of listed ranks.
Footprint footprint(const Cluster& cluster, std::span<const std::vector<std::int64_t>> groups);

/// The same group, where its worst member has these traits.
Footprint degraded(Footprint footprint, const RankTraits& worst);

/// The ring formulas at nominal bandwidth, with no latency.
Seconds ideal_time(const Footprint& footprint, const Collective& collective);

/// With NCCL's latencies, protocols and choice of algorithm, timed alone as nccl-tests does.
Seconds isolated_time(const Cluster& cluster, const Footprint& footprint, const Collective& collective);

/// In a training step, where the network delivers less than in a benchmark.
Seconds sustained_time(const Cluster& cluster, const Footprint& footprint, const Collective& collective);

}  // namespace rankcast
