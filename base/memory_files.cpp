// Keeps track of each thread's files in memory.
#include "base/memory_files.h"

#include <utility>

namespace rankcast {
namespace {

thread_local MemoryFiles* innermost = nullptr;

}  // namespace

MemoryFiles::MemoryFiles() : outer_(std::exchange(innermost, this)) {}

MemoryFiles::~MemoryFiles() { innermost = outer_; }

std::string* MemoryFiles::find(const std::filesystem::path& name) {
  if (innermost == nullptr) return nullptr;
  const auto found = innermost->files_.find(name);
  return found == innermost->files_.end() ? nullptr : &found->second;
}

}  // namespace rankcast
