#include "job/saving.h"

#include <algorithm>

#include "job/estimate.h"
#include "sim/passes/passes.h"

namespace rankcast {
namespace {

bool saves(const Job& job) { return trains(job) && job.training.save != Save::None; }

/// Of the weights that an update changes in place, or that it copies its master weights to.
DType trained_dtype(const Job& job) {
  return job.training.master_weights && job.behaviour.fp32_weights ? DType::Fp32 : compute_dtype(job);
}

/// The optimizer's bytes for each trained weight, with its moments in the given type.
Bytes state_of_weight(const Job& job, DType moments) {
  const Training& t = job.training;
  const Bytes master = t.master_weights && !job.behaviour.fp32_weights ? bytes_of(DType::Fp32) : Bytes{};
  constexpr std::int64_t kUsualSide = 4096;  // nearly all weights lie in large matrices
  const Bytes moment = bytes_of(t.optimizer == Optimizer::Adam8bit ? DType::Int8 : moments);
  return master + scaled(moment, moments_of(t.optimizer, {kUsualSide, kUsualSide}));
}

std::int64_t trained_count(const Estimate& estimate) {
  return estimate.trained_parameters.value_or(estimate.parameters);
}

Bytes saved_state(const Estimate& estimate) {
  const Job& job = estimate.job;
  const DType moments = job.behaviour.widens_saved_state ? DType::Fp32 : job.training.optimizer_state_dtype;
  return state_of_weight(job, moments) * trained_count(estimate);
}

/// A state dict holds the frozen weights too, also where only adapters are then written.
Bytes state_dict_of(const Estimate& estimate) {
  const Job& job = estimate.job;
  DType dtype = job.training.lora ? job.training.lora->base_dtype : trained_dtype(job);
  const bool is_cast = is_low_bit(dtype) ? !job.behaviour.transformers_modules : !job.behaviour.fp32_weights;
  if (is_cast) dtype = compute_dtype(job);
  return bytes_of(dtype, estimate.parameters + estimate.tower_parameters);
}

std::int64_t ranks_on_node(const Estimate& estimate) {
  return std::min<std::int64_t>(estimate.job.cluster->ranks(), estimate.job.cluster->gpus_per_node);
}

/// Each slice of the model is gathered by the first of its replicas. Returns the share of the model that this
/// brings to one node.
double gathered_share(const Estimate& estimate) {
  const Parallel& p = estimate.job.parallel;
  if (p.zero == 3) return 1;
  const std::int64_t slices =
      std::min(ranks_on_node(estimate), p.dp == 1 ? p.tp * p.pp : std::max(p.tp, p.ep));
  const std::int64_t largest = std::ranges::max(estimate.ranks, {}, &RankEstimate::parameters).parameters;
  return std::min(1.0, real(largest * slices) / real(std::max<std::int64_t>(1, estimate.parameters)));
}

/// A node's share of all that is not in host memory already.
Bytes staged_shards(const Estimate& estimate) {
  const EnumSet<Offload> offload = estimate.job.training.offload;
  const Bytes all = (offload.contains(Offload::Parameters) ? Bytes{} : state_dict_of(estimate)) +
                    (offload.contains(Offload::Optimizer) ? Bytes{} : saved_state(estimate));
  return scaled(all, real(ranks_on_node(estimate)) / real(estimate.job.cluster->ranks()));
}

/// The copies that a rank makes on its GPU for each weight of its optimizer's shard.
Bytes widened_of_weight(const Job& job) {
  const Training& t = job.training;
  if (!job.behaviour.widens_saved_state || job.parallel.zero == 0) return {};
  const bool is_narrow =
      t.save != Save::Weights && t.optimizer == Optimizer::Adam && t.optimizer_state_dtype != DType::Fp32;
  return (is_narrow ? bytes_of(DType::Fp32, 2) : Bytes{}) +
         (stores_fp8_weights(job) ? bytes_of(DType::Bf16) : Bytes{});
}

}  // namespace

Bytes checkpoint_size(const Estimate& estimate) {
  return bytes_of(trained_dtype(estimate.job), trained_count(estimate)) + saved_state(estimate);
}

Bytes saved_on_host(const Estimate& estimate) {
  const Job& job = estimate.job;
  const Saving& framework = job.behaviour;
  const Save save = job.training.save;
  if (!saves(job)) return {};
  if (framework.clones_saved_weights) return state_dict_of(estimate) * ranks_on_node(estimate);
  if (save == Save::Sharded && !framework.stages_saved_shards) return {};
  if (save == Save::Sharded || save == Save::Async) return staged_shards(estimate);
  const Bytes weights = state_dict_of(estimate);
  const Bytes state = save == Save::Full && framework.gathers_saved_state ? saved_state(estimate) : Bytes{};
  return scaled(framework.saves_in_turn ? std::max(weights, state) : weights + state,
                gathered_share(estimate));
}

void raise_peaks_for_save(Estimate& estimate) {
  const Job& job = estimate.job;
  if (!saves(job) || widened_of_weight(job) == Bytes{}) return;
  const double growth = widened_of_weight(job) / state_of_weight(job, job.training.optimizer_state_dtype);
  for (std::size_t i = 0; i < estimate.ranks.size(); ++i) {
    const RankMemory& step = estimate.ranks[i].memory;
    RankMemory saving{.at_peak = step.resident, .capacity = step.capacity, .resident = step.resident};
    const Bytes copies = scaled(step.resident[MemoryKind::Optimizer], growth);
    saving.at_peak[MemoryKind::Temporary] += copies;
    saving.allocated = saving.at_peak.total();
    if (saving.allocated <= step.allocated) continue;
    saving.reserved = saving.allocated + job.behaviour.small_segments;
    saving.device = saving.reserved + step.device - step.reserved;
    raise_peak(estimate, i, "saving a checkpoint", saving,
               lumped(saving, "widened copies of the state, and workspaces"));
  }
}

}  // namespace rankcast
