// The last step of a search: one of its best layouts is tried with other settings.
#pragma once

#include <span>

#include "plan/search/rollouts.h"
#include "plan/search/search.h"

namespace rankcast {

/// No change of one open setting makes the result faster, or as fast and smaller; nor does a change that
/// needs a second one to make room for it. A setting that gains nothing is left to the framework. Under
/// `Ranking::Leanest` memory comes before time.
JobSpec finished(JobSpec start, const OpenSettings& open, std::span<const RolloutChoice> rollouts,
                 const SearchOptions& options);

}  // namespace rankcast
