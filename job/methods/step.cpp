// Every pass is simulated twice. Its typical microbatch gives its time, and what its model leaves on the GPU.
// Its longest microbatch then gives its peak, on top of what all the other models leave there.
#include "job/methods/step.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "job/methods/generation.h"
#include "job/methods/passes.h"

namespace rankcast {
namespace {

/// What one model keeps between its passes, on its fullest GPU.
struct ModelState {
  Bytes weights;  // with the gradients' buffers, which are parked with them
  Bytes optimizer;
  Bytes on_host;  // that never comes to the GPU whole
  EnumSet<Offload> parks;

  [[nodiscard]] Bytes parked(Offload part) const {
    if (!parks.contains(part)) return {};
    return part == Offload::Parameters ? weights : optimizer;
  }
};

ModelState state_after(const Estimate& pass) {
  ModelState state{.parks = pass.job.training.offload_idle};
  for (const RankEstimate& rank : pass.ranks) {
    const BytesByKind& kept = rank.memory.resident;
    state.weights = std::max(state.weights, kept[MemoryKind::Parameters] + kept[MemoryKind::Gradients]);
    state.optimizer = std::max(state.optimizer, kept[MemoryKind::Optimizer]);
    state.on_host = std::max(state.on_host, rank.memory.host);
  }
  return state;
}

/// The fullest rank of `pass` that may share its GPU with `rank`.
const RankEstimate& counterpart(const RankEstimate& rank, const Job& of_rank, const Estimate& pass) {
  const auto is_same = [&](const RankEstimate& other) {
    return other.rank == rank.rank && other.count == rank.count;
  };
  const auto found = std::ranges::find_if(pass.ranks, is_same);
  return found != pass.ranks.end() && of_rank.parallel.pp == pass.job.parallel.pp ? *found
                                                                                  : limiting_rank(pass);
}

class StepSimulator {
 public:
  StepSimulator(const Job& job, LoweringCache* cache) : job_(job), cache_(cache), passes_(passes_of(job)) {
    if (job.rollout) generation_ = generation_of(job, cache);
  }

  Estimate run(const EstimateOptions& options) && {
    for (ModelPass& pass : passes_) {
      const bool is_last = &pass == &passes_.back();
      const EstimateOptions asked{options.fold, is_last && options.per_rank, is_last && options.ops};
      const Estimate& typical =
          typical_.emplace_back(estimate(pass.with(pass.shapes.typical), asked, cache_));
      pass.job.parallel = typical.job.parallel;  // with its layers balanced
      if (trains(pass.job) || !states_.contains(pass.owner)) states_[pass.owner] = state_after(typical);
    }
    std::vector<Estimate> peaks;
    for (ModelPass& pass : passes_) {
      const bool is_last = &pass == &passes_.back();
      pass.job.pass.resting = resting_beside(&pass);
      if (is_last) make_room_for_inner_passes(pass.job.pass, peaks);
      peaks.push_back(estimate(pass.with(pass.shapes.longest),
                               is_last ? options : EstimateOptions{.record = options.record}, cache_));
    }

    Estimate step = peaks.back();
    step.flops = {};
    step.phases.clear();
    if (generation_) add_generation(step);
    for (std::size_t i = 0; i < passes_.size(); ++i)
      add_pass(step, i, peaks[passes_[i].is_inner ? peaks.size() - 1 : i]);
    take_times(step);
    add_host_memory(step);
    add_start_ups(step);
    step.job = job_;
    step.job.parallel = passes_.back().job.parallel;
    return step;
  }

 private:
  /// What the GPU holds for others while `pass` runs, or while the engine does.
  [[nodiscard]] Resting resting_beside(const ModelPass* pass) const {
    const auto is_apart = [&](std::optional<ModelRole> owner) {
      return owner && companion_of(job_, *owner)->cluster;
    };
    Resting resting;
    if (pass != nullptr && is_apart(pass->owner)) return resting;
    for (const auto& [owner, state] : states_) {
      if (is_apart(owner)) continue;
      const bool runs = pass != nullptr && pass->owner == owner;
      if (!runs) resting.weights += state.weights - state.parked(Offload::Parameters);
      if (!runs || !trains(pass->job))
        resting.optimizer += state.optimizer - state.parked(Offload::Optimizer);
    }
    if (pass != nullptr && shares_gpus())
      resting.engine = job_.behaviour.context + (job_.rollout->sleep ? Bytes{} : generation_->claimed);
    return resting;
  }

  [[nodiscard]] bool shares_gpus() const {
    return generation_ && job_.rollout->gpus == 0 && job_.rollout->engine != RolloutEngine::Transformers;
  }

  /// An inner pass adds its passing tensors to the update's memory, and its weights if they were parked. A
  /// critic that is trained jointly keeps its own throughout.
  void make_room_for_inner_passes(PassContext& update, const std::vector<Estimate>& peaks) const {
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      const ModelPass& pass = passes_[i];
      const RankMemory& memory = limiting_rank(peaks[i]).memory;
      const Bytes passing = memory.allocated - memory.resident.total();
      const Bytes fetched = pass.owner ? states_.at(pass.owner).parked(Offload::Parameters) : Bytes{};
      if (pass.is_inner) update.inner_pass = std::max(update.inner_pass, passing + fetched);
      if (pass.phase == StepPhase::UpdateCritic && job_.behaviour.joint_critic)
        update.resting.optimizer += passing + fetched;
    }
    // LLaMA-Factory's reference keeps the logits of its first forward through the second
    // (train/kto/trainer.py).
    const Training& t = job_.training;
    if (t.method == Method::Kto && job_.behaviour.log_probs == LogProbs::LogSoftmax &&
        update.inner_pass > Bytes{})
      update.inner_pass +=
          bytes_of(DType::Fp32, t.micro_batch * t.seq_len / job_.parallel.cp * job_.model->vocab);
  }

  /// To bring state from the host and to send it back.
  [[nodiscard]] Seconds round_trip(Bytes bytes) const {
    return bytes / job_.cluster->gpu().host_link * (2 / job_.behaviour.parking_speed);
  }

  [[nodiscard]] Seconds handing_out() const {
    return generation_ ? microseconds(job_.behaviour.sample_host_us * real(job_.training.global_batch))
                       : Seconds{};
  }

  static void add_phase(Estimate& step, StepPhase phase, Seconds time, const RankMemory& memory) {
    if (step.phases.empty() || step.phases.back().phase != phase) step.phases.push_back({phase});
    step.phases.back().time += time;
    step.phases.back().peak_device = std::max(step.phases.back().peak_device, memory.device);
  }

  static void raise_peaks(Estimate& step, std::string_view when, const Estimate& pass) {
    for (std::size_t i = 0; i < step.ranks.size(); ++i) {
      const RankEstimate& other = counterpart(step.ranks[i], step.job, pass);
      const auto entry = static_cast<std::size_t>(&other - pass.ranks.data());
      raise_peak(step, i, when, other.memory,
                 pass.recording ? pass.recording->ranks.at(entry).at_peak : std::vector<LiveTensors>());
    }
  }

  static void raise_peaks(Estimate& step, StepPhase phase, const RankMemory& memory) {
    const std::vector<LiveTensors> tensors = lumped(memory, "the inference engine");
    for (std::size_t i = 0; i < step.ranks.size(); ++i)
      raise_peak(step, i, fmt::format("phase {}", name_of(phase)), memory, tensors);
  }

  /// Where every rank first loads a whole model, it loads the further ones in the same way.
  void add_start_ups(Estimate& step) const {
    if (job_.training.startup == Startup::Sharded) return;
    for (const ModelPass& pass : passes_) {
      if (!pass.owner || pass.phase == StepPhase::Values) continue;
      Job loading = pass.with(
          {.length = pass.shapes.typical.length, .document_len = 1, .count = pass.shapes.typical.count});
      loading.training.startup = job_.training.startup;
      loading.training.startup_dtype = job_.training.startup_dtype;
      loading.pass.resting = {};
      const Estimate loaded = estimate(
          loading, {.record = step.recording ? std::optional(Detail::Actions) : std::nullopt}, cache_);
      raise_peaks(step, fmt::format("loading the {}", name_of(*pass.owner)), loaded);
      for (RankEstimate& rank : step.ranks)
        rank.memory.host = std::max(rank.memory.host, limiting_rank(loaded).memory.host);
    }
  }

  void add_pass(Estimate& step, std::size_t index, const Estimate& peak) const {
    const ModelPass& pass = passes_[index];
    const ModelState& state = states_.at(pass.owner);
    const Bytes fetched =
        state.parked(Offload::Parameters) + (trains(pass.job) ? state.parked(Offload::Optimizer) : Bytes{});
    const double trips = pass.is_inner ? real(pass.shapes.typical.count) * pass.repeats : 1;
    add_phase(step, pass.phase,
              typical_[index].step_time * pass.repeats + round_trip(fetched) * trips + handing_out(),
              limiting_rank(peak).memory);
    const double useful = pass.shapes.typical.filled * pass.repeats;
    step.flops.matmuls += typical_[index].flops.matmuls * useful;
    step.flops.attention += typical_[index].flops.attention * useful;
    raise_peaks(step, fmt::format("phase {}", name_of(pass.phase)), peak);
  }

  /// A GPU on which the engine holds `engine` beside what rests there.
  [[nodiscard]] RankMemory with_engine(const RankMemory& update, const Resting& resting, Bytes engine) const {
    RankMemory memory{.capacity = update.capacity};
    memory.at_peak[MemoryKind::Parameters] = resting.weights;
    memory.at_peak[MemoryKind::Optimizer] = resting.optimizer;
    memory.at_peak[MemoryKind::Temporary] = engine;
    memory.allocated = memory.reserved = memory.at_peak.total();
    // Contexts and communicators stay, and an engine that stays awake is already counted.
    const bool is_awake = shares_gpus() && !job_.rollout->sleep;
    memory.device =
        memory.reserved + update.device - update.reserved - (is_awake ? generation_->claimed : Bytes{});
    return memory;
  }

  /// The largest tensor, which is the embedding, or else the whole model, as the trainer stores it.
  [[nodiscard]] Bytes gathered_for_sync() const {
    const Estimate& update = typical_.back();
    const Transformer& model = *job_.model;
    if (job_.parallel.zero == 3 && !job_.rollout->layered_sync)
      return limiting_rank(update).memory.resident[MemoryKind::Parameters] * job_.parallel.shard_group;
    const bool is_split = job_.parallel.zero == 3 || job_.parallel.tp * job_.parallel.pp > 1;
    return is_split
               ? bytes_of(job_.behaviour.fp32_weights ? DType::Fp32 : DType::Bf16, model.vocab * model.hidden)
               : Bytes{};
  }

  void add_generation(Estimate& step) const {
    const Generation& generation = *generation_;
    const RankMemory update = limiting_rank(step).memory;
    const bool is_apart = job_.rollout->gpus > 0;
    const Bytes fetched = states_.at(std::nullopt).parked(Offload::Parameters);
    Resting resting = resting_beside(nullptr);
    if (job_.rollout->engine == RolloutEngine::Transformers) resting.weights += fetched;

    RankMemory generating = with_engine(update, is_apart ? Resting{} : resting, generation.claimed);
    if (generation.needed > generation.claimed) {
      generating = {.allocated = generation.needed,
                    .reserved = generation.needed,
                    .device = generation.needed,
                    .capacity = generation.claimed,
                    .peak_phase = "within the engine's memory_share"};
      generating.at_peak[MemoryKind::Parameters] = generation.weights;
      generating.at_peak[MemoryKind::Temporary] = generation.needed - generation.weights;
    }
    // A sleeping engine wakes its weights first, and its cache only when they are loaded.
    resting = resting_beside(nullptr);
    resting.weights += fetched + gathered_for_sync();
    const Bytes awake = shares_gpus() && !job_.rollout->sleep ? generation.claimed : generation.weights;
    const RankMemory syncing = with_engine(update, resting, is_apart ? Bytes{} : awake);

    if (generation.sync_time > Seconds{})
      add_phase(step, StepPhase::SyncWeights, generation.sync_time + round_trip(fetched), syncing);
    add_phase(step, StepPhase::Generate, generation.time + handing_out(), generating);
    step.flops.matmuls += generation.flops;
    if (generation.sync_time > Seconds{}) raise_peaks(step, StepPhase::SyncWeights, syncing);
    raise_peaks(step, StepPhase::Generate, generating);
  }

  void take_times(Estimate& step) const {
    const Estimate& update = typical_.back();
    const double repeats = passes_.back().repeats;
    step.step_time = {};
    for (const PhaseEstimate& phase : step.phases) step.step_time += phase.time;
    step.beside_update = step.step_time - update.step_time * repeats;
    for (RankEstimate& rank : step.ranks) {
      RankTime& time = rank.time = counterpart(rank, step.job, update).time;
      for (Seconds* part : {&time.compute, &time.reduce, &time.reshard, &time.bubble, &time.host_bound,
                            &time.optimizer, &time.recompute})
        *part = *part * repeats;
      for (Seconds& part : time.by_axis) part = part * repeats;
      time.compute += step.beside_update;
    }
    step.axes = update.axes;
    step.ops = update.ops;
    step.collectives = update.collectives;
    for (CollectiveUse& use : step.collectives) {
      use.count = std::llround(real(use.count) * repeats);
      use.time = use.time * repeats;
    }
  }

  void add_host_memory(Estimate& step) const {
    Bytes others;
    for (const auto& [owner, state] : states_)
      others += state.parked(Offload::Parameters) + state.parked(Offload::Optimizer) +
                (owner ? state.on_host : Bytes{});
    for (RankEstimate& rank : step.ranks) rank.memory.host += others;
  }

  const Job& job_;
  LoweringCache* cache_;
  std::vector<ModelPass> passes_;
  std::vector<Estimate> typical_;  // by pass
  std::map<std::optional<ModelRole>, ModelState> states_;
  std::optional<Generation> generation_;
};

}  // namespace

Estimate simulate_step(const Job& job, const EstimateOptions& options, LoweringCache* cache) {
  if (job.parallel.pp == 1 || !job.parallel.layers_per_stage.empty())
    return StepSimulator(job, cache).run(options);
  // The update decides how the layers are balanced, for every pass over the same stages.
  const ModelPass update = passes_of(job).back();
  Job balanced = job;
  balanced.parallel = estimate(update.with(update.shapes.typical), {}, cache).job.parallel;
  return StepSimulator(balanced, cache).run(options);
}

}  // namespace rankcast
