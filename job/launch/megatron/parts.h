// The parts of Megatron's flags that have files of their own.
#pragma once

#include "job/launch/table.h"

namespace rankcast::launch {

void read_megatron_model(Reading& in);
void write_megatron_model(const Job& job, Writing& out);

/// Virtual stages, and the layers of each chunk.
void read_megatron_pipeline(Reading& in);
void write_megatron_pipeline(const Job& job, Writing& out);

void read_megatron_recompute(Reading& in);
void write_megatron_recompute(const Training& t, Writing& out);

}  // namespace rankcast::launch
