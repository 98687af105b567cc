// What to say where nothing fits.
#pragma once

#include "plan/questions/inquiry.h"

namespace rankcast {

/// Finds `Planning::closest_miss` and `Planning::remedies`. `spec` is the job as it was searched.
void explain_miss(Inquiry& inquiry, const JobDocument& job, const JobSpec& spec);

}  // namespace rankcast
