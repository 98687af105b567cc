// The longest sequence for which a job has a plan.
#pragma once

#include "plan/questions/inquiry.h"

namespace rankcast {

/// Where no length has one, the job at a short length, whose miss can then be explained.
SizedJob with_longest_sequence(Inquiry& inquiry, const JobDocument& job);

}  // namespace rankcast
