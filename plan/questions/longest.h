// The longest sequence for which a job has a plan.
#pragma once

#include "plan/questions/inquiry.h"

namespace rankcast {

/// At the shortest length that is tried, where none has one.
SizedJob with_longest_sequence(Inquiry& inquiry, const JobDocument& job);

}  // namespace rankcast
