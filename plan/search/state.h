// What a rank holds throughout a step, at the least and in closed form: weights, gradients, the optimizer's
// state and communicators.
#pragma once

#include "job/job.h"

namespace rankcast {

// Of a rank that computes with this many dense and routed parameters.
Bytes state_of(const Job& job, double dense, double experts);
/// A part of that state.
Bytes gradients_of(const Job& job, double dense, double experts);
/// What ZeRO 3 leaves whole from a forward to its backward. Without sharers it copies nothing.
Bytes gathered_of(const Job& job, double dense, double experts);

/// The resting state of the average rank. `parameters` are the model's.
Bytes least_state(const Job& job, std::int64_t parameters);

/// The offloaded state of the average node, while it saves a checkpoint.
Bytes least_host_memory(const Job& job, std::int64_t parameters);
Bytes least_host_shortfall(const Job& job, std::int64_t parameters);

/// Whether weights and the optimizer's state take the same bytes of a GPU at every moment. All the rest is
/// then largest at the peak.
bool has_steady_state(const Job& job);

/// Those of the pipeline and of the replicas, under any sharding of the job's ZeRO stage.
int communicators_beside_passes(const Job& job);

}  // namespace rankcast
