// The machines of a job. Ranks number the GPUs node by node.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "cluster/gpu.h"
#include "cluster/links.h"

namespace rankcast {

inline constexpr std::int64_t kMostRanks = std::int64_t{1} << 22;

struct Fabric;

/// How one rank differs from the rest. Each ratio is 1 for a healthy rank.
struct RankTraits {
  int gpu = 0;  // index into `Cluster::gpus`
  double speed = 1;
  double link = 1;  // its bandwidth inside the node
  double nic = 1;   // its node's bandwidth to the network
  friend auto operator<=>(const RankTraits&, const RankTraits&) = default;
};

/// Consecutive ranks that differ from the rest in the same way.
struct OddRanks {
  std::int64_t first = 0;
  std::int64_t last = 0;
  RankTraits traits;
  friend bool operator==(const OddRanks&, const OddRanks&) = default;
};

/// What a node without a stated `nvme_bandwidth` is taken to have: one disk on four lanes of PCIe 4.
inline constexpr BytesPerSecond kOneNvmeDisk{6e9};

struct Cluster {
  std::vector<Gpu> gpus;  // the first is that of every rank not named otherwise
  std::int64_t nodes = 1;
  std::int64_t gpus_per_node = 1;
  std::optional<Bytes> host_memory;              // of a node
  std::optional<BytesPerSecond> nvme_bandwidth;  // of all disks of a node
  std::optional<double> price_per_gpu_hour;
  IntraNode intra_node;
  Network network;
  std::vector<OddRanks> odd_ranks;  // in order, and disjoint
  /// The graph of the network. It follows from the size and the links: after changing either, call `connect`.
  std::shared_ptr<const Fabric> fabric;

  [[nodiscard]] std::int64_t ranks() const { return nodes * gpus_per_node; }
  [[nodiscard]] const Gpu& gpu() const { return gpus.front(); }
  /// Whether every rank has the default traits.
  [[nodiscard]] bool uniform() const;
  [[nodiscard]] RankTraits traits(std::int64_t rank) const;
};

bool operator==(const Cluster& a, const Cluster& b);

/// Builds the cluster's fabric from its links, and places its nodes on it.
void connect(Cluster& cluster);

/// A key that was left out, and where its value came from.
struct Default {
  std::string_view key;     // "cluster.gpus_per_node", which lasts as long as the process
  std::string source;       // "the usual h100-sxm-80gb board"
  bool is_of_tool = false;  // a launch file's; to the job's document, such a value is stated
};

}  // namespace rankcast
