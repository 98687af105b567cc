// Files that exist only in memory, through which a library call hands over its text and takes back a page.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace rankcast {

/// While one lives, base/file.h on its thread reads and writes these names here and not on disk.
class MemoryFiles {
 public:
  MemoryFiles();
  ~MemoryFiles();
  MemoryFiles(const MemoryFiles&) = delete;
  MemoryFiles& operator=(const MemoryFiles&) = delete;

  /// The content of the file, which is empty at first.
  std::string& operator[](const std::filesystem::path& name) { return files_[name]; }

  /// Null unless this thread holds the file in memory.
  static std::string* find(const std::filesystem::path& name);

 private:
  std::map<std::filesystem::path, std::string> files_;
  MemoryFiles* outer_;
};

}  // namespace rankcast
