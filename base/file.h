// Reading files as people save them, and writing them so that a failure damages nothing.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/path.h"
#include "base/units.h"

namespace rankcast {

inline constexpr Bytes kLargestTextFile = 64 * kMiB;

/// A file, or standard input for "-", as UTF-8 with "\n" line ends and no byte-order mark.
/// Refuses a folder, a binary file, any other encoding and a file above `limit`.
std::string read_text(const Path& path, Bytes limit = kLargestTextFile);

/// The same file as it is stored.
std::string read_bytes(const Path& path, Bytes limit = kLargestTextFile);
/// Only its first bytes, however large it is.
std::string read_start(const Path& path, Bytes most);

/// What `read_text` makes of bytes that are already in memory.
std::string decode_text(std::string bytes, const std::string& name);

/// `error` is a value of errno.
[[noreturn]] void fail_to_read(const std::filesystem::path& path, int error);

/// What messages call a file: its path, or "<stdin>".
std::string display_name(const std::filesystem::path& path);

/// Writes beside `path` and renames, so an existing file survives any failure. A link is followed and
/// permissions are kept. A device and a pipe are written to directly.
void write_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace rankcast
