#include "plan/search/bounds.h"

#include <algorithm>
#include <cmath>

#include "sim/walk/memory.h"

namespace rankcast {
namespace {

/// The walk adds the same seconds in another order.
constexpr double kRounding = 1 - 1e-9;

/// An update on the host reads and writes the gradient and the state of its share, after all ranks have met
/// for the gradients' norm. That of the average rank is returned.
Seconds host_update_time(const Job& job, std::int64_t parameters) {
  const Training& training = job.training;
  if (!training.offload.contains(Offload::Optimizer) || training.optimizer != Optimizer::Adam ||
      !trains_all_weights(job) || !job.behaviour.clips_gradients)
    return {};
  const double bytes =
      2 * bytes_of(training.optimizer_state_dtype).real() + bytes_of(training.grad_reduce_dtype).real();
  const double of_node = real(parameters) * real(job.cluster->gpus_per_node) / real(job.cluster->ranks());
  return {2 * bytes * of_node / (job.behaviour.host_update_gbps * 1e9)};
}

/// What a block's whole weights take beyond `state_of`.
Bytes weight_copies(const Job& job, const BlockLoad& block) {
  if (job.parallel.zero == 3 || job.training.offload.contains(Offload::Parameters)) return {};
  return std::max(Bytes{},
                  block.weights - Bytes{std::llround(std::ceil(real(block.parameters) * weight_bytes(job)))});
}

}  // namespace

Seconds least_step(const Job& job, const BlockLoads& loads) {
  return std::max(loads.all.forward + loads.all.backward, loads.all.host) *
             (real(job.training.grad_accum) / real(job.parallel.pp) * kRounding) +
         host_update_time(job, loads.parameters);
}

LowerBounds::LowerBounds(const Job& job, const BlockLoads& loads)
    : loads_(loads),
      embedding_(loads.embedding.load),
      head_(loads.head.load),
      embedding_state_(state_of(job, real(loads.embedding.parameters), 0)),
      head_state_(state_of(job, real(loads.head.parameters), 0)),
      microbatches_(real(job.training.grad_accum)),
      stages_(real(job.parallel.pp)),
      trains_(trains(job)),
      has_steady_state_(has_steady_state(job)),
      recomputed_(trains(job) && job.training.recompute != Recompute::None ? job.training.recompute_layers
                                                                           : 0),
      average_state_(least_state(job, loads.parameters)),
      update_(host_update_time(job, loads.parameters)) {
  const bool offloads = job.training.offload.contains(Offload::Activations);
  if (offloads) head_.saved = {};
  boost::container::small_vector<Sums, 4> by_kind;
  for (const BlockLoads::Layer& kind : loads.kinds) {
    Load kept = kind.kept.load;
    Load replayed = recomputed_ != 0 ? kind.recomputed.load : kept;
    // So that a recomputed layer is never the faster, or the larger.
    for (const auto part : {&Load::forward, &Load::lone_forward})
      kept.*part = replayed.*part = std::min(kept.*part, replayed.*part);
    for (const auto part : {&Load::backward, &Load::lone_backward, &Load::host})
      kept.*part = std::min(kept.*part, replayed.*part);
    replayed.saved = std::min(kept.saved, replayed.saved);
    if (offloads) kept.saved = replayed.saved = {};
    const double routed = routed_parameters(job, kind);
    const double dense = real(kind.kept.parameters) - routed;
    const LayerTraffic& traffic = traffic_.emplace_back(layer_traffic(job, loads, kind));
    by_kind.push_back({kept, replayed, state_of(job, dense, routed) + weight_copies(job, kind.kept),
                       gradients_of(job, dense, routed), gathered_of(job, dense, routed),
                       traffic.each_microbatch(), traffic.slowdown, traffic.sync, traffic.publish});
  }
  sums_.reserve(loads.layers.size() + 1);
  sums_.emplace_back();
  for (const std::size_t kind : loads.layers) {
    const Sums& before = sums_.back();
    const Sums& one = by_kind[kind];
    sums_.push_back({before.kept + one.kept, before.recomputed + one.recomputed, before.state + one.state,
                     before.gradients + one.gradients, before.gathered + one.gathered,
                     before.traffic + one.traffic, before.slowdown + one.slowdown, before.sync + one.sync,
                     before.publish + one.publish});
  }
}

LowerBound LowerBounds::of_any_cut() const {
  const Sums& layers = sums_.back();
  const Load all = embedding_ + (recomputed_ ? layers.kept : layers.recomputed) + head_;
  // Each border between stages exposes transfers, and those at the model's two ends may cost nothing.
  Seconds at_ends;
  Seconds at_border = traffic_.front().each_microbatch();
  for (const LayerTraffic& kind : traffic_) {
    at_ends = std::max(at_ends, kind.slowdown * 2.0);
    at_border = std::min(at_border, kind.each_microbatch() - kind.slowdown);
  }
  const Seconds waits =
      std::max(Seconds{}, layers.slowdown - at_ends) + at_border * std::max(0.0, stages_ - 2);
  const Seconds longest =
      std::max({(all.forward + all.backward + waits) * microbatches_, all.host * microbatches_,
                layers.traffic * microbatches_ + layers.sync + layers.publish});
  return {longest * (kRounding / stages_) + update_, memory_of_any_cut()};
}

/// Each stage holds one microbatch in all its chunks at some time, and each block reaches its own peak on
/// some stage.
Bytes LowerBounds::memory_of_any_cut() const {
  const Bytes saved = trains_ ? sums_.back().recomputed.saved : Bytes{};
  Bytes peak = loads_.head.peak;
  for (const BlockLoads::Layer& kind : loads_.kinds)
    peak = std::max(peak, std::min(kind.kept.peak, kind.recomputed.peak));
  const Bytes held = stages_ == 1 ? average_state_ + std::max(peak, saved + loads_.head.peak)
                                  : std::max(peak, average_state_ + scaled(saved, kRounding / stages_));
  return held + loads_.workspace;
}

LowerBounds::ChunkLoad LowerBounds::chunk_load(int first, int end, std::optional<int> recomputed,
                                               bool is_first, bool is_last) const {
  const Sums& from = sums_[first];
  const Sums& to = sums_[end];
  const Sums& kept_from = sums_[std::min(end, first + recomputed.value_or(end))];
  ChunkLoad chunk{.load = (kept_from.recomputed - from.recomputed) + (to.kept - kept_from.kept),
                  .state = to.state - from.state,
                  .gradients = to.gradients - from.gradients,
                  .gathered = to.gathered - from.gathered,
                  .traffic = to.traffic - from.traffic,
                  .sync = to.sync - from.sync,
                  .publish = to.publish - from.publish};
  if (is_first) {
    chunk.load = chunk.load + embedding_;
    chunk.state += embedding_state_;
  }
  if (is_last) {
    chunk.fullest = chunk.load.saved + loads_.head.peak;
    chunk.load = chunk.load + head_;
    chunk.state += head_state_;
  }
  if (end == first) return chunk;
  const BlockLoads::Layer& last = loads_.kinds[loads_.layers[end - 1]];
  chunk.fullest = std::max(chunk.fullest, std::min(last.kept.peak, last.recomputed.peak));
  // The transfers at the two ends run beside other kernels than a layer's, or beside none.
  const LayerTraffic& opening = traffic_[loads_.layers[first]];
  if (end - first > 2) chunk.waits = sums_[end - 1].slowdown - sums_[first + 1].slowdown;
  if (!is_first) chunk.waits += opening.forward_gather + opening.reduction;
  if (!is_last) chunk.waits += traffic_[loads_.layers[end - 1]].backward_gather;
  // The first forward cannot end before its weights have come, of which only the first layer's come early.
  chunk.late = std::max(Seconds{}, to.publish - sums_[first + 1].publish - chunk.load.forward -
                                       chunk.load.lone_forward - chunk.waits);
  return chunk;
}

LowerBound LowerBounds::of(const Outline& outline, std::span<const int> layers_per_stage,
                           std::optional<int> recomputed) const {
  if (layers_per_stage.empty()) return of_any_cut();
  struct Stage {
    Seconds busy;
    Seconds host;
    Seconds traffic;
    std::optional<Seconds> fill;  // while the first microbatch comes to it
    Seconds drain;                // while the last gradient leaves
    std::optional<Seconds> tail;  // of its last sync, after its last backward
    Bytes state;
    Bytes gradients;
    Bytes memory;   // beyond its state, with the most microbatches in flight
    Bytes fullest;  // the same within one microbatch
  };
  boost::container::small_vector<Stage, 16> stages(outline.stages);
  if (!recomputed) recomputed = recomputed_;
  const std::size_t chunks = layers_per_stage.size();
  const double runs = microbatches_ / outline.copies;
  Load before;
  int first = 0;
  for (std::size_t index = 0; index < chunks; first += layers_per_stage[index++]) {
    const ChunkLoad chunk =
        chunk_load(first, first + layers_per_stage[index], recomputed, index == 0, index + 1 == chunks);
    Load load = chunk.load;
    const Seconds tail = chunk.sync - load.backward - load.lone_backward - chunk.waits;
    if (outline.unpaired.empty()) {
      load.forward += load.lone_forward;
      load.backward += load.lone_backward;
    }
    // Weight gradients of their own can fill the drain.
    const Seconds drain = outline.traits.splits_backward ? Seconds{} : before.backward;
    for (std::size_t copy = index; copy < outline.stage_of.size(); copy += chunks) {
      Stage& stage = stages[outline.stage_of[copy]];
      const auto [forwards, backwards] = outline.unpaired.empty() ? std::pair(0, 0) : outline.unpaired[copy];
      stage.busy += (load.forward + load.backward + chunk.waits) * runs + chunk.late +
                    load.lone_forward * real(forwards) + load.lone_backward * real(backwards);
      stage.host += load.host * runs;
      stage.traffic += chunk.traffic * runs + chunk.sync + chunk.publish;
      stage.state += chunk.state;
      stage.gradients += chunk.gradients;
      stage.fullest = std::max(stage.fullest, chunk.fullest);
      stage.memory += load.saved * outline.held[copy] + chunk.gathered * std::min(1, outline.held[copy]);
      stage.tail = std::min(stage.tail.value_or(tail), tail);
      if (!stage.fill) std::tie(stage.fill, stage.drain) = std::pair(before.forward, drain);
    }
    before = before + load;
  }
  LowerBound bound{.memory = average_state_};
  for (const Stage& stage : stages) {
    const Seconds idle =
        stage.fill.value_or(Seconds{}) + std::max(stage.drain, stage.tail.value_or(Seconds{}));
    bound.time =
        std::max(bound.time, std::max({stage.busy + idle, stage.host, stage.traffic}) * kRounding + update_);
    const Bytes activations = std::max(stage.memory, stage.fullest);
    if (stage.state + activations <= bound.memory) continue;
    bound.memory = stage.state + activations;
    if (has_steady_state_) bound.passing = stage.gradients + activations;
  }
  bound.memory += loads_.workspace;
  return bound;
}

std::vector<RankMemory> early_memory(Job job, const Workload& workload) {
  // The zero-bubble orders are not the same with fewer microbatches.
  const ScheduleKind kind = job.parallel.schedule;
  if (kind == ScheduleKind::OneFOneB || kind == ScheduleKind::Interleaved)
    job.training.grad_accum = telling_microbatches(job);
  const Setup setup = setup_of(job);
  return replay_memory(setup, workload, plan_execution(setup, *workload.lowered, schedule_of(job)));
}

}  // namespace rankcast
