// Branch and bound over the layouts of some slices.
#pragma once

#include <span>

#include "plan/search/sprout.h"

namespace rankcast {

struct TreeResult {
  std::int64_t considered = 0;
  std::int64_t simulated = 0;
  std::optional<Seconds> unexplored;  // where the effort ran out: the lowest pace that may be left
};

/// Offers the layouts that fit to `leaders`, with the values of `resorts` stated in each.
TreeResult search_tree(std::span<const OpenSlice> slices, std::span<const SettingValue* const> resorts,
                       const OpenSettings& open, const SearchGround& ground, Leaders& leaders);

}  // namespace rankcast
