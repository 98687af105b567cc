// What each block of a model costs one rank for one microbatch, at the least. Lower bounds are built from
// these. They come from the simulator, which lowers a job that is relaxed of all that only adds to a pass:
// the sharding of state, the adding up of gradients, the parting of weight gradients, and offloading.
#pragma once

#include <optional>
#include <vector>

#include "base/units.h"
#include "job/compile.h"

namespace rankcast {

/// Of a stretch of the model.
struct Load {
  // On the GPU. Each runs beside the opposite pass of another microbatch, if that hides any of its traffic.
  Seconds forward;
  Seconds backward;  // weight gradients included
  // What each takes more if it runs alone.
  Seconds lone_forward;
  Seconds lone_backward;
  Seconds host;  // to issue both
  Bytes saved;   // from the forward to the backward

  friend Load operator+(const Load& a, const Load& b) {
    return {a.forward + b.forward,
            a.backward + b.backward,
            a.lone_forward + b.lone_forward,
            a.lone_backward + b.lone_backward,
            a.host + b.host,
            a.saved + b.saved};
  }
  friend Load operator-(const Load& a, const Load& b) {
    return {a.forward - b.forward,
            a.backward - b.backward,
            a.lone_forward - b.lone_forward,
            a.lone_backward - b.lone_backward,
            a.host - b.host,
            a.saved - b.saved};
  }
};

struct BlockLoad {
  Load load;
  std::int64_t parameters = 0;  // before ZeRO shards them
  Bytes weights;                // the same, with the copies that kernels keep of them
  Bytes peak;                   // of the activations and temporaries of its own passes
};

/// Each is the least on any rank.
struct BlockLoads {
  struct Layer {
    BlockLoad kept;
    BlockLoad recomputed;
    bool has_experts = false;
  };

  std::int64_t parameters = 0;  // of the whole model
  BlockLoad embedding;
  BlockLoad head;  // without parameters where it holds experts
  std::vector<Layer> kinds;
  std::vector<std::size_t> layers;  // the kind of each
  Load all;                         // of the whole model, with nothing recomputed that need not be
  Bytes workspace;                  // that every rank holds throughout
  Bytes outside;                    // of the allocator: the context, communicators and kernels' own buffers
  Bytes communicator;               // what each that the passes do not use adds to that
  Seconds shortest_pass;            // the kernels' time in the forward of the lightest layer
  std::int64_t ops = 0;             // in the passes
};

/// Jobs with equal keys have equal loads. It is all that the relaxed job's graph and prices depend on, less
/// how many stages and replicas there are. So one lowering bounds many layouts.
struct LoadKey {
  GraphRecipe recipe;
  Costs costs;
  AttentionKernel attention = AttentionKernel::Flash2;
  friend auto operator<=>(const LoadKey&, const LoadKey&) = default;
};

LoadKey load_key(const Job& job);

/// Nothing for a job that only the simulator refuses.
std::optional<BlockLoads> block_loads(const Job& job);

}  // namespace rankcast
