// What a framework does around a program's ops, and what that costs. Each part has its own readers. The
// defaults are those of a runtime that wastes nothing; configs/ has the values of real ones.
#pragma once

#include <compare>
#include <cstdint>

#include "base/names.h"
#include "base/units.h"
#include "cluster/kernels.h"

namespace rankcast {

class KernelProfile;

/// How a microbatch's weight gradient reaches the accumulator.
enum class Accumulation : std::uint8_t {
  InPlace,        // it is never a tensor of its own
  Fused,          // matmuls add into the accumulator; other gradients are `Separate`
  Separate,       // it is added as soon as it is made
  AfterBackward,  // all are held, and added when the microbatch's backward ends
};

constexpr auto names_of(Accumulation /*tag*/) {
  using enum Accumulation;
  return std::to_array<Named<Accumulation>>(
      {{"in_place", InPlace}, {"fused", Fused}, {"separate", Separate}, {"after_backward", AfterBackward}});
}

/// How state is kept and moved. The passes read it, and so does the order of a step.
struct Policy {
  // Weights, gradients and the optimizer.
  bool fp32_weights = false;    // the stored weight is its own master copy, and is cast for each use
  bool lazy_gradients = false;  // gradients are freed after each update, as by zero_grad(set_to_none=True)
  Accumulation accumulation = Accumulation::InPlace;
  bool scatters_gradients = true;    // ZeRO 1 reduce-scatters gradients; else it all-reduces them
  bool widens_gradients = false;     // 16-bit gradients are copied to fp32 for the update
  bool wide_lookup_moments = false;  // 8-bit Adam keeps the moments of an embedding in fp32
  bool flattens_gradients = false;   // all of a rank's gradients are copied into one buffer to be reduced
  bool copies_into_buckets = false;  // gradients are held a second time, in the buckets that reduce them
  bool clips_gradients = false;      // all ranks meet for the gradient norm before the update
  double update_scratch_bytes = 0;   // that the update needs for each weight of its shard
  double publish_scratch_bytes = 0;  // for each weight, while the updated shards are gathered
  double optimizer_passes = 1;       // of the update over the optimizer's state
  Bytes most_widened;  // the update widens its shard in groups, of which one takes this much; 0: all at once
  Bytes bucket;        // of gradients that are reduced together; 0: no limit

  // Memory that every rank holds throughout.
  bool blas_workspaces = false;  // cuBLAS's, of the size that the GPU's preset gives
  Bytes workspace;               // of other kernel libraries
  Bytes reduction_buffer;        // for buckets of gradients, where there are replicas

  // ZeRO 2 and 3. A unit is the weights that are gathered and reduced together.
  bool root_unit = false;            // what lies outside the layers is one unit, whole for a microbatch
  bool packs_gradients = false;      // a unit's gradients are copied into one buffer before a reduce-scatter
  bool unpacks_weights = false;      // a unit's weights are copied out of one buffer after a gather
  std::int64_t gathers_a_layer = 1;  // the units in a layer
  bool defers_reduction = false;     // whole gradients add up until a step's last backward, as under no_sync
  Bytes kept_gathered;  // of weights that stay whole from the forward into the backward, as they are soon
                        // used again

  // The order of work.
  bool replays_whole_layer = true;  // else recomputation stops at the last tensor that the backward needs
  bool holds_replay_ends =
      false;  // a replay's input, output and output gradient live until its backward is done
  bool leaks_replay_inputs = false;  // that input and gradient live until the whole backward is
  bool hides_tp_gradients = false;   // a column-split layer's backward collectives run beside its matmuls
  bool scatters_sends = false;  // each tp rank sends its share of a stage's output, and the receivers gather
  bool keeps_stage_output = false;     // a stage's output lives until its backward
  bool interleaves_pairs = false;      // a paired backward frees each layer as the paired forward fills one
  bool syncs_each_microbatch = false;  // the host waits for its GPU as it loads a microbatch
  bool captures_step = false;          // one CUDA graph replays all of a step but its update

  friend auto operator<=>(const Policy&, const Policy&) = default;
};

enum class CostModel : std::uint8_t {
  Nominal,    // FLOPs at the GPU's peak and bytes at the links' nominal rates; memory traffic and latency are
              // free
  Sustained,  // the kernel and collective models, at the speeds that training sustains
};

constexpr auto names_of(CostModel /*tag*/) {
  return std::to_array<Named<CostModel>>(
      {{"nominal", CostModel::Nominal}, {"sustained", CostModel::Sustained}});
}

/// What turns counts into seconds, beside the hardware. Pricing and the walk read it.
struct Costs {
  CostModel cost_model = CostModel::Nominal;

  // Kernels.
  double elementwise_passes = 1;    // the memory traffic of the layers over that of their named ops
  double grouped_matmul_speed = 1;  // against a batched matmul with even groups
  double grouped_fp8_speed = 1;     // a further factor in fp8, where each group is padded and cast apart
  double fused_grouped_speed = 1;  // in place of both, where one kernel takes all groups and their activation
  double scan_speed = 1;  // of chunked scans, against the published timings of flash-linear-attention
  double sparse_attention_speed = 1;  // against the published timings of FlashMLA and TileLang
  double fp8_matmul_speed = 1;        // against an fp8 matmul with one scale for each tensor
  double speed_spread = 0;  // the relative standard deviation of GPUs' speeds; a step waits for the slowest

  // Communication.
  double shard_bandwidth = 1;   // the share of the links' rate that gathers and reductions of units reach
  double pipelined_share = 1;   // of a matmul's time, under which its own collective can hide
  double overlap_slowdown = 0;  // seconds of compute that are lost for each second of hidden communication
  double most_slowdown = 0;     // the share of a layer's compute that a transfer beside it can cost at most
  double nic_contention = 0;    // seconds that a collective loses for each second that it shares its NICs
  double paired_share = 1;  // of expert traffic, what can run under the opposite pass of another microbatch

  // An all-to-all that sends a token once to each rank, as DeepEP's and HybridEP's do.
  double dispatch_cores = 0;      // multiprocessors that its kernel occupies
  double dispatch_bandwidth = 1;  // its rate over that of NCCL's all-to-all
  double dispatch_us = 0;         // to exchange the routing and meet the other ranks

  // The host.
  double kernel_launch_us = 0;      // to issue one kernel, Python and dispatch included
  double launch_factor = 1;         // on `kernel_launch_us`, where kernels are compiled or hooks wrap them
  double exposed_launch = 0;        // the share of a launch that the GPU loses even with the host ahead
  double collective_launch_us = 0;  // to issue one collective
  double graph_launch_us = 0;       // to replay one CUDA graph, with the copies into its inputs
  double graph_gap_us = 0;          // that the GPU idles between two kernels of a graph
  double microbatch_host_us = 0;    // to load a microbatch, after waiting for the GPU
  double step_host_us = 0;          // once a step, in which the GPU has nothing to do
  double publish_copy_us = 0;       // to copy one rank's piece of one weight after the update
  double host_update_gbps = 1;      // GB/s of a node's memory, as an optimizer on the CPU uses it

  friend auto operator<=>(const Costs&, const Costs&) = default;
};

enum class AllocatorKind : std::uint8_t {
  Exact,    // it holds the live tensors and no more
  Caching,  // PyTorch's
};

constexpr auto names_of(AllocatorKind /*tag*/) {
  return std::to_array<Named<AllocatorKind>>(
      {{"exact", AllocatorKind::Exact}, {"caching", AllocatorKind::Caching}});
}

/// What a GPU holds beyond the live tensors. The replay of memory reads it.
struct Allocator {
  AllocatorKind allocator = AllocatorKind::Exact;
  std::int64_t block_rounding = 1;   // bytes, to a multiple of which each tensor is rounded up
  bool expandable_segments = false;  // the job's option, under which free blocks of any size are of use
  Bytes small_segments;              // free room in the segments of small tensors

  // Fragmentation: reserved but free bytes, each as a share.
  double fragmentation_large = 0;       // of the peak of tensors that are larger than any of a layer
  double fragmentation_usual = 0;       // of the peak of the other tensors that come and go
  double fragmentation_persistent = 0;  // of the persistent state
  double fragmentation_expandable =
      0;                             // of the first of these peaks, that stays mapped in expandable segments
  double fragmentation_varying = 0;  // of the same, in segments that shorter batches have left wholly free
  double held_collectives = 0;       // of the tp buffers that record_stream blocks while the host is ahead
  double layers_in_queue = 0;        // how far the host can be ahead, in layers
  double pinned_cache = 0;           // of all free bytes, those that share a segment with a live tensor

  // Outside the allocator.
  Bytes context;
  Bytes first_communicator;
  Bytes further_communicator;
  double idle_communicators = 0;  // that the framework opens and a step does not use
  Bytes all_to_all_peer;          // the buffers for one peer of an all-to-all
  std::int64_t most_all_to_all_peers = 1;
};

/// The kernels that a job picks.
struct KernelChoice {
  AttentionKernel attention = AttentionKernel::Flash2;  // a fused one
  bool tf32 = false;                                    // fp32 matmuls run on tensor cores
  bool fuses_grouped = false;                           // one kernel takes all groups of a grouped matmul
};

struct Runtime {
  Policy policy;
  Costs costs;
  Allocator allocator;
  KernelChoice kernels;
  const KernelProfile* measured_kernels = nullptr;
};

}  // namespace rankcast
