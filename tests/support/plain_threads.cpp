// job/threads.h on plain threads, which take TBB's place under TSan. TSan cannot see how the uninstrumented
// TBB orders its tasks, and to suppress the reports that follow would hide the real ones too.
#include <atomic>
#include <future>
#include <vector>

#include "job/threads.h"

namespace rankcast {
namespace {

constexpr int kThreads = 3;
thread_local int allowed_threads = kThreads;

}  // namespace

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  // Relaxed, so that handing out an index does not order the bodies and hide a race between them.
  const auto take = [&] { return next.fetch_add(1, std::memory_order_relaxed); };
  std::vector<std::future<void>> workers(allowed_threads);
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      allowed_threads = 1;
      for (std::size_t index = take(); index < count; index = take()) body(index);
    });
  }
  for (auto& worker : workers) worker.get();
}

void on_threads(int threads, const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    if (threads > 0) allowed_threads = threads;
    work();
  }).get();
}

void tune_heap() {}

}  // namespace rankcast
