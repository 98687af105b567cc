// A cluster's `mixed` and `faults` lists, in and out.
#pragma once

#include "base/node.h"
#include "cluster/cluster.h"

namespace rankcast {

/// Sets `odd_ranks`, and adds the other GPU types, in a cluster whose size is known. Either list may be null.
void read_odd_ranks(const Node* mixed, const Node* faults, Cluster& cluster);

/// Adds the two lists to the cluster's map, where they have entries.
void write_odd_ranks(const Cluster& cluster, Node& map);

}  // namespace rankcast
