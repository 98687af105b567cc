#include "job/estimate.h"

#include <algorithm>
#include <cmath>

#include "cluster/timings/kernel_profile.h"
#include "job/compile.h"
#include "job/confidence.h"
#include "job/methods/passes.h"
#include "job/methods/step.h"
#include "job/saving.h"

namespace rankcast {
namespace {

void count_work(Estimate& estimate) {
  const Job& job = estimate.job;
  const Training& training = job.training;
  estimate.parameters = std::llround(estimate.parameter_count.stored);
  estimate.active_parameters = std::llround(estimate.parameter_count.active);
  estimate.tower_parameters = std::llround(estimate.parameter_count.towers);
  estimate.model_flops = estimate.flops.total();
  if (!job.model) return;
  estimate.tokens_per_s = real(training.global_batch) * item_tokens(job) / estimate.step_time.value;
  // A causal mask halves the scores, and such a framework counts them all.
  if (job.behaviour.logs_full_attention && training.causal)
    estimate.logged_mfu = (estimate.model_flops + estimate.flops.attention) / estimate.model_flops;
  if (training.lora || training.trained_layers || !training.frozen.empty())
    estimate.trained_parameters = std::llround(estimate.parameter_count.trained);
}

void compute_utilisation(Estimate& estimate) {
  const Cluster& cluster = *estimate.job.cluster;
  const DType dtype = compute_dtype(estimate.job);
  FlopsPerSecond peak;
  estimate.gpus = 0;
  for (const RankEstimate& rank : estimate.ranks) {
    const Gpu& gpu = cluster.gpus[rank.traits.gpu];
    peak += (gpu.peak(dtype) > FlopsPerSecond{} ? gpu.peak(dtype) : gpu.peak(DType::Fp16)) *
            static_cast<double>(rank.count);
    estimate.gpus += rank.count;
  }
  const std::int64_t apart = all_gpus(estimate.job) - cluster.ranks();
  peak = peak * (real(estimate.gpus + apart) / real(estimate.gpus));
  estimate.gpus += apart;
  estimate.mfu = estimate.step_time > Seconds{} ? estimate.model_flops / peak / estimate.step_time : 0;
  if (estimate.logged_mfu) *estimate.logged_mfu *= estimate.mfu;
}

/// Under the Trainer's FSDP a sharded start still has one rank of each node load the model, into host memory.
Bytes loaded_once(const Estimate& estimate) {
  const Training& t = estimate.job.training;
  if (!estimate.job.model || t.engine != Engine::Fsdp || t.startup != Startup::Sharded) return {};
  DType loaded = t.master_weights ? DType::Fp32 : compute_dtype(estimate.job);
  if (t.lora) loaded = t.lora->base_dtype;
  return bytes_of(t.startup_dtype.value_or(loaded), estimate.parameters);
}

/// The most that a node holds: at start-up, or in a save beside what training keeps there.
Bytes host_peak(const Estimate& estimate) {
  const Training& t = estimate.job.training;
  const Cluster& cluster = *estimate.job.cluster;
  const std::int64_t ranks = std::min(estimate.gpus, std::int64_t{cluster.gpus_per_node});
  Bytes held;
  for (const RankEstimate& rank : estimate.ranks) held = std::max(held, rank.memory.host * ranks);
  Bytes kept = held;
  if (t.startup == Startup::Host) {  // the whole models are gone by then
    const double shards = t.offload.empty() ? 0 : real(ranks) / real(cluster.ranks());
    const Bytes gradients = bytes_of(t.grad_dtype, estimate.parameters);
    kept = std::min(held, scaled(checkpoint_size(estimate) + gradients, shards));
  }
  return std::max({held, loaded_once(estimate), kept + saved_on_host(estimate)});
}

Bytes headroom_of(const RankMemory& memory) { return memory.capacity - memory.device; }

void judge_memory(Estimate& estimate) {
  estimate.peak_allocated = estimate.peak_reserved = estimate.peak_device = estimate.host_shortfall = {};
  for (const RankEstimate& rank : estimate.ranks) {
    estimate.peak_allocated = std::max(estimate.peak_allocated, rank.memory.allocated);
    estimate.peak_reserved = std::max(estimate.peak_reserved, rank.memory.reserved);
    estimate.peak_device = std::max(estimate.peak_device, rank.memory.device);
  }
  const auto limiting = std::ranges::min_element(estimate.ranks, {}, [&](const RankEstimate& rank) {
    return std::pair(headroom_of(rank.memory), -rank.memory.allocated);
  });
  estimate.limiting = limiting - estimate.ranks.begin();
  estimate.headroom = headroom_of(limiting->memory);
  estimate.memory_margin = memory_margin(estimate.job, limiting->memory);
  estimate.fits = estimate.headroom >= Bytes{};
  const bool is_tight = std::max(estimate.headroom, -estimate.headroom) < estimate.memory_margin;
  estimate.verdict = estimate.fits ? Verdict::Fits : Verdict::Oom;
  if (is_tight) estimate.verdict = Verdict::Tight;

  const Cluster& cluster = *estimate.job.cluster;
  estimate.host_memory = host_peak(estimate);
  if (!cluster.host_memory || estimate.host_memory <= *cluster.host_memory) return;
  estimate.fits = false;
  estimate.verdict = Verdict::Oom;
  estimate.host_shortfall = estimate.host_memory - *cluster.host_memory;
}

/// Derives all that follows from the simulation.
Estimate concluded(Estimate estimate) {
  count_work(estimate);
  compute_utilisation(estimate);
  raise_peaks_for_save(estimate);
  judge_memory(estimate);
  if (estimate.phases.empty() && trains(estimate.job))
    estimate.phases = {{StepPhase::Update, estimate.step_time, limiting_rank(estimate).memory.device}};
  estimate.step_time_range = step_time_range(estimate);
  return estimate;
}

Estimate estimate_phases(const Job& job, const EstimateOptions& options, LoweringCache* cache) {
  Estimate step = simulate_step(job, options, cache);
  step.warnings.insert(step.warnings.begin(), job.warnings.begin(), job.warnings.end());
  return concluded(std::move(step));
}

}  // namespace

const RankEstimate& limiting_rank(const Estimate& estimate) { return estimate.ranks.at(estimate.limiting); }

const RankEstimate& busiest_rank(const Estimate& estimate) {
  const RankEstimate* busiest = &estimate.ranks.at(0);
  const Seconds rounding = estimate.step_time * 1e-9;
  for (const RankEstimate& rank : estimate.ranks) {
    if (rank.time.bubble < busiest->time.bubble - rounding) busiest = &rank;
  }
  return *busiest;
}

void raise_peak(Estimate& estimate, std::size_t index, std::string_view when, RankMemory memory,
                std::vector<LiveTensors> tensors) {
  RankEstimate& rank = estimate.ranks[index];
  if (headroom_of(memory) >= headroom_of(rank.memory)) return;
  memory.host = rank.memory.host;
  memory.peak_phase = fmt::format("{}{}{}", when, memory.peak_phase.empty() ? "" : ", ", memory.peak_phase);
  rank.memory = std::move(memory);
  if (!estimate.recording || index >= estimate.recording->ranks.size()) return;
  Recording recording = *estimate.recording;
  recording.ranks[index].at_peak = std::move(tensors);
  estimate.recording = std::make_shared<const Recording>(std::move(recording));
}

std::vector<LiveTensors> lumped(const RankMemory& memory, std::string_view temporary) {
  using enum MemoryKind;
  std::vector<LiveTensors> tensors;
  for (const auto& [kind, name] : {std::pair<MemoryKind, std::string_view>{Parameters, "the models' weights"},
                                   {Gradients, "the gradients' buffers"},
                                   {Optimizer, "idle optimizer state"},
                                   {Temporary, temporary}}) {
    const Bytes size = memory.at_peak[kind];
    if (size > Bytes{})
      tensors.push_back({"runtime", std::string(name), kind, DType::Uint8, {size.value}, 1, size});
  }
  return tensors;
}

std::optional<double> tokens_per_s_per_gpu(const Estimate& estimate) {
  if (!estimate.tokens_per_s) return std::nullopt;
  return *estimate.tokens_per_s / real(estimate.gpus);
}

double model_tflops_per_gpu(const Estimate& estimate) {
  if (estimate.step_time <= Seconds{}) return 0;
  return estimate.model_flops.value / estimate.step_time.value / real(estimate.gpus) / 1e12;
}

Estimate estimate(Job job, const Workload& workload, Schedule schedule, const EstimateOptions& options) {
  if (!is_one_pass(job)) return estimate_phases(job, options, nullptr);
  Estimate estimate{simulate(setup_of(job), workload, std::move(schedule), options), std::move(job)};
  Parallel& parallel = estimate.job.parallel;
  parallel.layers_per_stage = estimate.layers_per_stage;
  if (estimate.job.model && parallel.layers_per_stage.empty())
    parallel.layers_per_stage = {estimate.job.model->layers};
  estimate.warnings = estimate.job.warnings;
  std::ranges::copy(workload.lowered->program.warnings, std::back_inserter(estimate.warnings));
  if (estimate.job.kernel_times && estimate.measured_share == 0.0) {
    estimate.warnings.push_back(
        fmt::format("no row of {} is near a kernel of this job, so all times are modelled; profile this "
                    "job's own kernels",
                    estimate.job.kernel_times->file()));
  }
  return concluded(std::move(estimate));
}

Estimate estimate(Job job, const EstimateOptions& options, LoweringCache* cache) {
  if (!is_one_pass(job)) return estimate_phases(job, options, cache);
  Schedule schedule = schedule_of(job, options.fold && !options.record ? Listing::Periodic : Listing::Whole);
  // A recording has a row for each class of equal ranks, which only folding finds.
  const Workload workload = prepare(job, traits_of(schedule), options.fold || options.record, cache);
  return estimate(std::move(job), workload, std::move(schedule), options);
}

}  // namespace rankcast
