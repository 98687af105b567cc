// What a framework does that bears on time and memory: the `behaviour` map of its profile. It is one flat map
// for those who write it, and each of its readers takes only its own part.
#pragma once

#include "base/node.h"
#include "graph/precision.h"
#include "model/options.h"
#include "sim/runtime.h"

namespace rankcast {

/// What a report says beside the simulated figures.
struct Reporting {
  // The errors that 80% of the framework's measured runs stay within, when their sweeps are left out of the
  // fit.
  double time_error = 0;
  double memory_error = 0;
  bool logs_full_attention = false;  // the MFU that it logs counts the masked half of attention
};

/// How a framework runs a step of several phases. docs/post-training.md describes each.
struct Phasing {
  double length_spread = 0;           // the standard deviation of the logarithm of a sample's length
  bool balances_lengths = false;      // samples are dealt out so that ranks get equal numbers of tokens
  bool budget_per_gpu = false;        // `micro_batch_tokens` is multiplied by cp
  bool fp32_companions = false;       // frozen models are loaded in the type of the trained one's weights
  bool whole_companions = false;      // they are not sharded, though the trained model is
  bool joint_critic = false;          // the critic is trained in the update's own microbatch
  bool streams_reference = false;     // the reference and the reward model always wait on the host
  bool logits_of_prompts = true;      // the positions of a prompt get logits too
  bool keeps_rollout_logits = false;  // Transformers' generate returns the scores of every step
  bool measures_entropy = false;      // beside the old log-probabilities
  double parking_speed = 1;           // the share of the host link's rate at which idle state moves
  double sample_host_us = 0;  // for each sample in each phase, to hand it to its rank and collect the result
  double sync_tensor_us = 0;  // to gather one weight tensor and load it into the engine
  double decode_launch_us = 0;         // to issue one of the engine's kernels without CUDA graphs
  double decode_step_us = 0;           // to schedule one decoding step and sample its tokens
  double token_host_us = 0;            // of the engine's host, for each token that it generates
  std::int64_t prefill_tokens = 8192;  // that the engine takes in one pass
};

/// How a framework saves a checkpoint. docs/time-and-memory.md describes each.
struct Saving {
  bool stages_saved_shards = false;   // a rank copies all its shards to the host before it writes one
  bool widens_saved_state = false;    // 16-bit moments and fp8 weights are widened on the GPU, all at once
  bool clones_saved_weights = false;  // every rank copies the whole model to the host
  bool gathers_saved_state = true;    // `Save::Full` gathers the optimizer's state too
  bool saves_in_turn = false;         // the gathered weights are freed before that
};

struct Behaviour : Implementation, Fp8Casts, Policy, Costs, Allocator, Phasing, Saving, Reporting {
  /// A further factor on `fp8_matmul_speed`, where the library's first guess at a kernel is a poor one; 0:
  /// none.
  double untuned_fp8_speed = 0;

  /// At nominal costs a result is exact by definition: nothing fitted applies to it, and it has no error.
  [[nodiscard]] bool is_nominal() const { return cost_model == CostModel::Nominal; }
};

/// Sets the fields that `map` names and keeps the others.
void apply_behaviour(const Node& map, Behaviour& behaviour);

/// The profile that lies under every other: what all real frameworks share.
const Node& common_profile();

}  // namespace rankcast
