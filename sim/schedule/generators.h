// One generator a schedule, and what they share. `generate_schedule` is the way in.
#pragma once

#include <cstdint>

#include "sim/schedule/schedule.h"

namespace rankcast::schedules {

Schedule gpipe(const PipelineShape& shape);
Schedule one_f_one_b(const PipelineShape& shape);
Schedule interleaved(const PipelineShape& shape);
Schedule zb_h1(const PipelineShape& shape);
Schedule zb_2p(const PipelineShape& shape);
Schedule zb_v(const PipelineShape& shape);
Schedule dualpipe(const PipelineShape& shape);
Schedule dualpipe_v(const PipelineShape& shape);

/// No actions yet, and chunk c on rank c mod stages.
Schedule looped_placement(const PipelineShape& shape);
/// No actions yet, and chunks that run down the ranks and back up.
Schedule v_placement(const PipelineShape& shape);

/// Refuses a shape whose lists would not fit in memory, or whose chunks `Action` cannot number.
void check_size(const PipelineShape& shape, const Place& origin);

/// Turns a training schedule into one for evaluation.
void keep_forwards(Schedule& schedule);

constexpr Action action(Work work, int chunk, int microbatch) {
  return {.microbatch = microbatch, .chunk = static_cast<std::int16_t>(chunk), .work = work};
}

}  // namespace rankcast::schedules
