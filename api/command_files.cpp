// A file is known by its device and inode, which all its links and spellings share.
#include "api/command_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "base/text.h"
#include "runs/events/event_reader.h"

namespace rankcast::api {
namespace {

/// Nothing for a device or a pipe, where a write loses no data.
std::optional<std::pair<dev_t, ino_t>> identity_of(const std::filesystem::path& name) {
  struct stat status{};
  const int failure = name == "-" ? fstat(STDIN_FILENO, &status) : stat(name.c_str(), &status);
  if (failure != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

/// Readers make some paths absolute, so that a job can be written out and loaded from anywhere.
std::filesystem::path in_full(const std::filesystem::path& name) {
  std::error_code ignored;
  return std::filesystem::absolute(name, ignored).lexically_normal();
}

}  // namespace

void CommandFiles::add_text(const std::string& name, std::string content) {
  if (!texts_.emplace(in_full(name), std::move(content)).second)
    fail({}, "two inputs are called {}; give each text a name of its own", excerpt(name));
}

FileStatus CommandFiles::status(const std::filesystem::path& name) const {
  const auto text = texts_.empty() ? texts_.end() : texts_.find(in_full(name));
  return text == texts_.end() ? Files::status(name)
                              : FileStatus{FileStatus::Kind::File, Bytes{std::ssize(text->second)}};
}

FileBlocks CommandFiles::open(const std::filesystem::path& name) {
  if (const auto text = texts_.find(in_full(name)); text != texts_.end())
    return [rest = std::string_view(text->second)]() mutable { return std::exchange(rest, {}); };
  protect(name);
  return Files::open(name);
}

void CommandFiles::protect(const std::filesystem::path& name) {
  const auto file = identity_of(name);
  const std::scoped_lock lock(mutex_);
  if (file) inputs_.insert(*file);
}

void CommandFiles::check_output(const Node& path) const {
  const auto file = identity_of(path.scalar());
  const std::scoped_lock lock(mutex_);
  // A command names only the folder of its TensorBoard events, and no command writes such a file.
  if (file && (inputs_.contains(*file) || holds_events(path.scalar())))
    fail(path.place(), "{} is an input, and would be lost; name another file", excerpt(path.scalar()));
}

}  // namespace rankcast::api
