// Builds the graph of GPUs, switches, NICs, a leaf and a spine, and finds its routes.
#include "cluster/topology/topology.h"

#include <algorithm>
#include <bit>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <deque>
#include <limits>
#include <memory>
#include <mutex>

#include "cluster/cluster.h"

namespace rankcast {
namespace {

/// All that a topology depends on. The number of nodes is not among it.
struct Hardware {
  int gpus = 1;
  BytesPerSecond host_link;
  IntraNode inside;
  BytesPerSecond nic;
  BytesPerSecond node;
  BytesPerSecond uplinks;
  friend bool operator==(const Hardware&, const Hardware&) = default;
};

Hardware hardware_of(const Cluster& cluster) {
  const Network& network = cluster.network;
  const double leaf_nodes = real(std::max<std::int64_t>(network.nodes_per_leaf, 1));
  return {.gpus = static_cast<int>(cluster.gpus_per_node),
          .host_link = cluster.gpu().host_link,
          .inside = cluster.intra_node,
          .nic = network.nic_bandwidth,
          .node = network.node_bandwidth(),
          .uplinks = network.node_bandwidth() * leaf_nodes / network.oversubscription};
}

/// Every link of a mesh is as fast as those of its best-connected GPU, which add up to the stated bandwidth.
BytesPerSecond mesh_link(const IntraNode& inside) {
  int most = 0;
  for (int a = 0; a < inside.wiring.gpus; ++a) {
    int links = 0;
    for (int b = 0; b < inside.wiring.gpus; ++b) links += inside.wiring.between(a, b);
    most = std::max(most, links);
  }
  return inside.bandwidth / most;
}

/// Vertices 0 to `gpus` - 1 are the GPUs of one node.
class Graph {
 public:
  using Vertex = std::size_t;

  explicit Graph(const Hardware& hardware)
      : graph_(hardware.gpus), leaf_(add_vertex(graph_)), spine_(add_vertex(graph_)) {
    join_gpus(hardware);
    join_network(hardware);
  }

  [[nodiscard]] Vertex leaf() const { return leaf_; }
  [[nodiscard]] Vertex spine() const { return spine_; }
  [[nodiscard]] Vertex nics() const { return nics_; }

  /// For every vertex, the narrowest link on the widest route to it.
  [[nodiscard]] std::vector<BytesPerSecond> widest_routes(Vertex from) const {
    std::vector<double> slowness(num_vertices(graph_));
    boost::dijkstra_shortest_paths_no_color_map(
        graph_, from,
        boost::weight_map(get(&Link::slowness, graph_))
            .distance_map(slowness.data())
            .distance_combine([](double a, double b) { return std::max(a, b); }));
    std::vector<BytesPerSecond> rates;
    rates.reserve(slowness.size());
    for (const double value : slowness) rates.push_back(rate_with(value));
    return rates;
  }

  [[nodiscard]] int hops(Vertex from, Vertex to) const {
    std::vector<int> distance(num_vertices(graph_));
    std::vector<boost::default_color_type> colours(distance.size());
    const auto count = boost::record_distances(distance.data(), boost::on_tree_edge());
    boost::breadth_first_search(graph_, from,
                                boost::visitor(boost::make_bfs_visitor(count)).color_map(colours.data()));
    return distance[to];
  }

 private:
  struct Link {
    BytesPerSecond rate;
    double slowness = 0;
  };

  /// Looks the rate up, as inverting twice would not give it back exactly.
  [[nodiscard]] BytesPerSecond rate_with(double slowness) const {
    for (const auto edge : boost::make_iterator_range(edges(graph_))) {
      if (graph_[edge].slowness == slowness) return graph_[edge].rate;
    }
    return {};
  }

  void one_way(Vertex from, Vertex to, BytesPerSecond rate) {
    add_edge(from, to, {rate, 1 / rate.value}, graph_);
  }
  void both_ways(Vertex a, Vertex b, BytesPerSecond rate) {
    one_way(a, b, rate);
    one_way(b, a, rate);
  }

  /// Through a switch, or for a mesh by its own links and through the host.
  void join_gpus(const Hardware& hardware) {
    const Wiring& wiring = hardware.inside.wiring;
    const Vertex hub = add_vertex(graph_);
    for (int gpu = 0; gpu < hardware.gpus; ++gpu) {
      both_ways(gpu, hub, wiring.empty() ? hardware.inside.bandwidth : hardware.host_link);
      for (int peer = 0; !wiring.empty() && peer < gpu; ++peer) {
        const int links = wiring.between(gpu, peer);
        if (links > 0) both_ways(gpu, peer, mesh_link(hardware.inside) * links);
      }
    }
  }

  /// NCCL gives a GPU the NICs under its own PCIe switch: its share of them, and a whole one at least.
  /// Several together are held to its PCIe link.
  void join_network(const Hardware& hardware) {
    nics_ = add_vertex(graph_);
    for (int gpu = 0; gpu < hardware.gpus; ++gpu) {
      const Vertex pcie_switch = add_vertex(graph_);
      one_way(gpu, pcie_switch, std::max(hardware.nic, hardware.host_link));
      one_way(pcie_switch, nics_, std::max(hardware.nic, hardware.node / hardware.gpus));
    }
    one_way(nics_, leaf_, hardware.node);
    one_way(leaf_, spine_, hardware.uplinks);
  }

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Link> graph_;
  Vertex leaf_;
  Vertex spine_;
  Vertex nics_ = 0;
};

/// The links among the GPUs of each mask.
std::vector<int> links_within(const Wiring& wiring, int gpus) {
  std::vector<int> links(std::size_t{1} << gpus);
  for (unsigned mask = 1; mask < links.size(); ++mask) {
    const unsigned rest = mask & (mask - 1);
    links[mask] = links[rest];
    for (unsigned others = rest; others != 0; others &= others - 1) {
      links[mask] += wiring.between(std::countr_zero(mask), std::countr_zero(others));
    }
  }
  return links;
}

/// Every ring crosses every cut, so rings together get the narrowest cut of the links among their GPUs. GPUs
/// that those links do not join go through a neighbour or the host, on links that others use too.
std::vector<BytesPerSecond> mesh_rates(const Hardware& hardware, const Graph& graph) {
  constexpr double kDetourShare = 0.5;
  const std::vector<int> links = links_within(hardware.inside.wiring, hardware.gpus);
  const BytesPerSecond link = mesh_link(hardware.inside);
  std::vector<std::vector<BytesPerSecond>> routes;
  routes.reserve(hardware.gpus);
  for (int gpu = 0; gpu < hardware.gpus; ++gpu) routes.push_back(graph.widest_routes(gpu));

  std::vector<BytesPerSecond> rates(links.size(), hardware.inside.bandwidth);
  for (unsigned mask = 1; mask < links.size(); ++mask) {
    const unsigned rest = mask & (mask - 1);
    if (rest == 0) continue;
    int cut = std::numeric_limits<int>::max();
    for (unsigned side = rest; side != 0; side = (side - 1) & rest) {
      cut = std::min(cut, links[mask] - links[side] - links[mask ^ side]);
    }
    BytesPerSecond detour{std::numeric_limits<double>::infinity()};
    for (unsigned others = rest; others != 0; others &= others - 1) {
      detour = std::min(detour, routes[std::countr_zero(mask)][std::countr_zero(others)]);
    }
    rates[mask] = cut > 0 ? link * cut : detour * kDetourShare;
  }
  return rates;
}

Topology find_routes(const Hardware& hardware) {
  const Graph graph(hardware);
  // Up to a switch and down again passes it once, and those below it twice.
  const auto switches_through = [&](Graph::Vertex top) { return (2 * graph.hops(graph.nics(), top)) - 1; };
  Topology topology{.rank_to_leaf = graph.widest_routes(0)[graph.leaf()],
                    .node_to_leaf = graph.widest_routes(graph.nics())[graph.leaf()],
                    .leaf_to_spine = graph.widest_routes(graph.leaf())[graph.spine()],
                    .switches_under_leaf = switches_through(graph.leaf()),
                    .switches_over_spine = switches_through(graph.spine())};
  if (!hardware.inside.wiring.empty()) topology.mesh_rates = mesh_rates(hardware, graph);
  return topology;
}

}  // namespace

void connect(Cluster& cluster) {
  // The jobs of a batch share a few kinds of node, and finding routes costs more than reading a job.
  constexpr std::size_t kKept = 32;
  static std::mutex mutex;
  static std::deque<std::pair<Hardware, std::shared_ptr<const Topology>>> recent;

  Hardware hardware = hardware_of(cluster);
  const std::scoped_lock lock(mutex);
  const auto known = std::ranges::find_if(recent, [&](const auto& entry) { return entry.first == hardware; });
  if (known != recent.end()) {
    cluster.topology = known->second;
    return;
  }
  cluster.topology = std::make_shared<const Topology>(find_routes(hardware));
  if (recent.size() == kKept) recent.pop_back();
  recent.emplace_front(std::move(hardware), cluster.topology);
}

}  // namespace rankcast
