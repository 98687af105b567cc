// What `plan` found.
#pragma once

#include <string>

#include "plan/planner.h"
#include "reports/table.h"

namespace rankcast {

std::string render_planning(const Planning& planning, const PlanRequest& request, Format format,
                            bool coloured);

}  // namespace rankcast
