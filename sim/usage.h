// Lists what a step is made of: its collectives and its ops.
#pragma once

#include <vector>

#include "sim/estimate.h"
#include "sim/walk/script.h"

namespace rankcast {

/// What one class of ranks takes part in.
std::vector<CollectiveUse> list_collectives(const Job& job, const Workload& workload, const Script& script,
                                            int stage, int lane);

std::vector<OpUse> list_ops(const Job& job, const Workload& workload, const Script& script);

/// The FLOPs of a program's ops in a step, with replicas counted once.
Flops program_flops(const Job& job, const Workload& workload, const Script& script);

/// "attention.qkv", or "attention.qkv (weight gradient)".
std::string describe(const Program& program, const Op& op);

}  // namespace rankcast
