#include "job/threads.h"

#include <sched.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <limits>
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

/// Takes one from a count of free threads, if any is left, and gives it back when it ends.
class Permit {
 public:
  explicit Permit(std::atomic<int>& free) {
    // Relaxed here and in `for_each_index`, so that TSan sees no order between bodies that have none.
    int left = free.load(std::memory_order_relaxed);
    while (left > 0 && !free.compare_exchange_weak(left, left - 1, std::memory_order_relaxed)) {
    }
    if (left > 0) source_ = &free;
  }
  Permit(Permit&& other) noexcept : source_(std::exchange(other.source_, nullptr)) {}
  ~Permit() {
    if (source_ != nullptr) source_->fetch_add(1, std::memory_order_relaxed);
  }

  explicit operator bool() const { return source_ != nullptr; }

 private:
  std::atomic<int>* source_ = nullptr;
};

}  // namespace

ThreadLimit::ThreadLimit(int threads)
    : spare(std::make_shared<std::atomic<int>>(threads > 0 ? threads - 1 : std::numeric_limits<int>::max())) {
}

void for_each_index(std::size_t count, const ThreadLimit& limit,
                    const std::function<void(std::size_t)>& body) {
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
  const auto help = [&](Permit /*of_request*/, Permit /*core*/) {
    for (std::size_t index = take(); index < count; index = take()) run(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t index = take(); index < count; index = take()) {
    for (std::size_t waiting = next.load(std::memory_order_relaxed); waiting < count; ++waiting) {
      Permit of_request(*limit.spare);
      if (!of_request) break;
      Permit core(idle_cores());
      if (!core) break;
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, help, std::move(of_request),
                                   std::move(core)));
    }
    run(index);
  }
  for (std::future<void>& helper : helpers) helper.get();
}

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  for_each_index(count, ThreadLimit(), body);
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
