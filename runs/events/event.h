// The parts of TensorBoard's Event message that bear on scalars.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace rankcast {

struct SummaryValue {
  std::string_view tag;
  std::optional<double> number;  // a simple value, or the element of a numeric tensor that has just one
  bool is_tensor = false;
  std::string_view plugin;  // writers may name it with a tag's first value only
};

struct SummaryEvent {
  Seconds wall_time;
  std::int64_t step = 0;
  bool starts_session = false;
  std::vector<SummaryValue> values;  // those with a number or a plugin, as views into the payload
};

/// Overwrites `event`, whose memory is reused from record to record. False if the payload is not protobuf.
bool decode_event(std::string_view payload, SummaryEvent& event);

}  // namespace rankcast
