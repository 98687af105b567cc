#include "plan/search/state.h"

#include <algorithm>
#include <numeric>

#include "job/saving.h"
#include "plan/search/traffic.h"

namespace rankcast {
namespace {

double gradient_bytes(const Training& training) {
  return std::min(bytes_of(training.grad_dtype), bytes_of(training.grad_reduce_dtype)).real();
}

/// Two moments, and a master copy of a narrower weight.
double adam_bytes(const Job& job) {
  const bool has_masters =
      job.training.master_weights && !job.behaviour.fp32_weights && bytes_of(compute_dtype(job)).value < 4;
  return 2 * bytes_of(job.training.optimizer_state_dtype).real() + (has_masters ? 4 : 0);
}

/// Bytes of gradient for each parameter that a rank computes with, where ZeRO shards over `sharers` ranks.
/// Gradients that come and go are left out.
double resting_gradient_bytes(const Job& job, double sharers) {
  const Training& training = job.training;
  if (!trains_all_weights(job) || job.behaviour.lazy_gradients || training.optimizer_in_backward) return 0;
  return gradient_bytes(training) / (job.parallel.zero >= 2 ? sharers : 1);
}

/// The same with the weight and the optimizer's state, less whatever an optimizer other than Adam keeps.
double state_bytes(const Job& job, double sharers) {
  const Training& training = job.training;
  const auto share = [&](int stage) { return job.parallel.zero >= stage ? 1 / sharers : 1.0; };
  double bytes = training.offload.contains(Offload::Parameters) ? 0 : weight_bytes(job) * share(3);
  const bool is_on_host =
      training.offload.contains(Offload::Optimizer) || training.offload.contains(Offload::Parameters);
  if (!trains_all_weights(job) || (is_on_host && job.parallel.zero >= 2)) return bytes;
  bytes += resting_gradient_bytes(job, sharers);
  if (training.optimizer != Optimizer::Adam || is_on_host || training.paged_optimizer) return bytes;
  return bytes + adam_bytes(job) * share(1);
}

/// The same on the host, where an offloaded Adam keeps its state and takes the gradients that ZeRO shards.
double host_state_bytes(const Job& job, double sharers) {
  const Training& training = job.training;
  if (!training.offload.contains(Offload::Optimizer) || !training.nvme.empty() ||
      training.optimizer != Optimizer::Adam || !trains_all_weights(job))
    return 0;
  const bool takes_gradients =
      job.parallel.zero >= 2 && !job.behaviour.defers_reduction && !training.optimizer_in_backward;
  return (adam_bytes(job) + (takes_gradients ? gradient_bytes(training) : 0)) /
         (job.parallel.zero > 0 ? sharers : 1);
}

/// The ranks over which ZeRO shards one piece of an expert.
double expert_sharers(const Parallel& parallel) {
  const std::int64_t holders = parallel.dp * parallel.cp * parallel.tp / (parallel.ep * parallel.etp);
  return real(holders / std::gcd(holders, parallel.dp * parallel.cp / parallel.shard_group));
}

/// Whether ZeRO 3 leaves the weights whole from their forward to their backward.
bool stays_gathered(const Job& job) {
  return trains(job) && job.parallel.zero == 3 && !job.parallel.reshard_after_forward;
}

Bytes sum_over(const Job& job, double dense, double experts, decltype(&state_bytes) bytes) {
  return {static_cast<std::int64_t>(dense * bytes(job, real(job.parallel.shard_group)) +
                                    experts * bytes(job, expert_sharers(job.parallel)))};
}

/// The dense and the routed parameters that the average rank computes with.
std::pair<double, double> average_parameters(const Job& job, std::int64_t parameters) {
  const Parallel& parallel = job.parallel;
  const double routed = expert_parameters(*job.model) * expert_layer_count(*job.model);
  return {(real(parameters) - routed) / real(parallel.tp * parallel.pp),
          routed / real(parallel.ep * parallel.etp * parallel.pp)};
}

}  // namespace

Bytes state_of(const Job& job, double dense, double experts) {
  return sum_over(job, dense, experts, state_bytes);
}

Bytes gradients_of(const Job& job, double dense, double experts) {
  return sum_over(job, dense, experts, resting_gradient_bytes);
}

Bytes gathered_of(const Job& job, double dense, double experts) {
  if (!stays_gathered(job)) return {};
  const double weights =
      (job.parallel.shard_group > 1 ? dense : 0) + (expert_sharers(job.parallel) > 1 ? experts : 0);
  return {static_cast<std::int64_t>(weights * gathered_weight_bytes(job))};
}

Bytes least_state(const Job& job, std::int64_t parameters) {
  const auto [dense, experts] = average_parameters(job, parameters);
  return state_of(job, dense, experts) + gathered_of(job, dense, experts);
}

Bytes least_host_memory(const Job& job, std::int64_t parameters) {
  const auto [dense, experts] = average_parameters(job, parameters);
  // A save takes the least if it gathers from ranks that hold nothing.
  Estimate unsimulated{.job = job, .parameters = parameters};
  unsimulated.ranks.emplace_back();
  if (!trains_all_weights(job)) unsimulated.trained_parameters = 0;
  const Bytes saved = saved_on_host(unsimulated);
  const Bytes state = sum_over(job, dense, experts, host_state_bytes) *
                      std::min<std::int64_t>(job.cluster->ranks(), job.cluster->gpus_per_node);
  return job.training.startup == Startup::Host ? std::max(state, saved) : state + saved;
}

Bytes least_host_shortfall(const Job& job, std::int64_t parameters) {
  const std::optional<Bytes> host = job.cluster->host_memory;
  return host ? std::max(Bytes{}, least_host_memory(job, parameters) - *host) : Bytes{};
}

bool has_steady_state(const Job& job) {
  const Training& training = job.training;
  return job.parallel.zero < 3 && training.offload.empty() && !training.paged_optimizer &&
         training.startup == Startup::Sharded;
}

/// A group of replicas has a communicator of its own where it spans the outermost axis, which no layer
/// splits.
int communicators_beside_passes(const Job& job) {
  const Parallel& p = job.parallel;
  const int of_stages = p.pp > 1 ? 1 : 0;
  const std::int64_t of_experts = p.ep * p.etp;
  if (!trains_all_weights(job) || p.order != kUsualRankOrder || p.dp == 1 || of_experts == p.dp * p.cp * p.tp)
    return of_stages;
  const bool experts_reduce_apart =
      job.model->moe && of_experts != p.tp && p.zero < 2 && p.shard_group == p.dp * p.cp;
  return of_stages + (experts_reduce_apart ? 2 : 1);
}

}  // namespace rankcast
