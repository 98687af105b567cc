// The resolver of one command or library call.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "base/node.h"
#include "base/path.h"

namespace rankcast::api {

/// Looks among the caller's texts, then on the disk. It remembers what it read, so that no output replaces
/// that.
class CommandFiles : public Files {
 public:
  /// Gets one line about each download, as it starts.
  using Announce = std::function<void(std::string_view line)>;

  explicit CommandFiles(Announce announce = {}) : announce_(std::move(announce)) {}

  /// Before the request runs.
  void add_text(const std::string& name, std::string content);

  [[nodiscard]] FileStatus status(const std::filesystem::path& name) const override;
  FileBlocks open(const std::filesystem::path& name) override;
  /// Asks $HF_ENDPOINT or the public hub, unless $HF_HUB_OFFLINE is set, and caches the file where it can. It
  /// asks once for each name, however often a command reads its job.
  Download download_config(const std::string& hub_name) override;

  /// For an input that is yet to be read, or that is followed.
  void protect(const std::filesystem::path& name);
  /// Refuses an output that is an input, under this name or any other.
  void check_output(const Node& path) const;

 private:
  std::map<std::filesystem::path, std::string> texts_;
  Announce announce_;
  mutable std::mutex mutex_;
  std::map<std::string, Download> downloads_;
  std::set<std::pair<dev_t, ino_t>> inputs_;
};

}  // namespace rankcast::api
