// Tells the formats of cluster files apart.
#include "cluster/files/cluster_file.h"

#include "base/document.h"

namespace rankcast {

Node load_cluster_file(const std::filesystem::path& path, std::vector<std::string>& /*warnings*/) {
  return load_document(path);
}

}  // namespace rankcast
