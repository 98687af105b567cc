// What `plan` found.
#pragma once

#include <string>

#include "plan/planner.h"
#include "reports/table.h"

namespace rankcast {

std::string plan_report(const Planning& planning, const PlanRequest& request, Format format, bool coloured);

}  // namespace rankcast
