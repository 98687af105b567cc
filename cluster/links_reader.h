// A cluster's `intra_node` and `network` maps, in and out.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/node.h"
#include "cluster/cluster.h"

namespace rankcast {

/// What a reader tells its caller besides the values.
struct Remarks {
  std::vector<Default>* defaults;
  std::vector<std::string>* warnings;

  void filled(const char* key, std::string source) const { defaults->push_back({key, std::move(source)}); }
  void warn(std::string text) const { warnings->push_back(std::move(text)); }
};

/// The keys of a cluster map that describe its links. Any may be null.
struct LinkNodes {
  const Node* intra_node = nullptr;
  const Node* network = nullptr;
  const Node* nodes_per_block = nullptr;
};

/// Sets the links of a cluster whose GPU and size are known. The GPU's board fills in what is left out.
void read_links(const LinkNodes& nodes, Cluster& cluster, const Remarks& remarks);

/// A list of rows, each a list of link counts.
Wiring read_wiring(const Node& rows);

Node to_node(const Wiring& wiring);
Node to_node(const IntraNode& links);
Node to_node(const Network& network);

}  // namespace rankcast
