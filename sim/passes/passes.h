// The passes from an annotated program to one with every collective in place, in the order in which they run.
#pragma once

#include <span>

#include "job/job.h"
#include "model/graph/program.h"

namespace rankcast {

/// Gives every tensor a layout, and decides how each op runs.
Program complete(Program program);

/// Appends the backward. Each weight gradient ends in an `accumulate` op that `add_optimizer` finishes.
/// With `split_weights`, the weight gradients of contractions are `Phase::Weights`.
Program differentiate(Program program, bool split_weights);

/// Adds accumulators, optimizer state and the update, laid out as the job's ZeRO stage asks.
Program add_optimizer(Program program, const Job& job);

/// Makes the backward replay the checkpointed ops in place of reading what they saved.
Program recompute(Program program);

/// Orders the ops by phase, and inserts a reshard wherever a tensor's layout is not the one its reader wants.
Program insert_reshards(Program program);

/// The collectives that may run under a kernel, by their axes.
struct HidingPolicy {
  AxisSet beside = 0;  // in the backward, under a matmul that does not need them
  AxisSet pipelined = 0;
  AxisSet ring = 0;
};

/// Pairs those collectives with the kernels that hide them.
Program hide_collectives(Program program, const HidingPolicy& policy);

/// Sends what `blocks` save for their backward to the host, and fetches it again.
Program offload_activations(Program program, std::span<const BlockId> blocks);

}  // namespace rankcast
