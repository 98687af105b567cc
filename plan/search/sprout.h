// The stems of a slice that may hold a plan, each with a first lower bound.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plan/search/branch.h"

namespace rankcast {

/// A slice, with the loads that all attempts on it share.
struct OpenSlice {
  JobSpec spec;
  std::shared_ptr<LoadCache> loads;
};

struct Sprouts {
  std::vector<GrownStem> stems;
  std::vector<Standing> bounds;  // beside them
  std::int64_t considered = 0;
};

/// With the values of `resorts` stated in each.
Sprouts sprout(const OpenSlice& slice, std::span<const SettingValue* const> resorts, const OpenSettings& open,
               const SearchGround& ground);

}  // namespace rankcast
