// The table of fitted parameters. A new one is one row.
#include "job/calibration/parameters.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/text.h"
#include "cluster/parameters.h"
#include "job/stored_names.h"

namespace rankcast {
namespace {

std::vector<FittedParameter> table() {
  using enum Owner;
  using enum Evidence;
  // A GPU's or a network's name is one of cluster/parameters.h; "a|b.x" stands for a.x and b.x.
  // Values are fitted as factors, so where a preset or a profile has 0 the mechanism stays off.
  // clang-format off
  return {
      // owner, fitted on, name, least, most, prior width, unit, meaning, a framework's field
      {GpuFamily, RunTime, "sustained.matmul", 0.3, 1.25, 0.15, "ratio", "16-bit matmul speed in training over that in a benchmark"},
      {GpuFamily, RunTime, "sustained.fp8_matmul", 0.3, 1.25, 0.15, "ratio", "fp8 matmul speed in training over that in a benchmark"},
      {GpuFamily, RunTime, "sustained.fp4_matmul", 0.3, 1.25, 0.15, "ratio", "fp4 matmul speed in training over that of the fp8 model at the fp4 peak"},
      {GpuFamily, RunTime, "sustained.host", 0.3, 3, 0.2, "ratio", "how fast the GPU's usual CPU issues kernels"},
      {GpuFamily, RunTime, "sustained.power_exponent", 0.2, 1, 0.2, "exponent", "of the clock in the power that a cap leaves to the cores"},
      {GpuFamily, RunTime, "sustained.attention", 0.3, 1.25, 0.15, "ratio", "attention speed in training over that in a benchmark"},
      {GpuFamily, RunTime, "sustained.streaming", 0.3, 1.25, 0.05, "ratio", "memory bandwidth in training over that in a benchmark"},
      {GpuFamily, RunTime, "link.sustained_bandwidth", 0.2, 1.25, 0.2, "ratio", "bandwidth inside a node in training over that in nccl-tests"},
      {GpuFamily, RunTime, "gemm.even_rows", 0.1, 1, 0.3, "ratio", "matmul speed left where rows are even but not 16-byte aligned"},
      {GpuFamily, RunTime, "gemm.ragged_rows", 0.5, 1, 0.1, "ratio", "matmul speed left where rows are aligned to 16 bytes only"},
      {NetworkKind, RunTime, "sustained_send", 0.1, 2.1, 0.4, "ratio", "rate of a send in training over that in nccl-tests"},
      {NetworkKind, RunTime, "sustained_ring_latency", 0.5, 40, 0.7, "ratio", "latency of a ring's hop in training over that of a tree's"},
      {NetworkKind, RunTime, "sustained_bandwidth", 0.05, 1.1, 0.4, "ratio", "network bandwidth in training over that in nccl-tests"},
      {NetworkKind, RunTime, "staged_share", 0.1, 1, 0.3, "ratio", "bandwidth that is left without GPUDirect"},
      {NetworkKind, RunTime, "sustained_latency", 0.25, 20, 0.5, "ratio", "network latency in training over that in nccl-tests"},
      {Framework, RunTime, "kernel_launch_us", 2, 400, 0.5, "us", "host time to issue one kernel", &Behaviour::kernel_launch_us},
      {Framework, RunTime, "step_host_us", 100, 5e5, 1, "us", "host time each step in which the GPU idles", &Behaviour::step_host_us},
      {Framework, RunTime, "overlap_slowdown", 0.02, 1, 0.3, "ratio", "compute time lost for each second of hidden communication", &Behaviour::overlap_slowdown},
      {Framework, RunTime, "pipelined_share", 0.1, 1, 0.3, "ratio", "share of a matmul under which its own collective can hide", &Behaviour::pipelined_share},
      {GpuFamily, RunTime, "flash1.backward", 0.02, 1, 0.3, "ratio", "share of the peak in a long backward pass of a first-generation kernel"},
      {Framework, RunTime, "collective_launch_us", 5, 2000, 0.5, "us", "host time to issue one collective", &Behaviour::collective_launch_us},
      {Framework, RunTime, "exposed_launch", 0.002, 1, 0.6, "ratio", "share of a launch that the GPU loses even with the host ahead", &Behaviour::exposed_launch},
      {Framework, RunTime, "elementwise_passes", 0.4, 4, 0.2, "factor", "memory traffic of the layers over that of their named ops", &Behaviour::elementwise_passes, 1},
      {Framework, RunTime, "fp8_cast_passes", 0.5, 8, 0.5, "passes", "over a tensor, to cast it to fp8", &Behaviour::fp8_cast_passes},
      {Framework, RunTime, "untuned_fp8_speed", 0.2, 1.25, 0.4, "ratio", "speed of the fp8 matmul that hipBLASLt's heuristic picks over that of a tuned one", &Behaviour::untuned_fp8_speed},
      {Framework, RunTime, "shard_bandwidth", 0.03, 1, 0.3, "ratio", "share of the links' rate that gathers and reductions of sharded units reach", &Behaviour::shard_bandwidth},
      {Framework, RunTime, "bucket", 10, 4000, 0.7, "MiB", "gradients that one call reduces, with calls in flight together counted as one", &Behaviour::bucket},
      {Framework, RunTime, "router_launches", 2, 200, 0.7, "kernels", "in a router, with its masks, counts and balance loss", &Behaviour::router_launches},
      {Framework, RunTime, "dispatch_passes", 0.5, 8, 0.5, "passes", "over the routed tokens, to sort them by expert and back", &Behaviour::dispatch_passes},
      {Framework, RunTime, "expert_matmul_speed", 0.4, 1.3, 0.2, "ratio", "speed of a grouped matmul over that of a batched one", &Behaviour::grouped_matmul_speed},
      {Framework, RunTime, "expert_fp8_speed", 0.4, 1, 0.2, "ratio", "what is left of that in fp8, where each group is padded and cast apart", &Behaviour::grouped_fp8_speed},
      {Framework, RunTime, "fused_expert_speed", 0.4, 1.3, 0.2, "ratio", "speed of the fused grouped MLP over that of batched matmuls", &Behaviour::fused_grouped_speed},
      {Framework, RunTime, "expert_launches", 0.02, 4, 0.7, "kernels", "further launches for each local expert in each of their matmuls", &Behaviour::expert_launches},
      {Framework, RunTime, "fused_router_launches", 1, 60, 0.5, "kernels", "in a fused router, with its counts and balance loss", &Behaviour::fused_router_launches},
      {Framework, RunTime, "fused_dispatch_passes", 0.1, 4, 0.4, "passes", "over the routed tokens, to sort them as they arrive", &Behaviour::fused_dispatch_passes},
      {Framework, RunTime, "unfused_permute_passes", 0.3, 12, 0.5, "passes", "further ones, where PyTorch's indexing sorts them", &Behaviour::unfused_permute_passes},
      {Framework, RunTime, "paired_share", 0.2, 1, 0.3, "ratio", "share of expert traffic that can run under another microbatch", &Behaviour::paired_share},
      {Framework, RunTime, "scan_speed", 0.2, 3, 0.4, "ratio", "speed of chunked scans over that of published timings", &Behaviour::scan_speed},
      {Framework, RunTime, "sparse_attention_speed", 0.2, 4, 0.4, "ratio", "speed of sparse attention's backward over that of published timings", &Behaviour::sparse_attention_speed},
      {Framework, RunTime, "microbatch_host_us", 50, 5e4, 0.7, "us", "host time to load a microbatch", &Behaviour::microbatch_host_us},
      {AllFrameworks, RunTime, "graph_launch_us", 20, 3000, 0.5, "us", "host time to replay one CUDA graph", &Behaviour::graph_launch_us},
      {AllFrameworks, RunTime, "graph_gap_us", 0.3, 15, 0.5, "us", "idle time between two kernels of a CUDA graph", &Behaviour::graph_gap_us},
      {AllFrameworks, RunTime, "dispatch_bandwidth", 0.2, 2, 0.3, "ratio", "rate of DeepEP and HybridEP over that of NCCL's all-to-all", &Behaviour::dispatch_bandwidth},
      {AllFrameworks, RunTime, "dispatch_us", 10, 1000, 0.5, "us", "time in which they exchange the routing and meet", &Behaviour::dispatch_us},
      {AllFrameworks, RunTime, "routing_spread", 0.01, 1, 0.5, "ratio", "scatter of the experts' loads under a learned router, over that of a collapsed one", &Behaviour::routing_spread},
      {Framework, RunTime, "host_update_gbps", 5, 400, 0.4, "GB/s", "memory traffic of a node's optimizers on the CPU", &Behaviour::host_update_gbps},
      {Framework, RunTime, "publish_copy_us", 1, 50, 0.5, "us", "host time to copy one rank's piece of one weight", &Behaviour::publish_copy_us},
      {Framework, RunTime, "token_host_us", 2, 400, 0.5, "us", "host time of the rollout for each token that it generates", &Behaviour::token_host_us},
      {Framework, RunTime, "sample_host_us", 10, 5000, 0.7, "us", "driver's time to hand one sample to its rank in each phase", &Behaviour::sample_host_us},
      {AllFrameworks, RunTime, "sync_tensor_us", 100, 5000, 0.4, "us", "host time to gather one weight tensor and load it into the engine", &Behaviour::sync_tensor_us},
      {AllFrameworks, RunTime, "decode_launch_us", 5, 200, 0.4, "us", "host time of the engine to issue one kernel without CUDA graphs", &Behaviour::decode_launch_us},
      {AllFrameworks, RunTime, "speed_spread", 0.001, 0.05, 0.7, "ratio", "standard deviation of GPUs' speeds over their mean", &Behaviour::speed_spread},

      {Framework, RunMemory, "extra_saved_routed", 0.05, 6, 0.7, "tensors", "of the routed tokens' size that an expert layer keeps beyond its named ops", &Behaviour::extra_saved_routed},
      {Framework, RunMemory, "fragmentation_large", 0.02, 3, 0.15, "ratio", "reserved but free memory over the peak of outsized tensors", &Behaviour::fragmentation_large},
      {Framework, RunMemory, "fragmentation_usual", 0.01, 1, 0.4, "ratio", "reserved but free memory over the peak of other passing tensors", &Behaviour::fragmentation_usual},
      {Framework, RunMemory, "fragmentation_persistent", 0.002, 0.1, 0.7, "ratio", "reserved but free memory over the persistent state", &Behaviour::fragmentation_persistent},
      {Framework, RunMemory, "fragmentation_expandable", 0.02, 1, 0.5, "ratio", "the first of these in expandable segments, which give it back when memory runs short", &Behaviour::fragmentation_expandable},
      {Framework, RunMemory, "pinned_cache", 0.02, 1, 0.5, "ratio", "share of the free bytes that the allocator cannot give back", &Behaviour::pinned_cache},
      {Framework, RunMemory, "idle_communicators", 1, 30, 0.4, "count", "communicators that are opened and that a step does not use", &Behaviour::idle_communicators},
      {Framework, RunMemory, "held_collectives", 0.01, 2, 0.7, "ratio", "share of tp buffers that stay blocked while the host is ahead", &Behaviour::held_collectives},

      {Gpu, Kernels, "gemm|fp8_gemm.efficiency", 0.1, 1, 0.3, "ratio", "share of the peak in a long run of the largest tiles"},
      {Gpu, Kernels, "gemm|fp8_gemm.tile_overhead", 0.5, 2000, 1, "steps of k", "cost of starting and finishing a tile"},
      {Gpu, Kernels, "gemm|fp8_gemm.small_tile", 0.005, 2, 1, "exponent", "loss on tiles that reuse their operands less"},
      {Gpu, Kernels, "gemm|fp8_gemm.partial_wave", 0.01, 1, 0.7, "ratio", "how fully a last, partial wave is paid for"},
      {Gpu, Kernels, "gemm|fp8_gemm.bandwidth_share", 0.2, 1, 0.2, "ratio", "share of the memory bandwidth that a matmul reaches"},
      {Gpu, Kernels, "gemm|fp8_gemm.launch_us", 0.5, 30, 0.5, "us", "time of the smallest matmul"},
      {Gpu, Kernels, "flash1|flash2|flash3|cudnn.forward", 0.02, 1, 0.3, "ratio", "share of the peak in a long forward pass"},
      {Gpu, Kernels, "flash2|flash3|cudnn.backward", 0.02, 1, 0.3, "ratio", "share of the peak in a long backward pass"},
      {Gpu, Kernels, "flash1|flash2|flash3|cudnn.forward_overhead", 10, 3000, 0.5, "keys", "cost of starting and finishing a forward block"},
      {Gpu, Kernels, "flash1|flash2|flash3|cudnn.backward_overhead", 10, 3000, 0.5, "keys", "cost of starting and finishing a backward block"},
      {Gpu, Kernels, "flash1|flash2|flash3|cudnn.narrow_head", 0.3, 1, 0.2, "ratio", "speed at a head size of 64 over that at 128"},
      {Gpu, Kernels, "flash1|flash2|flash3|cudnn.launch_us", 0.5, 50, 0.5, "us", "time of the smallest attention kernel"},
      {Gpu, Kernels, "streaming.elementwise", 0.1, 1, 0.2, "ratio", "share of the memory bandwidth in an elementwise kernel"},
      {Gpu, Kernels, "streaming.rows", 0.1, 1, 0.3, "ratio", "share of the memory bandwidth in a norm or a softmax"},
      {Gpu, Kernels, "streaming.rows_backward", 0.1, 1, 0.3, "ratio", "the same in their backward"},
      {Gpu, Kernels, "streaming.scattered", 0.05, 1, 0.3, "ratio", "share of the memory bandwidth in a gather or a scatter"},
      {Gpu, Kernels, "streaming.launch_us", 0.5, 30, 0.5, "us", "time of the smallest memory-bound kernel"},

      {Gpu, Collectives, "link.launch_us", 1, 200, 0.7, "us", "time to start a collective inside a node"},
      {Gpu, Collectives, "link.hop_us", 0.01, 50, 0.7, "us", "latency of one hop inside a node"},
      {Gpu, Collectives, "link.ramp", 0.05, 8, 0.5, "factor", "how slowly a growing buffer approaches the full rate"},
      {Gpu, Collectives, "link.ring_share", 0.05, 1, 0.3, "ratio", "share of the link rate that a ring reaches"},
      {Gpu, Collectives, "link.pair_factor", 0.3, 1, 0.2, "ratio", "rate of two ranks over that of a larger ring"},
      {Gpu, Collectives, "link.reduction_share", 0.05, 1, 0.3, "ratio", "share of the link rate at which the switch reduces"},
      {Gpu, Collectives, "link.send_share", 0.05, 1, 0.3, "ratio", "share of the link rate that a send reaches"},
      {NetworkKind, Collectives, "launch_us", 1, 1000, 0.7, "us", "time to start a collective across nodes"},
      {NetworkKind, Collectives, "local_hop_us", 0.1, 50, 0.7, "us", "latency of a hop inside a node, in a collective across nodes"},
      {NetworkKind, Collectives, "ring_hop_us", 0.5, 500, 0.7, "us", "latency of a ring's hop between nodes"},
      {NetworkKind, Collectives, "tree_hop_us", 0.5, 500, 0.7, "us", "latency of a tree's hop between nodes"},
      {NetworkKind, Collectives, "peer_us", 0.1, 200, 0.7, "us", "latency for each peer of an all-to-all"},
      {NetworkKind, Collectives, "ramp", 0.05, 8, 0.5, "factor", "how slowly a growing buffer approaches the full rate"},
      {NetworkKind, Collectives, "ring_share", 0.05, 1, 0.3, "ratio", "share of the NICs' rate that a ring reaches"},
      {NetworkKind, Collectives, "all_to_all_share", 0.05, 1, 0.3, "ratio", "share of the NICs' rate that an all-to-all reaches"},
      {NetworkKind, Collectives, "send_share", 0.05, 1, 0.3, "ratio", "share of a NIC's rate that a send reaches"},
  };
  // clang-format on
}

template <class Holder>
std::size_t row_named(std::span<const Parameter<Holder>> rows, const std::string& name) {
  const auto found = std::ranges::find(rows, name, &Parameter<Holder>::name);
  if (found == rows.end()) throw std::logic_error(name + " is not in cluster/parameters.cpp");
  return found - rows.begin();
}

std::vector<FittedParameter> expanded(const std::vector<FittedParameter>& rows) {
  std::vector<FittedParameter> parameters;
  for (const FittedParameter& row : rows) {
    const std::string_view name = row.name;
    const std::size_t dot = std::min(name.find('.'), name.size());
    for (const std::string_view part : split(name.substr(0, dot), '|')) {
      FittedParameter& parameter = parameters.emplace_back(row);
      parameter.name = std::string(part).append(name.substr(dot));
      if (row.component() == Component::Gpu) parameter.row = row_named(gpu_parameters(), parameter.name);
      if (row.component() == Component::Network)
        parameter.row = row_named(network_parameters(), parameter.name);
    }
  }
  return parameters;
}

}  // namespace

double FittedParameter::get(const Gpu& gpu) const { return gpu_parameters()[row].of(gpu); }

double FittedParameter::get(const NetworkModel& network) const {
  return network_parameters()[row].of(network);
}

double FittedParameter::get(const Behaviour& behaviour) const {
  if (const auto* size = std::get_if<Bytes Behaviour::*>(&field)) return behaviour.**size / kMiB;
  return behaviour.*std::get<double Behaviour::*>(field);
}

void FittedParameter::set(Gpu& gpu, double value) const { gpu_parameters()[row].in(gpu) = value; }

void FittedParameter::set(NetworkModel& network, double value) const {
  network_parameters()[row].in(network) = value;
}

void FittedParameter::set(Behaviour& behaviour, double value) const {
  if (const auto* size = std::get_if<Bytes Behaviour::*>(&field)) {
    behaviour.** size = scaled(kMiB, value);
  } else {
    behaviour.*std::get<double Behaviour::*>(field) = value;
  }
}

std::span<const FittedParameter> fitted_parameters() {
  static const std::vector<FittedParameter> kParameters = expanded(table());
  return kParameters;
}

const FittedParameter* find_fitted(Component component, std::string_view name) {
  const auto parameters = fitted_parameters();
  const std::string_view wanted = current_name(name);
  const auto found = std::ranges::find_if(parameters, [&](const FittedParameter& parameter) {
    return parameter.name == wanted && parameter.component() == component;
  });
  return found != parameters.end() ? &*found : nullptr;
}

}  // namespace rankcast
