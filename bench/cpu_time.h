// Measures of time and memory that hold on a busy machine.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <limits>

#include "base/units.h"

namespace rankcast::bench {

/// The CPU time of the fastest of a few runs of `work`.
template <class Work>
Seconds cpu_time(const Work& work, int runs = 3) {
  Seconds best{std::numeric_limits<double>::max()};
  for (int run = 0; run < runs; ++run) {
    const std::clock_t start = std::clock();
    static_cast<void>(work());
    best = std::min(best, Seconds{static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC});
  }
  return best;
}

/// Of the process so far.
inline double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return (kKiB * usage.ru_maxrss).real() / 1e6;
}

}  // namespace rankcast::bench
