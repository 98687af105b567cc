// The machines of a job. Ranks number the GPUs node by node.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/node.h"
#include "base/units.h"
#include "cluster/gpu.h"

namespace rankcast {

/// How one rank differs from the rest. Each ratio is 1 for a healthy rank.
struct RankTraits {
  int gpu = 0;  // index into `Cluster::gpus`
  double speed = 1;
  double link = 1;  // its bandwidth inside the node
  double nic = 1;   // its node's bandwidth to the network
  friend auto operator<=>(const RankTraits&, const RankTraits&) = default;
};

struct Cluster {
  std::vector<Gpu> gpus;  // the first is that of every rank not named otherwise
  std::int64_t nodes = 1;
  std::int64_t gpus_per_node = 1;
  std::optional<Bytes> host_memory;  // of a node
  std::optional<double> price_per_gpu_hour;

  [[nodiscard]] std::int64_t ranks() const { return nodes * gpus_per_node; }
  [[nodiscard]] const Gpu& gpu() const { return gpus.front(); }
  /// Whether every rank has the default traits.
  [[nodiscard]] bool uniform() const;
  [[nodiscard]] RankTraits traits(std::int64_t rank) const;
};

/// A key that was left out, and where its value came from.
struct Default {
  std::string key;     // "cluster.gpus_per_node"
  std::string source;  // "the usual h100-sxm-80gb board"
};

/// A job's `cluster`: a preset, a path to a cluster file, or a map. Relative paths start from `folder`.
Cluster read_cluster(const Node& cluster, const std::filesystem::path& folder, std::vector<Default>& defaults,
                     std::vector<std::string>& warnings);

/// A map that reads back as an equal cluster, and needs no other file.
Node to_node(const Cluster& cluster);

std::vector<std::string> gpu_presets();
std::vector<std::string> cluster_presets();

}  // namespace rankcast
