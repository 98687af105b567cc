// The script that launches a job on Megatron-LM: what it asks of the user, its variables and its command.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "base/text.h"
#include "launch/frameworks.h"
#include "launch/megatron/parts.h"

namespace rankcast::launch {
namespace {

/// A switch is its name alone, or nothing where it is off.
std::vector<std::string> as_flags(const Node& settings) {
  std::vector<std::string> flags;
  for (const Node& value : settings.children()) {
    if (value.scalar() == "false") continue;
    std::string flag = "--" + value.key();
    std::ranges::replace(flag, '_', '-');
    flags.push_back(value.scalar() == "true" ? flag : shell_flag(flag, value));
  }
  return flags;
}

/// Comments that name the flags whose values a job does not hold.
std::string header(const Job& job) {
  const Transformer& model = *job.model;
  std::string text =
      fmt::format("# For {}. Pass {}the data, tokenizer and learning-rate flags as arguments.\n",
                  kMegatron.release, steps_of(job.training) ? "" : "--train-iters and ");
  if (const std::vector<std::string> unknown = unknown_megatron_constants(model); !unknown.empty()) {
    text += fmt::format("# Also pass these of the model, which the job does not hold:\n#   {}\n",
                        listed(unknown, "and"));
  }
  if (job.training.save == Save::None) text += "# The job saves no checkpoints, so pass no --save.\n";
  std::vector<std::string> weights;
  if (model.moe && constants_of(model)["router_loss_weight"].empty())
    weights.emplace_back("--moe-aux-loss-coeff");
  if (model.mtp_layers > 0) weights.emplace_back("--mtp-loss-scaling-factor");
  if (has_mixer(model, "D")) weights.emplace_back("--dsa-indexer-loss-coeff");
  if (!weights.empty()) text += fmt::format("# Weigh the further losses with {}.\n", listed(weights, "and"));
  return text;
}

/// The lines that set the environment variables which the job's flags depend on.
std::string variables(const Job& job) {
  const Parallel& p = job.parallel;
  std::string text;
  // This is the number of hardware queues. Before Blackwell, validate_args insists on one with tp or cp. It
  // refuses one under FSDP, and advises 32 for hiding expert traffic.
  if (p.zero > 1) {
    text += "unset CUDA_DEVICE_MAX_CONNECTIONS\n";
  } else if (p.overlap.ep && job.model->moe) {
    text += "export CUDA_DEVICE_MAX_CONNECTIONS=32\n";
  } else if (p.tp * p.cp > 1) {
    text += "export CUDA_DEVICE_MAX_CONNECTIONS=1\n";
  }
  // Transformer Engine's initialize_ub stops without CUDA multicast, unless it is told to do without.
  constexpr int kHopper = 90;
  const bool has_multicast =
      job.cluster->gpu().generation >= kHopper && job.cluster->intra_node.kind == LinkKind::NvSwitch;
  if (p.tp > 1 && p.overlap.tp && !has_multicast) text += "export UB_SKIPMC=1\n";
  const Training& t = job.training;
  // validate_args insists on this, as NCCL cannot register expandable segments with a graph.
  if (!t.cuda_graphs.empty() && t.expandable_segments) text += "export NCCL_GRAPH_REGISTER=0\n";
  if (job.model->moe && t.fused.grouped_mlp == true) text += "export NVTE_CUTEDSL_FUSED_GROUPED_MLP=1\n";
  if (job.model->moe && p.moe_dispatcher == MoeDispatcher::HybridEp) {
    const std::int64_t domain = job.cluster->intra_node.domain_gpus;
    text += fmt::format("export NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN={} USE_MNNVL={:d}\n",
                        std::gcd(p.ep * p.etp, std::bit_floor(static_cast<std::uint64_t>(domain))),
                        domain > job.cluster->gpus_per_node);
  }
  return text;
}

}  // namespace

std::string write_megatron(const Job& job) {
  Writing out(job);
  write_megatron_model(job, out);
  write_megatron_constants(*job.model, out);
  write_megatron_training(job, out);
  write_megatron_kernels(job, out);
  write_megatron_pipeline(job, out);
  write_megatron_optimizer(job, out);
  write_megatron_recompute(job, out);
  return "#!/usr/bin/env bash\n" + header(job) + variables(job) +
         torchrun_command(job, job.model->one_part_layers ? "pretrain_hybrid.py" : "pretrain_gpt.py",
                          as_flags(out.settings()));
}

}  // namespace rankcast::launch
