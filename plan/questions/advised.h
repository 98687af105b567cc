// A plan never loses to what `estimate` advises for the same job.
#pragma once

#include "plan/questions/inquiry.h"

namespace rankcast {

/// A search passes over some choices by a rule of thumb, such as offloading where little is recomputed, and
/// advice does not. So the job as it was given and the advice for it are weighed too: the fastest of them
/// that changes only what `open` leaves open is returned, if it beats `to_beat`.
std::optional<Estimate> better_by_advice(const JobDocument& job, const JobSpec& open,
                                         const SearchOptions& options, std::optional<Seconds> to_beat);

}  // namespace rankcast
