// The kernels that the layouts of a slice are searched with. Trying every combination of them on every layout
// would take hours, and most are better or worse whatever the layout.
#pragma once

#include <vector>

#include "job/threads.h"
#include "plan/search/space.h"

namespace rankcast {

/// The slices that have a valid layout, each with the settings of `SettingUse::Start` stated, and if `times`
/// with those of `SettingUse::Timed`.
std::vector<JobSpec> opened_slices(const std::vector<JobSpec>& slices, const OpenSettings& open, bool times,
                                   Outlines& outlines, const ThreadLimit& threads = {});

}  // namespace rankcast
