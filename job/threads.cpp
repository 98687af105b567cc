#include "job/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <utility>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace rankcast {
namespace {

/// Those that this process may run on: Slurm and `taskset` grant fewer than the machine has.
int usable_cores() {
  cpu_set_t granted;
  return sched_getaffinity(0, sizeof granted, &granted) == 0 ? CPU_COUNT(&granted) : 1;
}

/// All loops of the process draw on one count, so that nested ones never start more threads than there are
/// cores.
std::atomic<int>& idle_cores() {
  static std::atomic<int> idle = usable_cores() - 1;
  return idle;
}

/// Takes up to `wanted` of the idle cores, and gives them back when it ends.
class Cores {
 public:
  explicit Cores(int wanted) {
    // Relaxed here and in `for_each_index`, so that TSan sees no order between bodies that have none.
    int idle = idle_cores().load(std::memory_order_relaxed);
    do {
      held_ = std::clamp(wanted, 0, idle);
    } while (held_ > 0 && !idle_cores().compare_exchange_weak(idle, idle - held_, std::memory_order_relaxed));
  }
  Cores(Cores&& other) noexcept : held_(std::exchange(other.held_, 0)) {}
  ~Cores() { idle_cores().fetch_add(held_, std::memory_order_relaxed); }

  [[nodiscard]] bool any() const { return held_ > 0; }

 private:
  int held_ = 0;
};

}  // namespace

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  const auto take = [&] { return next.fetch_add(1, std::memory_order_relaxed); };
  const auto run = [&](std::size_t index) {
    try {
      body(index);
    } catch (...) {
      next = count;  // the other threads start nothing more
      throw;
    }
  };
  const auto help = [&](Cores /*held*/) {
    for (std::size_t index = take(); index < count; index = take()) run(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t index = take(); index < count; index = take()) {
    for (std::size_t waiting = next.load(std::memory_order_relaxed); waiting < count; ++waiting) {
      Cores core(1);
      if (!core.any()) break;
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, help, std::move(core)));
    }
    run(index);
  }
  for (std::future<void>& helper : helpers) helper.get();
}

void on_threads(int threads, const std::function<void()>& work) {
  const Cores withheld(threads > 0 ? usable_cores() - threads : 0);
  work();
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
