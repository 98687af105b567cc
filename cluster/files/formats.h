// The readers of other tools' cluster files. Each returns the part of a `cluster` map that its file fixes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"

namespace rankcast {

/// A text's format shows in this many of its first bytes.
inline constexpr std::size_t kTellingBytes = std::size_t{1} << 20;

bool is_slurm_topology(std::string_view text);
Node read_slurm_topology(std::string_view text, const Place& origin, std::vector<std::string>& warnings);

bool is_nvidia_smi_topology(std::string_view text);
Node read_nvidia_smi_topology(std::string_view text, const Place& origin, std::vector<std::string>& warnings);

bool is_paddle_cluster(const Node& document);
Node read_paddle_cluster(const Node& document, std::vector<std::string>& warnings);

}  // namespace rankcast
