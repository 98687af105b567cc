// The ways to split a count evenly.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace rankcast {

/// Those up to `most`, in rising order. 1 is always among them.
inline std::vector<std::int64_t> divisors(std::int64_t number, std::int64_t most) {
  std::vector<std::int64_t> all{1};
  for (std::int64_t low = 1; low <= most && low <= number / low; ++low) {
    if (number % low != 0) continue;
    if (low > 1) all.push_back(low);
    if (const std::int64_t high = number / low; high != low && high <= most) all.push_back(high);
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace rankcast
