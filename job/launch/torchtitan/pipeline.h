// torchtitan's settings that apply only with pp above 1.
#pragma once

#include "job/launch/table.h"

namespace rankcast::launch {

void read_torchtitan_pipeline(Reading& in);
void write_torchtitan_pipeline(const Parallel& p, Writing& out);

}  // namespace rankcast::launch
