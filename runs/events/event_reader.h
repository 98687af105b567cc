// The scalars of a TensorBoard log folder, with its event files merged into one history.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/path.h"
#include "base/units.h"

namespace rankcast {

struct ScalarPoint {
  std::int64_t step = 0;
  double value = 0;
  Seconds wall_time;  // since 1970
};

using Series = std::vector<ScalarPoint>;

/// Megatron logs a scalar a second time under this suffix, with the sample count in place of the step.
inline constexpr std::string_view kBySamplesSuffix = " vs samples";

/// Why reading stopped. A partial last record is normal for a job that is running or was killed.
enum class FileEnd : std::uint8_t { Clean, Truncated, BadCrc, BadEvent };

constexpr auto names_of(FileEnd /*tag*/) {
  using enum FileEnd;
  return std::to_array<Named<FileEnd>>(
      {{"clean", Clean}, {"truncated", Truncated}, {"bad_crc", BadCrc}, {"bad_event", BadEvent}});
}

struct EventFile {
  std::filesystem::path path;
  std::int64_t good_records = 0;
  Bytes good_bytes;  // the offset at which reading stopped
  FileEnd end = FileEnd::Clean;
  std::int64_t last_step = 0;  // of the last scalar read

  [[nodiscard]] bool corrupt() const { return end == FileEnd::BadCrc || end == FileEnd::BadEvent; }
  /// A sentence on where and why reading stopped, for an end that is not clean.
  [[nodiscard]] std::string damage() const;
};

struct Scalars {
  std::map<std::string, Series, std::less<>> by_tag;  // never an empty series; steps rise strictly
  std::vector<EventFile> files;                       // oldest first

  /// Null where the tag was not logged.
  [[nodiscard]] const Series* find(std::string_view tag) const;
  [[nodiscard]] std::vector<std::string_view> tags() const;
};

/// Which tags to keep; asked once for each tag of each file. An empty filter keeps all.
using TagFilter = std::function<bool(std::string_view)>;

/// Whether `path` is for `read_scalars`: a folder, or a file named or framed as an event file.
bool holds_events(const Path& path);

/// Reads one event file ("-" is standard input), or those of a folder and of its `results/`. Where a step was
/// logged twice the newest value wins. A damaged file gives what precedes the damage: see `Scalars::files`.
Scalars read_scalars(const Path& path, const TagFilter& keep = {});

/// Orders points by step, and keeps the last of those that share one.
void keep_newest(Series& series);

}  // namespace rankcast
