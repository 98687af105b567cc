#include "plan/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace rankcast {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& body) {
  tbb::parallel_for(std::size_t{0}, count, body, tbb::simple_partitioner());
}

void on_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena(threads > 0 ? threads : tbb::task_arena::automatic).execute(work);
}

}  // namespace rankcast
