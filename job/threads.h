// A loop on all cores. Its threads end with it, so a process may fork between two loops.
#pragma once

#include <cstddef>
#include <functional>

namespace rankcast {

/// Calls `body` once for each index below `count`, in any order. An exception reaches the caller.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body);

/// Runs `work` with its loops on at most this many threads; 0 is one for each core.
void on_threads(int threads, const std::function<void()>& work);

/// Spares page faults, which are a third of a search's time and a sixth of a single estimate's: freed memory
/// is kept, and the first 2 MiB are one huge page. For programs only: a library leaves its host's heap alone.
void tune_heap();

}  // namespace rankcast
