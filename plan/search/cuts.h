// The pipelines that a search tries for one depth.
#pragma once

#include <vector>

#include "job/spec.h"
#include "plan/search/outline.h"

namespace rankcast {

/// A schedule, and how the layers are cut into its chunks.
struct Cut {
  ScheduleKind schedule = ScheduleKind::OneFOneB;
  int virtual_stages = 1;
  std::vector<int> layers_per_stage;  // empty where the job asks for `balanced`

  void state_in(JobSpec& spec) const;
};

/// Of a job that states pp: each valid cut, or only the first ones where `one_will_do`.
std::vector<Cut> cuts_of(const JobSpec& spec, Outlines& outlines, bool one_will_do);

}  // namespace rankcast
