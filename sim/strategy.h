// How a program is trained, beyond what its own annotations say.
#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "base/dtype.h"
#include "base/enum_set.h"
#include "graph/mode.h"
#include "graph/regions.h"
#include "sim/choices.h"

namespace rankcast {

struct Sharding {
  int zero = 0;  // 1 shards the optimizer's state, 2 also gradients, 3 also weights
  ShardUnit unit = ShardUnit::Layer;
  bool reshard_after_forward = true;
  Startup startup = Startup::Sharded;
  std::optional<DType> startup_dtype;  // none: as the weights are stored
  friend auto operator<=>(const Sharding&, const Sharding&) = default;
};

struct Optimization {
  Optimizer optimizer = Optimizer::Adam;
  DType grad_dtype = DType::Bf16;         // as gradients are accumulated
  DType grad_reduce_dtype = DType::Bf16;  // as they travel
  DType state_dtype = DType::Fp32;        // of the optimizer's moments
  bool master_weights = true;
  bool in_backward = false;  // each weight is updated as soon as it has its gradient
  bool paged = false;        // the state lies in unified memory
  double host_share = 1;     // of the state, where that is offloaded
  EnumSet<Offload> nvme;     // what is offloaded to disks
  friend auto operator<=>(const Optimization&, const Optimization&) = default;
};

struct Recomputation {
  Recompute layers = Recompute::None;
  Regions regions = 0;  // recomputed in every layer that is not recomputed whole
  friend auto operator<=>(const Recomputation&, const Recomputation&) = default;
};

/// The traffic that runs beside kernels.
struct Overlap {
  bool grad_reduce = false;
  bool param_gather = false;
  bool tp = false;
  bool pp = false;
  bool ep = false;
  friend bool operator==(const Overlap&, const Overlap&) = default;
};

/// How the layers are dealt to the schedule's chunks.
struct Partition {
  std::vector<int> layers_per_stage;  // by chunk; empty: as evenly in time as can be
  /// Of each chunk, the first layers that run as their recomputed twins, where the program has such. None:
  /// all.
  std::optional<int> recomputed_layers;
  friend bool operator==(const Partition&, const Partition&) = default;
};

struct Strategy {
  Mode mode = Mode::Train;
  Sharding sharding;
  Optimization optimization;
  Recomputation recompute;
  EnumSet<Offload> offload;
  double offloaded_share = 1;  // of the activations that layers save, where those are offloaded
  Overlap overlap;
  Partition partition;
};

}  // namespace rankcast
