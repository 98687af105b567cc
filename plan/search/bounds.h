// Lower bounds under a layout's step time and memory, without a walk. They rest on four facts: a stage runs
// its passes one after another, and so do its host and its stream of data-parallel traffic; a pipeline must
// fill and drain; a chunk waits for its first weights and its last reduction; a stage holds its state and
// every microbatch in flight at once.
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <span>
#include <vector>

#include "base/units.h"
#include "plan/search/loads.h"
#include "plan/search/outline.h"
#include "plan/search/state.h"
#include "plan/search/traffic.h"

namespace rankcast {

struct LowerBound {
  Seconds time;
  Bytes memory;  // allocated on the fullest rank
  /// Of that, what is neither weights nor the optimizer's state. Zero unless the job `has_steady_state`.
  Bytes passing;
};

/// Under any sharding and any pipeline: the average stage's share of the passes.
Seconds least_step(const Job& job, const BlockLoads& loads);

/// The lower bounds of a plain job under any schedule and any cut of its layers.
class LowerBounds {
 public:
  LowerBounds(const Job& job, const BlockLoads& loads);

  /// Whatever the schedule and the cut.
  [[nodiscard]] LowerBound of_any_cut() const;

  /// `recomputed` stands in for the job's `recompute_layers`. As it rises, time never falls and memory never
  /// rises.
  [[nodiscard]] LowerBound of(const Outline& outline, std::span<const int> layers_per_stage,
                              std::optional<int> recomputed) const;

 private:
  /// Of one layer, or of all before one.
  struct Sums {
    Load kept;
    Load recomputed;
    Bytes state;
    Bytes gradients;  // a part of it
    Bytes gathered;   // while a microbatch is in flight
    Seconds traffic;  // in each microbatch
    Seconds slowdown;
    Seconds sync;
    Seconds publish;
  };

  struct ChunkLoad {
    Load load;
    Bytes state;
    Bytes gradients;
    Bytes gathered;
    Bytes fullest;  // one microbatch's activations, as the backward of its last block is at its peak
    Seconds traffic;
    Seconds sync;
    Seconds publish;
    Seconds waits;  // in each microbatch, for sharded weights and gradients
    Seconds late;   // in the first, for updated weights
  };

  [[nodiscard]] Bytes memory_of_any_cut() const;

  /// Of the layers from `first` up to `end`.
  [[nodiscard]] ChunkLoad chunk_load(int first, int end, std::optional<int> recomputed, bool is_first,
                                     bool is_last) const;

  const BlockLoads& loads_;
  Load embedding_;
  Load head_;
  Bytes embedding_state_;
  Bytes head_state_;
  boost::container::small_vector<LayerTraffic, 4> traffic_;  // by kind of layer
  std::vector<Sums> sums_;
  double microbatches_;
  double stages_;
  bool trains_;
  bool has_steady_state_;
  std::optional<int> recomputed_;
  Bytes average_state_;
  Seconds update_;
};

/// The memory of each class of ranks in a step that ends once its pipeline is full. The whole step needs no
/// less. This costs a small part of a simulation, and unlike `LowerBounds` it knows of temporaries and the
/// allocator.
std::vector<RankMemory> early_memory(Job job, const Workload& workload);

}  // namespace rankcast
