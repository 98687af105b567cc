// The passes from an annotated program to one with every collective in place, in the order in which they run.
#pragma once

#include "graph/program.h"
#include "sim/passes/options.h"

namespace rankcast {

/// Gives every tensor a layout, decides how each op runs, and finds the data-parallel and tensor-parallel
/// axes where the program does not name them.
Program complete(Program program);

/// For a pipeline: gives the last stage a copy of each first-stage parameter that it reads, unless it
/// `may_share` it. Refuses any other parameter that two stages would need.
Program untie_parameters(Program program, bool may_share);

/// Marks the ops that keep nothing for the backward.
Program checkpoint(Program program, const Recomputation& recompute, bool replays_whole_layer);

/// Groups the weights into the units of ZeRO 2 and 3. Under ZeRO 3 it shards them, and makes each unit gather
/// its own. It also adds the whole model that start-up holds, and the runtime's workspaces.
Program shard_parameters(Program program, const LoweringOptions& options);

/// The block that gathers a parameter, and reduces its gradient, for the ops of `reader`.
BlockId unit_of(const Program& program, BlockId reader, TensorId parameter);

/// Appends the backward. Each weight gradient ends in an `accumulate` op that `add_optimizer` finishes.
/// With `split_weights`, the weight gradients of contractions are `Phase::Weights`.
Program differentiate(Program program, bool split_weights);

/// Numbers of state for each element of a weight.
double moments_of(Optimizer optimizer, const Shape& shape);

/// Adds accumulators, optimizer state and the update, laid out as the ZeRO stage asks.
Program add_optimizer(Program program, const LoweringOptions& options);

/// Makes the backward replay the checkpointed ops in place of reading what they saved.
Program recompute(Program program, const Policy& policy = {});

/// Orders the ops by phase, and inserts a reshard wherever a tensor's layout is not the one its reader wants.
Program insert_reshards(Program program);

/// Which tensor-parallel collectives may run under a matmul. Those of a ring always run under attention.
struct HidingPolicy {
  bool beside = false;     // in the backward, under one that does not need them
  bool pipelined = false;  // under the one that they feed or that feeds them
};

/// Pairs those collectives with the kernels that hide them.
Program hide_collectives(Program program, HidingPolicy policy);

/// Sends what the layers save for their backward to the host, and fetches it again.
Program offload_activations(Program program);

/// Appends an op that runs in the layout of `output`, or that only reads its inputs where that is none.
Op& append_op(Program& program, std::string_view kind, BlockId block, Phase phase,
              std::initializer_list<TensorId> inputs, TensorId output);

}  // namespace rankcast
