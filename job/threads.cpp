#include "job/threads.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace rankcast {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  tbb::parallel_for(std::size_t{0}, count, body, tbb::simple_partitioner());
}

void on_threads(int threads, const std::function<void()>& work) {
  const int cores = tbb::this_task_arena::max_concurrency();
  tbb::task_arena(threads > 0 && threads < cores ? threads : cores).execute(work);
}

void tune_heap() {
#ifdef __GLIBC__
  constexpr int kKept = 32 << 20;
  for (const int setting : {M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_TOP_PAD}) mallopt(setting, kKept);
  // A huge page must be untouched. So a block is laid over one, and then cut back to end where that begins.
  constexpr std::size_t kHugePage = 2 << 20;
  auto* const block = static_cast<char*>(std::malloc(3 * kHugePage));
  const std::size_t gap = kHugePage - reinterpret_cast<std::uintptr_t>(block) % kHugePage;
  madvise(block + gap, kHugePage, MADV_HUGEPAGE);
  [[maybe_unused]] static void* const volatile kUnused = std::realloc(block, gap);
#endif
}

}  // namespace rankcast
