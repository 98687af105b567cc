// What the launch files say about a job, key by key, while they are being read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "job/launch/import.h"

namespace rankcast::launch {

/// Hybrid sharding that only the GPU count turns into a `shard_group`.
struct HybridSharding {
  std::int64_t replicas = 0;  // 0: one for each node
  Place place;
};

class Findings {
 public:
  /// A value that a file states. Another that differs is a conflict.
  void fix(std::string_view key, const Node& value);
  /// A framework's default. It yields to a stated value, to an earlier default, and to `leave_open`.
  void assume(std::string_view key, const Node& value);
  /// A setting decides this key, but its value is not in the files.
  void leave_open(std::string_view key, std::string reason);

  /// Every key of a job document, or of a part of one such as "model".
  void fix_all(std::string_view section, const Node& map, const std::filesystem::path& folder = {});
  /// The shape of a preset, a config.json or a map, standing at its place.
  void fix_model(const Node& model, const std::filesystem::path& folder);

  [[nodiscard]] const Node* find(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const;
  [[nodiscard]] bool is(std::string_view key, std::string_view word) const;
  [[nodiscard]] bool is_stated(std::string_view key) const;

  [[nodiscard]] Node document(bool frees_defaults) const;

  Node overrides;  // the command line's keys, which answer what the files leave open
  std::vector<std::string> ignored;
  std::vector<std::string> warnings;
  std::vector<OpenKey> open;
  std::optional<HybridSharding> hybrid;

 private:
  struct Finding {
    std::string key;
    Node value;
    bool stated = false;
  };

  std::vector<Finding> found_;
};

}  // namespace rankcast::launch
