// The cluster JSON of PaddlePaddle's auto-parallel planner: machines with devices and directed links.
#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "base/values.h"
#include "cluster/files/formats.h"
#include "cluster/gpu_reader.h"

namespace rankcast {
namespace {

constexpr double kLargestFigure = 1e9;

/// Paddle writes numbers as strings too, and a missing one is 0.
double figure(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  if (node == nullptr) return 0;
  const std::optional<double> number = parse_number(trim(as_text(*node)));
  if (number && *number >= 0 && *number <= kLargestFigure) return *number;
  fail(node->place(), "{} = {} is out of range; write a number from 0 to 1e9", key, excerpt(node->scalar()));
}

std::string word(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  return node != nullptr ? lower(trim(as_text(*node))) : "";
}

const std::vector<Node>& items(const Node& map, std::string_view key) {
  static const std::vector<Node> kNone;
  as_map(map);
  const Node* list = map.find(key);
  return list != nullptr ? as_list(*list) : kNone;
}

/// Empty where the model is unknown or unclear. The memory tells variants apart where the name does not.
std::string preset_for(const Node& device) {
  const std::string model = word(device, "model");
  const auto sized = gpu_of_device(fmt::format("{} {:.0f}gb", model, figure(device, "memory")));
  return sized ? *sized : gpu_of_device(model).value_or("");
}

enum class DeviceType : std::uint8_t { Accelerator, Cpu, Nic, Other };

constexpr auto names_of(DeviceType /*tag*/) {
  using enum DeviceType;
  return std::to_array<Named<DeviceType>>({{"GPU", Accelerator},
                                           {"XPU", Accelerator},
                                           {"NPU", Accelerator},
                                           {"DCU", Accelerator},
                                           {"CPU", Cpu},
                                           {"NIC", Nic},
                                           {"UNKNOWN", Other}});
}

struct Machine {
  std::vector<const Node*> gpus;
  std::int64_t nics = 0;
  double host_gigabytes = 0;
};

struct Device {
  std::size_t machine = 0;
  bool accelerator = false;
};

/// The slowest link of each sort, in GB/s.
struct Links {
  std::optional<double> inside;
  std::optional<double> between;
  bool nvlink = true;
};

class PaddleCluster {
 public:
  explicit PaddleCluster(const Node& document) : document_(&document) {
    for (const Node& machine : items(document, "machines")) add_machine(machine);
    if (machines_.empty()) fail(document.place(), "machines is empty; list at least one, with its devices");
    for (const Node& machine : items(document, "machines")) {
      for (const Node& link : items(machine, "links")) add_link(link);
    }
  }

  Node to_map(std::vector<std::string>& warnings) const {
    const Machine& first = machines_.front();
    Node cluster = Node::map();
    cluster.set("nodes", Node::integer(std::ssize(machines_)));
    cluster.set("gpus_per_node", Node::integer(std::ssize(first.gpus)));
    set_gpus(cluster, warnings);
    if (first.host_gigabytes > 0) cluster.set("host_memory", quantity(first.host_gigabytes, "GiB"));
    if (links_.inside) {
      // The file states what each pair gets, which is how a switch behaves.
      cluster.set_path("intra_node.kind", Node::text(links_.nvlink ? "nvswitch" : "pcie"));
      cluster.set_path("intra_node.bandwidth", quantity(*links_.inside, "GB/s"));
    }
    if (first.nics > 0) cluster.set_path("network.nics_per_node", Node::integer(first.nics));
    if (links_.between) cluster.set_path("network.nic_bandwidth", quantity(*links_.between, "GB/s"));
    set_latency(cluster, "alpha_latency.intra.ring", "intra_node.latency");
    set_latency(cluster, "alpha_latency.inter.ring", "network.latency");
    return cluster;
  }

 private:
  static Node quantity(double value, std::string_view unit) {
    return Node::text(fmt::format("{} {}", value, unit));
  }

  void add_machine(const Node& node) {
    Machine machine;
    for (const Node& device : items(node, "devices")) {
      const auto type = as_enum<DeviceType>(Fields(device).required("type"));
      const bool accelerator = type == DeviceType::Accelerator;
      const double id = figure(device, "global_id");
      if (!devices_.emplace(id, Device{machines_.size(), accelerator}).second) {
        fail(device.place(), "global_id {} is used twice; give each device its own", id);
      }
      if (accelerator) machine.gpus.push_back(&device);
      if (type == DeviceType::Nic) ++machine.nics;
      if (type == DeviceType::Cpu) machine.host_gigabytes += figure(device, "memory");
    }
    if (machine.gpus.empty())
      fail(node.place(), "this machine has no GPU among its devices; add one or remove it");
    if (!machines_.empty() && machine.gpus.size() != machines_.front().gpus.size()) {
      fail(node.place(), "this machine has {} GPUs and the first has {}; list as many on each",
           machine.gpus.size(), machines_.front().gpus.size());
    }
    machines_.push_back(std::move(machine));
  }

  [[nodiscard]] const Device& end_of(const Node& link, std::string_view key) const {
    const auto device = devices_.find(figure(link, key));
    if (device != devices_.end()) return device->second;
    fail(link.place(), "{} = {} names no device; use the global_id of one", key, figure(link, key));
  }

  void add_link(const Node& link) {
    as_map(link);
    const Device& source = end_of(link, "source_global_id");
    const Device& target = end_of(link, "target_global_id");
    const bool local = source.machine == target.machine;
    if (&source == &target || (local && !(source.accelerator && target.accelerator))) return;
    const double bandwidth = figure(link, "bandwidth");
    if (bandwidth == 0)
      fail(link.place(), "this link has no bandwidth; state it in GB/s, or remove the link");
    std::optional<double>& slowest = local ? links_.inside : links_.between;
    slowest = std::min(slowest.value_or(bandwidth), bandwidth);
    if (local && !word(link, "type").starts_with("nv")) links_.nvlink = false;
  }

  /// The first GPU is the cluster's, and runs of others are `mixed`.
  void set_gpus(Node& cluster, std::vector<std::string>& warnings) const {
    std::vector<std::string> presets;
    const Node* previous = nullptr;
    for (const Machine& machine : machines_) {
      for (const Node* gpu : machine.gpus) {
        const bool same = previous != nullptr && word(*gpu, "model") == word(*previous, "model") &&
                          figure(*gpu, "memory") == figure(*previous, "memory");
        presets.push_back(same ? presets.back() : preset_for(*gpu));
        previous = gpu;
        if (!presets.back().empty()) continue;
        // The file has no 16-bit rate and no memory bandwidth, so it cannot describe a GPU by itself.
        warnings.push_back(
            fmt::format("{}: model {} matches no one GPU preset, so cluster.gpu stands for every GPU",
                        gpu->place().text(), excerpt(word(*gpu, "model"))));
        return;
      }
    }
    cluster.set("gpu", Node::text(presets.front()));
    Node mixed = Node::list();
    for (std::size_t first = 0, next = 0; first < presets.size(); first = next) {
      while (next < presets.size() && presets[next] == presets[first]) ++next;
      if (presets[first] == presets.front()) continue;
      Node entry = Node::map();
      entry.set("ranks", Node::text(fmt::format("{}-{}", first, next - 1)));
      entry.set("gpu", Node::text(presets[first]));
      mixed.push(std::move(entry));
    }
    if (!mixed.children().empty()) cluster.set("mixed", std::move(mixed));
  }

  /// A link type in place of a number asks for the usual latency, which is what leaving the key out does.
  void set_latency(Node& cluster, std::string_view from, std::string_view to) const {
    const Node* node = document_->find_path(from);
    if (node == nullptr) return;
    const std::string text = lower(trim(as_text(*node)));
    if (text == "nvl" || text == "phb" || text == "net") return;
    const std::optional<double> latency = parse_number(text);
    if (!latency)
      fail(node->place(), "{} = {} is unknown; use microseconds, NVL, PHB or NET", from, excerpt(text));
    cluster.set_path(to, quantity(*latency, "us"));
  }

  const Node* document_;
  std::vector<Machine> machines_;
  std::map<double, Device> devices_;
  Links links_;
};

}  // namespace

bool is_paddle_cluster(const Node& document) {
  return document.is_map() && document.find("machines") != nullptr;
}

Node read_paddle_cluster(const Node& document, std::vector<std::string>& warnings) {
  return PaddleCluster(document).to_map(warnings);
}

}  // namespace rankcast
