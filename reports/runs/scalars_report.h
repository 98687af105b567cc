// The scalars of a run, as a summary of each tag or point by point.
#pragma once

#include <string>

#include "reports/table.h"
#include "runs/events/event_reader.h"

namespace rankcast {

/// JSON and CSV always hold every point; a table does where `every_point` is set.
std::string render_scalars(const Scalars& scalars, Format format, bool every_point);

}  // namespace rankcast
