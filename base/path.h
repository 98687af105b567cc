// A file's name, together with the resolver that finds the file. Readers pass it on to the files that theirs
// names.
#pragma once

#include <concepts>
#include <ctime>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/units.h"

namespace rankcast {

/// A file from the network, or why there is none. Both are empty where nothing was tried.
struct Download {
  std::string text;
  std::string problem;
};

/// What lies at a path, once its links are followed.
struct FileStatus {
  enum class Kind : std::uint8_t { Missing, File, Folder, Stream /* a pipe or a device */ };
  Kind kind = Kind::Missing;
  Bytes size;
  std::optional<std::time_t> written;
};

/// A file's bytes as they are stored. Each call gives some more, valid until the next, and none at the end.
using FileBlocks = std::function<std::string_view()>;

/// The resolver of the disk, where "-" is standard input. A caller that holds its files elsewhere derives
/// from it. Several threads may call it at once.
class Files {
 public:
  virtual ~Files() = default;
  [[nodiscard]] virtual FileStatus status(const std::filesystem::path& name) const;
  /// Refuses a file that is missing.
  virtual FileBlocks open(const std::filesystem::path& name);
  /// The paths of a folder's entries, in any order. None where it cannot be listed.
  [[nodiscard]] virtual std::vector<std::filesystem::path> list(const std::filesystem::path& folder) const;
  /// The config.json of a model on the Hugging Face hub. The resolver of the disk never uses the network.
  virtual Download download_config(const std::string& /*hub_name*/) { return {}; }
};

struct Path {
  std::filesystem::path name;
  std::shared_ptr<Files> files = std::make_shared<Files>();

  Path() = default;
  /// A bare name is one on the disk.
  template <std::convertible_to<std::filesystem::path> Name>
  Path(const Name& on_disk) : name(on_disk) {}  // NOLINT(modernize-pass-by-value): it may be a literal
  Path(std::filesystem::path path, std::shared_ptr<Files> resolver)
      : name(std::move(path)), files(std::move(resolver)) {}

  /// Another path of the same resolver.
  [[nodiscard]] Path with_name(std::filesystem::path other) const { return {std::move(other), files}; }
  [[nodiscard]] Path operator/(const std::filesystem::path& below) const { return with_name(name / below); }
  [[nodiscard]] Path folder() const { return with_name(name.parent_path()); }
  [[nodiscard]] Path working_folder() const { return with_name({}); }

  [[nodiscard]] FileStatus status() const { return files->status(name); }
  [[nodiscard]] bool exists() const { return status().kind != FileStatus::Kind::Missing; }
  [[nodiscard]] bool is_regular_file() const { return status().kind == FileStatus::Kind::File; }
  [[nodiscard]] bool is_folder() const { return status().kind == FileStatus::Kind::Folder; }
  [[nodiscard]] FileBlocks open() const { return files->open(name); }
};

}  // namespace rankcast
