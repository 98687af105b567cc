#include "plan/search/bounds.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <limits>

#include "job/profile/profile.h"
#include "sim/strategy.h"
#include "sim/walk/memory.h"

namespace rankcast {
namespace {

/// The walk adds the same seconds in another order.
constexpr double kRounding = 1 - 1e-9;

Load operator+(const Load& a, const Load& b) {
  return {a.forward + b.forward, a.backward + b.backward, a.saved + b.saved};
}
Load operator-(const Load& a, const Load& b) {
  return {a.forward - b.forward, a.backward - b.backward, a.saved - b.saved};
}

/// Bytes for each parameter that a rank computes with, where ZeRO shards over `sharers` ranks. Gradients that
/// come and go are left out, and so is whatever an optimizer other than Adam keeps.
double state_bytes(const Job& job, double sharers) {
  const Training& training = job.training;
  const auto size = [](DType dtype) { return bytes_of(dtype).real(); };
  const auto share = [&](int stage) { return job.parallel.zero >= stage ? 1 / sharers : 1.0; };
  double weight = stores_fp8_weights(job) ? 1 : std::min(2.0, size(compute_dtype(job)));
  if (training.lora && training.lora->base_dtype == DType::Nf4) weight = 0.5;
  double bytes = training.offload.contains(Offload::Parameters) ? 0 : weight * share(3);
  if (!trains(job) || training.lora || !training.offload.empty()) return bytes;
  if (!job.behaviour.lazy_gradients)
    bytes += std::min(size(training.grad_dtype), size(training.grad_reduce_dtype)) * share(2);
  if (training.optimizer != Optimizer::Adam) return bytes;
  const bool has_masters =
      training.master_weights && !job.behaviour.fp32_weights && size(compute_dtype(job)) < 4;
  return bytes + (2 * size(training.optimizer_state_dtype) + (has_masters ? 4 : 0)) * share(1);
}

/// The routed experts of one layer, on all ranks together.
double expert_parameters(const Transformer& model) {
  if (!model.moe) return 0;
  return static_cast<double>(model.moe->experts * model.moe->ffn_hidden * model.hidden *
                             (is_gated(model.mlp) ? 3 : 2));
}

double expert_replicas(const Parallel& parallel) {
  return static_cast<double>(parallel.dp * parallel.cp * parallel.tp) /
         static_cast<double>(parallel.ep * parallel.etp);
}

/// The state of a rank that computes with these parameters.
Bytes state_of(const Job& job, double dense, double experts) {
  const Parallel& parallel = job.parallel;
  return {static_cast<std::int64_t>(dense * state_bytes(job, static_cast<double>(parallel.shard_group)) +
                                    experts * state_bytes(job, expert_replicas(parallel)))};
}

Seconds least_time(const Workload& workload, BlockId block, Phase phase) {
  Seconds least{std::numeric_limits<double>::infinity()};
  for (const Prices& prices : workload.prices) {
    for (const Pairing pairing : {Pairing::Alone, Pairing::Paired}) {
      least = std::min(least, prices.section(section_of(block, phase), pairing).span.gpu_to_gpu);
    }
  }
  return least;
}

Load passes_of(const Workload& workload, BlockId block) {
  return {least_time(workload, block, Phase::Forward),
          least_time(workload, block, Phase::Backward) + least_time(workload, block, Phase::Weights)};
}

Bytes least_saved(const Workload& workload, BlockId block) {
  Bytes least{std::numeric_limits<std::int64_t>::max()};
  for (const MemoryLedger& ledger : workload.ledgers) {
    least = std::min(least, ledger.section(section_of(block, Phase::Forward)).net[MemoryKind::Activations]);
  }
  return least;
}

std::int64_t least_parameters(const Workload& workload, BlockId block) {
  const auto held = [&](const Counts& counts) { return counts.parameters[block]; };
  return held(*std::ranges::min_element(workload.counts, {}, held));
}

/// A lowering with some layers recomputed also serves a job with none, unless its head holds layers too.
Recompute lowered_recompute(const Job& job) {
  const bool shares = job.training.recompute == Recompute::None && job.model->mtp_layers == 0;
  return shares ? Recompute::Full : job.training.recompute;
}

template <auto... Fields>
KeySet key_set() {
  KeySet keys;
  (keys.set(key_of<Fields>()), ...);
  return keys;
}

}  // namespace

Bytes least_state(const Job& job) {
  const Parallel& parallel = job.parallel;
  const double experts = expert_parameters(*job.model) * expert_layer_count(*job.model);
  const double dense = static_cast<double>(parameter_count(*job.model)) - experts;
  return state_of(job, dense / static_cast<double>(parallel.tp * parallel.pp),
                  experts / static_cast<double>(parallel.ep * parallel.etp * parallel.pp));
}

LoadSignature load_signature(const JobSpec& spec, const Job& job, PipelineTraits traits) {
  static const KeySet ignored =
      key_set<&Parallel::pp, &Parallel::dp, &Parallel::zero, &Parallel::shard_group, &Parallel::schedule,
              &Parallel::virtual_stages, &Overlap::grad_reduce, &Overlap::param_gather, &Overlap::pp,
              &Training::grad_accum, &Training::recompute, &Training::recompute_layers>();
  LoadSignature signature{.behaviour = &spec.profile->behaviour(job)};
  const std::span<const Setting> table = settings();
  signature.settings.reserve(table.size());
  const auto add = [&](auto... values) { (signature.settings.push_back(static_cast<double>(values)), ...); };
  for (JobKey key = 0; key < table.size(); ++key) {
    if (!ignored.test(key) && table[key].number != nullptr) add(table[key].number(job));
  }
  const Parallel& parallel = job.parallel;
  const Training& training = job.training;
  // Under another order of the axes, the depth of the pipeline moves the ranks of a layer's groups.
  add(parallel.order == Parallel{}.order ? 0 : parallel.pp, parallel.zero >= 2 ? parallel.zero : 0);
  add(lowered_recompute(job));
  add(parallel.zero >= 2 && parallel.shard_group > 1, parallel.zero >= 2 && expert_replicas(parallel) > 1);
  add(job.behaviour.lazy_gradients && training.grad_accum == 1, reduces_every_microbatch(job),
      has_root_unit(job));
  add(traits.splits_backward, traits.ends_meet && (job.model->tied_embeddings || job.model->mtp_layers > 0));
  return signature;
}

BlockLoads block_loads(Job job, PipelineTraits traits) {
  // With one layer recomputed, each kind of layer is lowered both ways.
  job.training.recompute = lowered_recompute(job);
  job.training.recompute_layers = 1;
  const Workload workload = prepare(job, traits);
  const TransformerBlocks& blocks = *workload.lowered.blocks;
  BlockLoads loads{passes_of(workload, blocks.embedding), passes_of(workload, blocks.head),
                   least_parameters(workload, blocks.embedding),
                   job.model->moe && job.model->mtp_layers > 0 ? 0 : least_parameters(workload, blocks.head)};
  for (std::size_t kind = 0; kind < blocks.by_kind.size(); ++kind) {
    const BlockId block = blocks.by_kind[kind];
    if (block == TransformerBlocks::kRuntime) continue;
    loads.layers[kind] = passes_of(workload, block);
    if (!job.training.offload.contains(Offload::Activations))
      loads.layers[kind].saved = least_saved(workload, block);
    loads.parameters[kind] = least_parameters(workload, block);
  }
  return loads;
}

Floors::Floors(const Job& job, const BlockLoads& loads)
    : embedding_(loads.embedding),
      head_(loads.head),
      embedding_state_(state_of(job, static_cast<double>(loads.embedding_parameters), 0)),
      head_state_(state_of(job, static_cast<double>(loads.head_parameters), 0)),
      microbatches_(static_cast<double>(job.training.grad_accum)),
      recomputed_(trains(job) && job.training.recompute != Recompute::None ? job.training.recompute_layers
                                                                           : 0),
      average_state_(least_state(job)) {
  const Transformer& model = *job.model;
  const double experts = expert_parameters(model) / static_cast<double>(job.parallel.ep * job.parallel.etp);
  std::array<std::optional<Sums>, 4> by_kind;
  const auto one_layer = [&](LayerKind kind) {
    const std::size_t index = TransformerBlocks::index_of(kind, false);
    const Load& kept = loads.layers[index];
    const Load& replayed = loads.layers[TransformerBlocks::index_of(kind, recomputed_ != 0)];
    const Seconds forward = std::min(kept.forward, replayed.forward);
    const double routed = kind.experts ? experts : 0;
    return Sums{{forward, std::min(kept.backward, replayed.backward), kept.saved},
                {forward, replayed.backward, std::min(kept.saved, replayed.saved)},
                state_of(job, static_cast<double>(loads.parameters[index]) - routed, routed)};
  };
  sums_.resize(model.layers + 1);
  for (int layer = 0; layer < model.layers; ++layer) {
    const LayerKind kind = layer_kind(model, layer);
    std::optional<Sums>& one = by_kind[TransformerBlocks::index_of(kind, false)];
    if (!one) one = one_layer(kind);
    const Sums& before = sums_[layer];
    sums_[layer + 1] = {before.kept + one->kept, before.recomputed + one->recomputed,
                        before.state + one->state};
  }
}

Floor Floors::of(const Outline& outline, std::span<const int> layers_per_stage,
                 std::optional<int> recomputed) const {
  if (layers_per_stage.empty()) {
    const Load all = embedding_ + sums_.back().kept + head_;
    return {(all.forward + all.backward) * (microbatches_ / outline.stages * kRounding), average_state_};
  }
  struct Stage {
    Seconds busy;
    std::optional<Seconds> idle;  // while the first microbatch comes to it, and the last gradient leaves
    Bytes memory;
  };
  boost::container::small_vector<Stage, 16> stages(outline.stages);
  if (!recomputed) recomputed = recomputed_;
  const std::size_t chunks = layers_per_stage.size();
  Load before;
  int first = 0;
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    const int end = first + layers_per_stage[chunk];
    const int kept_from = std::min(end, first + recomputed.value_or(end));
    Load load =
        (sums_[kept_from].recomputed - sums_[first].recomputed) + (sums_[end].kept - sums_[kept_from].kept);
    Bytes state = sums_[end].state - sums_[first].state;
    if (chunk == 0) std::tie(load, state) = std::pair(load + embedding_, state + embedding_state_);
    if (chunk + 1 == chunks) std::tie(load, state) = std::pair(load + head_, state + head_state_);
    for (std::size_t copy = chunk; copy < outline.stage_of.size(); copy += chunks) {
      Stage& stage = stages[outline.stage_of[copy]];
      stage.busy += (load.forward + load.backward) * (microbatches_ / outline.copies);
      stage.memory += state + load.saved * outline.held[copy];
      // Weight gradients of their own can fill the drain.
      if (!stage.idle)
        stage.idle = before.forward + (outline.traits.splits_backward ? Seconds{} : before.backward);
    }
    before = before + load;
    first = end;
  }
  Floor floor{.memory = average_state_};
  for (const Stage& stage : stages) {
    floor.time = std::max(floor.time, (stage.busy + stage.idle.value_or(Seconds{})) * kRounding);
    floor.memory = std::max(floor.memory, stage.memory);
  }
  return floor;
}

std::vector<RankMemory> early_memory(Job job, const Workload& workload) {
  // The zero-bubble orders are not the same with fewer microbatches.
  const ScheduleKind kind = job.parallel.schedule;
  if (kind == ScheduleKind::OneFOneB || kind == ScheduleKind::Interleaved)
    job.training.grad_accum = telling_microbatches(job);
  return replay_memory(job, workload, write_script(job, workload.lowered, schedule_of(job)));
}

}  // namespace rankcast
