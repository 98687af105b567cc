// A value that a launch file leaves to its tool. Its place says so, which is all that a job document keeps.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace rankcast {

/// "train.yaml (Axolotl's default)".
Place default_place(const Place& file, std::string_view tool);

inline bool is_tool_default(const Place& place) { return place.kind == Place::Kind::ToolDefault; }

/// What a job's list of defaults gives as the source of such a value: "Axolotl's default".
std::string default_source(const Place& place);

}  // namespace rankcast
