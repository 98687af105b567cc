// Reading UTF-8 text files with any line ends, and replacing a file whole or not at all.
#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;
using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

OpenFile opened(const fs::path& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), &std::fclose};
}

void check_errno(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void write_stream(const OpenFile& file, std::string_view content) {
  check_errno(file && (content.empty() || std::fwrite(content.data(), content.size(), 1, file.get()) == 1) &&
              std::fflush(file.get()) == 0);
}

/// A failure leaves the old file whole, and no temporary beside it.
void replace_file(fs::path path, const fs::file_status& old, std::string_view content) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);  // its end may be missing
  if (fs::exists(old)) check_errno(access(path.c_str(), W_OK) == 0);
  const fs::path temporary = path.parent_path() / fmt::format(".rankcast-{:08x}.tmp", std::random_device()());
  const OpenFile file = opened(temporary, "wxe");
  check_errno(file != nullptr);
  try {
    if (fs::exists(old)) fs::permissions(temporary, old.permissions());
    write_stream(file, content);
    check_errno(fsync(fileno(file.get())) == 0);  // a network file system reports a full disk only here
    fs::rename(temporary, path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

FileStatus Files::status(const fs::path& name) const {
  using enum FileStatus::Kind;
  struct stat found{};
  if (stat(name.c_str(), &found) != 0) return {};
  if (S_ISREG(found.st_mode)) return {File, Bytes{found.st_size}, found.st_mtime};
  return {S_ISDIR(found.st_mode) ? Folder : Stream};
}

FileBlocks Files::open(const fs::path& name) {
  constexpr std::size_t kBlockSize = std::size_t{1} << 16;
  const std::shared_ptr<std::FILE> file = name == "-" ? OpenFile(nullptr, nullptr) : opened(name, "rbe");
  if (!file && name != "-") fail_to_read(name, errno);
  return [name, file, block = std::string(kBlockSize, '\0')]() mutable {
    std::FILE* const stream = file ? file.get() : stdin;
    const std::size_t count = std::fread(block.data(), 1, block.size(), stream);
    if (std::ferror(stream) != 0) fail_to_read(name, errno);
    return std::string_view(block.data(), count);
  };
}

std::vector<fs::path> Files::list(const fs::path& folder) const {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

std::string read_start(const Path& path, Bytes most) {
  const FileBlocks next = path.open();
  std::string bytes;
  for (std::string_view block; std::ssize(bytes) < most.value && !(block = next()).empty();)
    bytes += block.substr(0, most.value - bytes.size());
  return bytes;
}

std::string read_bytes(const Path& path, Bytes limit) {
  if (path.status().size <= limit) {  // a pipe has no size, so one byte more is asked for
    if (std::string bytes = read_start(path, limit + Bytes{1}); std::ssize(bytes) <= limit.value)
      return bytes;
  }
  fail(Place::in(display_name(path.name)), "the file is larger than the limit of {}", format_bytes(limit));
}

std::string read_text(const Path& path, Bytes limit) {
  return decode_text(read_bytes(path, limit), display_name(path.name));
}

std::string decode_text(std::string bytes, const std::string& name) {
  if (bytes.starts_with("\x1F\x8B")) fail(Place::in(name), "this is a gzip file, not text; unpack it first");
  if (bytes.starts_with("PK\x03\x04")) {
    fail(Place::in(name), "this is a zip archive or a workbook, not text; unpack it, or save it as CSV");
  }
  bytes.erase(0, byte_order_mark_length(bytes, Place::in(name)));
  if (bytes.find('\0') != std::string::npos) {
    fail(Place::in(name),
         "this is a binary file (it holds NUL bytes); give a text file, or if it is UTF-16, {}",
         iconv_advice("UTF-16LE"));
  }
  replace_all(bytes, "\r\n", "\n");
  replace_all(bytes, "\r", "\n");
  require_utf8(bytes, Place::in(name, 1));
  replace_all(bytes, kNoBreakSpace, " ");  // text that is copied from a web page holds them
  return bytes;
}

void fail_to_read(const fs::path& path, int error) {
  if (error == EISDIR) fail(Place::in(display_name(path)), "this is a folder; name a file in it");
  fail(Place::in(display_name(path)), "cannot read this file: {}",
       lower(std::generic_category().message(error)));
}

std::string display_name(const fs::path& path) { return path == "-" ? "<stdin>" : path.string(); }

void write_atomically(const fs::path& path, std::string_view content) {
  try {
    const fs::file_status status = fs::status(path);  // throws on a loop of links
    const bool is_open_already =
        path.parent_path() == "/dev/fd" || path == "/dev/stdout" || path == "/dev/stderr";
    if (is_open_already || (fs::exists(status) && !fs::is_regular_file(status))) {
      write_stream(opened(path, "ae"), content);
    } else {
      replace_file(path, status, content);
    }
  } catch (const std::system_error& error) {
    const bool no_folder = error.code() == std::errc::no_such_file_or_directory;
    fail(Place::in(path), "cannot write this file: {}",
         no_folder ? "its folder does not exist" : lower(error.code().message()));
  }
}

}  // namespace rankcast
