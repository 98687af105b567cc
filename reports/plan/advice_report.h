// Advice, for people and as JSON.
#pragma once

#include <span>
#include <string_view>

#include "base/json_writer.h"
#include "plan/advice/advice.h"
#include "reports/sheet.h"

namespace rankcast {

/// A list as a field of an open object. `current` is what the changes are made to.
void write_advice(JsonWriter& json, std::string_view key, std::span<const Advice> advice,
                  const Estimate& current);

/// A row for each change. With `layouts`, each row also names its own.
void add_advice(Sheet& sheet, std::span<const Advice> advice, const Estimate& current, bool layouts = false);

}  // namespace rankcast
