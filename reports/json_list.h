// A list of plain values as a field of a JSON object.
#pragma once

#include <string_view>

#include "base/json_writer.h"

namespace rankcast {

template <class Range>
void write_list(JsonWriter& json, std::string_view key, const Range& values) {
  json.key(key).begin_array();
  for (const auto& value : values) json.value(value);
  json.end_array();
}

}  // namespace rankcast
