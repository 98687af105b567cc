// The job at the size that --max or --deadline asks for.
#pragma once

#include "plan/questions/inquiry.h"

namespace rankcast {

/// The job with the global batch that `estimate` would take, so that all its layouts do the same work.
JobDocument with_pinned_batch(Inquiry& inquiry, const JobDocument& job);

/// With that batch too. Nothing where no number of GPUs meets the deadline.
std::optional<SizedJob> sized(Inquiry& inquiry, const JobDocument& job);

/// Whether the whole run meets the deadline.
bool is_in_time(const Estimate& estimate, Seconds deadline);

}  // namespace rankcast
