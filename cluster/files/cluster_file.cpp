// Tells the formats of cluster files apart.
#include "cluster/files/cluster_file.h"

#include "base/document.h"
#include "base/file.h"
#include "base/text.h"
#include "base/values.h"
#include "cluster/files/formats.h"

namespace rankcast {
namespace {

constexpr int kFormat = 1;
constexpr Bytes kLargestTopology = 8 * kMiB;

}  // namespace

std::optional<Node> import_cluster(std::string_view text, const Place& origin,
                                   std::vector<std::string>& warnings) {
  const std::string_view head = text.substr(0, kLargestTopology.value);
  if (const bool is_slurm = is_slurm_topology(head); is_slurm || is_nvidia_smi_topology(head)) {
    if (std::ssize(text) > kLargestTopology.value)
      fail(origin, "the file is over a topology's limit of {}", format_bytes(kLargestTopology));
    return placed((is_slurm ? read_slurm_topology : read_nvidia_smi_topology)(head, origin, warnings),
                  origin);
  }
  if (head.find(R"("machines")") == std::string::npos) return std::nullopt;
  const Node document = parse_document(text, origin);
  if (!is_paddle_cluster(document)) return std::nullopt;
  return placed(read_paddle_cluster(document, warnings), origin);
}

Node load_cluster_file(const Path& path, std::vector<std::string>& warnings) {
  const std::string text = read_text(path);
  const Place origin = Place::in(display_name(path.name));
  if (std::optional<Node> imported = import_cluster(text, origin, warnings)) return *std::move(imported);
  Node document = parse_document(text, origin, syntax_of(path.name));
  if (!document.is_map()) {
    fail(origin,
         "this is no cluster file; give a YAML map such as {{gpu: h100, nodes: 4}}, Paddle's cluster JSON, "
         "Slurm's topology.conf or the output of nvidia-smi topo -m");
  }
  if (is_paddle_cluster(document)) return placed(read_paddle_cluster(document, warnings), origin);
  if (const Node* format = Fields(document).optional("format")) {
    check_format(*format, kFormat);
    document.erase(std::string(format->key()));
  }
  // A job file, or the map that was cut out of one.
  const Node* inner = document.find("cluster");
  if (inner != nullptr) return *inner;
  return document;
}

}  // namespace rankcast
