// An estimate as JSON, in base units.
#pragma once

#include "base/json_writer.h"
#include "sim/estimate.h"

namespace rankcast {

/// Writes the estimate's keys into an object that the caller opens and closes, so that a list can hold many
/// and a command can add its own: `format`, `advice` and `run` are the caller's.
void write_estimate_fields(JsonWriter& json, const Estimate& estimate);

}  // namespace rankcast
