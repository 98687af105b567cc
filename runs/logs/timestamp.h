// The time stamp in the prefix of a log line.
#pragma once

#include <optional>
#include <string_view>

#include "base/units.h"

namespace rankcast {

/// The last "23:23:07" in `text`, with a fraction after a point or comma, and a date "2026-04-18" or
/// "04/18/2026" before it. Seconds since 1970 in the log's own zone, or since midnight if there is no date.
std::optional<Seconds> find_timestamp(std::string_view text);

}  // namespace rankcast
