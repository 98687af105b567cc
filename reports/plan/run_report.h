// The whole run, for people and as JSON.
#pragma once

#include "base/json_writer.h"
#include "plan/whole_run.h"
#include "reports/sheet.h"

namespace rankcast {

/// The field `run` of an open object. Without a length, a price or checkpoints there is none.
void write_run(JsonWriter& json, const WholeRun& run);

void add_run(Sheet& sheet, const WholeRun& run);

}  // namespace rankcast
