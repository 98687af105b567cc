// A loop on all cores. Its threads end with it, so a process may fork between two loops.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

namespace rankcast {

/// The most threads that the loops of one request run on, nested ones included. Its copies draw on one count.
struct ThreadLimit {
  /// 0 is one for each core.
  ThreadLimit(int threads = 0);

  std::shared_ptr<std::atomic<int>> spare;  // beside the caller's own
};

/// Calls `body` once for each index below `count`, in any order. An exception reaches the caller.
void for_each_index(std::size_t count, const ThreadLimit& limit,
                    const std::function<void(std::size_t)>& body);
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body);

/// Spares page faults, which are a third of a search's time and a sixth of a single estimate's: freed memory
/// is kept, and the first 2 MiB are one huge page. For programs only: a library leaves its host's heap alone.
void tune_heap();

}  // namespace rankcast
