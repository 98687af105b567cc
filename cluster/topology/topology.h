// The routes of a cluster, found once on a graph of one node and one switch of each level.
#pragma once

#include <vector>

#include "base/units.h"

namespace rankcast {

/// Every rate is nominal, and for one direction.
struct Topology {
  BytesPerSecond rank_to_leaf;   // the most that one GPU can put on the network
  BytesPerSecond node_to_leaf;   // all NICs of a node
  BytesPerSecond leaf_to_spine;  // all uplinks of a leaf
  int switches_under_leaf = 0;   // between two nodes of one leaf
  int switches_over_spine = 0;   // between nodes of different leaves
  /// For a mesh, the rate of rings over each set of a node's GPUs, indexed by bit mask. Empty otherwise.
  std::vector<BytesPerSecond> mesh_rates;
};

}  // namespace rankcast
