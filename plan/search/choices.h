// Stating each value of a key in turn, unless the job has settled it.
#pragma once

#include <optional>
#include <vector>

#include "job/spec.h"

namespace rankcast {

template <auto Field>
void state_if(JobSpec& spec, const std::optional<FieldType<Field>>& value) {
  if (value) spec.state<Field>(*value);
}

/// Each of `values`, or a single none where the job states the key itself or there is nothing to choose.
template <auto Field>
std::vector<std::optional<FieldType<Field>>> choices(const JobSpec& spec,
                                                     const std::vector<FieldType<Field>>& values) {
  if (spec.states<Field>() || values.empty()) return {std::optional<FieldType<Field>>()};
  return {values.begin(), values.end()};
}

/// Calls `next` with each of those stated.
template <auto Field, class Next>
void branch(JobSpec spec, const std::vector<FieldType<Field>>& values, Next next) {
  for (const auto& value : choices<Field>(spec, values)) {
    state_if<Field>(spec, value);
    next(spec);
  }
}

}  // namespace rankcast
