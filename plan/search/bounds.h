// Floors under a layout's step time and memory, without a walk. They rest on three facts: a stage runs its
// passes one after another; a pipeline must fill and drain; a stage holds its state and every microbatch in
// flight at once.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "base/units.h"
#include "job/spec.h"
#include "plan/search/outline.h"
#include "sim/estimate.h"

namespace rankcast {

struct Workload;

struct Floor {
  Seconds time;
  Bytes memory;  // on the fullest rank
};

/// The resting state of the average rank, in closed form.
Bytes least_state(const Job& job);

/// What a stretch of the model costs one rank for one microbatch.
struct Load {
  Seconds forward;
  Seconds backward;  // weight gradients included
  Bytes saved;       // from the forward to the backward
};

/// The loads of a job's blocks, each the least on any rank.
struct BlockLoads {
  Load embedding;
  Load head;
  std::int64_t embedding_parameters = 0;
  std::int64_t head_parameters = 0;          // 0 where it holds experts
  std::array<Load, 8> layers;                // by `TransformerBlocks::index_of`
  std::array<std::int64_t, 8> parameters{};  // the same, before ZeRO shards them
};

/// Jobs with equal signatures have equal loads: a block's passes do not depend on how many stages and
/// replicas there are, or on which layers are recomputed. So one lowering bounds many layouts.
struct LoadSignature {
  std::vector<double> settings;
  const Behaviour* behaviour = nullptr;
  friend auto operator<=>(const LoadSignature&, const LoadSignature&) = default;
};

LoadSignature load_signature(const JobSpec& spec, const Job& job, PipelineTraits traits);
BlockLoads block_loads(Job job, PipelineTraits traits);

/// The floors of a job under any cut of its layers.
class Floors {
 public:
  Floors(const Job& job, const BlockLoads& loads);

  /// `recomputed` stands in for the job's `recompute_layers`. As it rises, time never falls and memory never
  /// rises.
  [[nodiscard]] Floor of(const Outline& outline, std::span<const int> layers_per_stage,
                         std::optional<int> recomputed) const;

 private:
  /// Of all layers before one.
  struct Sums {
    Load kept;
    Load recomputed;
    Bytes state;
  };

  Load embedding_;
  Load head_;
  Bytes embedding_state_;
  Bytes head_state_;
  std::vector<Sums> sums_;
  double microbatches_;
  std::optional<int> recomputed_;
  Bytes average_state_;
};

/// The memory of each class of ranks in a step that ends once its pipeline is full. The whole step needs no
/// less. This costs a small part of a simulation, and unlike `Floors` it knows of temporaries and the
/// allocator.
std::vector<RankMemory> early_memory(Job job, const Workload& workload);

}  // namespace rankcast
