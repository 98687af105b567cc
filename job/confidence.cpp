// A job's exposure to each error term. Those called "new" fall as more sources have runs that share a trait
// of the job: the runs of one source share its quirks, so it takes several to average them out.
#include "job/confidence.h"

#include <algorithm>
#include <cmath>

#include "job/calibration/file.h"
#include "job/methods/batches.h"
#include "model/program.h"

namespace rankcast {
namespace {

constexpr int kFirstYoungGeneration = 100;
constexpr double kRunsOfAFullSource = 5;
constexpr Bytes kOutsideAllocator = kGiB;

/// The runs that tell about one figure: `RunGroup::timed` or `RunGroup::sized`.
class Witnesses {
 public:
  Witnesses(const Job& job, std::int64_t RunGroup::* count)
      : published_(calibration_in_force(job).published_groups()),
        own_(calibration_in_force(job).own_groups()),
        count_(count) {}

  /// 1 where no run has the trait, 0.58 with one source and 0.33 with four; 0 with a run of the user's own.
  template <class HasTrait>
  [[nodiscard]] double novelty(HasTrait has_trait) const {
    const auto tells = [&](const RunGroup& group) { return group.*count_ > 0 && has_trait(group); };
    if (std::ranges::any_of(own_, tells)) return 0;
    double sources = 0;
    double latest = 0;  // the part of `sources` that `source` has given
    std::string_view source;
    for (const RunGroup& group : published_) {
      if (!tells(group)) continue;
      if (const std::string_view own = source_of(group.suite); std::exchange(source, own) != own) latest = 0;
      const double credit = group.weight * std::min(1.0, real(group.*count_) / kRunsOfAFullSource);
      const double added = std::min(credit, 1 - latest);
      latest += added;
      sources += added;
    }
    return 1 / std::sqrt(1 + (2 * sources));
  }

  /// The GPUs of the largest run that has the trait.
  template <class HasTrait>
  [[nodiscard]] std::int64_t largest(HasTrait has_trait) const {
    std::int64_t gpus = 0;
    for (const auto groups : {published_, own_}) {
      for (const RunGroup& group : groups) {
        if (group.gpus > gpus && group.*count_ > 0 && has_trait(group)) gpus = group.gpus;
      }
    }
    return gpus;
  }

 private:
  std::span<const RunGroup> published_;
  std::span<const RunGroup> own_;
  std::int64_t RunGroup::* count_;
};

/// The terms that time and memory share.
ByTerm exposure_of_kind(const Job& job, const JobKind& kind, const Witnesses& runs) {
  ByTerm exposure;
  exposure[Term::EveryJob] = 1;
  if (!job.model) return exposure;
  exposure[Term::NewFramework] =
      runs.novelty([&](const RunGroup& group) { return group.kind.framework == kind.framework; });
  exposure[Term::NewSetup] = runs.novelty([&](const RunGroup& group) { return group.kind == kind; });
  if (kind.method != Method::Lm) {
    exposure[Term::PostTraining] = 1;
    exposure[Term::NewMethod] =
        runs.novelty([&](const RunGroup& group) { return group.kind.method == kind.method; });
  }
  for (const auto& [feature, term] : {std::pair(Feature::Experts, Term::Experts),
                                      {Feature::Mixers, Term::Mixers},
                                      {Feature::Towers, Term::Towers},
                                      {Feature::Lora, Term::Lora},
                                      {Feature::Offload, Term::Offload}})
    exposure[term] = kind.has(feature) ? 1 : 0;
  const bool loads_vary =
      job.parallel.ep > 1 && !job.training.moe_imbalance && !job.training.moe_capacity_factor;
  exposure[Term::LearnedRouting] = loads_vary ? 1 : 0;
  return exposure;
}

/// A user's calibration may state a speed without listing the runs that it came from.
bool user_states(const Job& job, Component component, std::string_view owner, std::string_view name) {
  const Calibration& calibration = calibration_in_force(job);
  return calibration.defaults &&
         std::ranges::any_of(calibration.values(component, owner),
                             [&](const FittedValue& fitted) { return fitted.parameter->name == name; });
}

void expose_to_gpu(const Job& job, const JobKind& kind, const Witnesses& runs, ByTerm& exposure) {
  const Gpu& gpu = job.cluster->gpu();
  const auto on_family = [&](const RunGroup& group) { return group.kind.family == kind.family; };
  const bool is_stated = user_states(job, Component::Gpu, gpu.name, "sustained.matmul") ||
                         user_states(job, Component::Gpu, gpu.family, "sustained.matmul");
  exposure[Term::NewGpu] = is_stated ? 0 : runs.novelty(on_family);
  exposure[Term::YoungGpu] = gpu.generation >= kFirstYoungGeneration ? 1 : 0;
  exposure[Term::BorrowedKernels] = gpu.kernels_from.empty() ? 0 : 1;
  if (kind.precision != DType::Bf16) {
    exposure[Term::LowPrecision] = compute_dtype(job) != job.training.precision ? 1 : 0;
    exposure[Term::NewPrecision] = runs.novelty(
        [&](const RunGroup& group) { return group.kind.precision == kind.precision && on_family(group); });
  }
  const std::int64_t measured = std::min(runs.largest(on_family), runs.largest([&](const RunGroup& group) {
    return !job.model || group.kind.framework == kind.framework;
  }));
  const std::int64_t reached = std::max<std::int64_t>(measured, job.cluster->gpus_per_node);
  exposure[Term::Scale] = std::max(0.0, std::log2(real(job.cluster->ranks()) / real(reached)));
}

void expose_to_waiting(const Estimate& estimate, const Witnesses& runs, ByTerm& exposure) {
  const RankTime& time = busiest_rank(estimate).time;
  const double communication = (time.reduce + time.reshard) / estimate.step_time;
  exposure[Term::Host] = time.host_bound / estimate.step_time;
  exposure[Term::Communication] = communication;
  const std::string_view network = network_crossed(estimate.job);
  if (network.empty() || user_states(estimate.job, Component::Network, network, "sustained_bandwidth"))
    return;
  exposure[Term::NewNetwork] =
      communication * runs.novelty([&](const RunGroup& group) { return group.network == network; });
}

OwnReach reach_of(const Job& job, const JobKind& kind, std::int64_t RunGroup::* count) {
  const std::string_view network = network_crossed(job);
  OwnReach furthest = OwnReach::Nothing;
  for (const RunGroup& group : calibration_in_force(job).own_groups()) {
    if (group.*count == 0 || group.kind != kind) continue;
    OwnReach reach = OwnReach::Node;
    if (network.empty() ? group.gpus >= std::min<std::int64_t>(2, job.cluster->ranks())
                        : group.network == network)
      reach = 2 * group.gpus >= job.cluster->ranks() ? OwnReach::Scale : OwnReach::Network;
    furthest = std::max(furthest, reach);
  }
  return furthest;
}

/// The terms for what is new vanish, and the others that the runs reach become the exposure to `OwnRun`.
void shrink_to(OwnReach reach, const ByTerm& sizes, ByTerm& exposure) {
  if (reach == OwnReach::Nothing) return;
  for (const Term term :
       {Term::NewFramework, Term::NewGpu, Term::NewPrecision, Term::NewMethod, Term::NewSetup})
    exposure[term] = 0;
  if (reach >= OwnReach::Network) exposure[Term::NewNetwork] = 0;
  ByTerm reached;
  for (const ErrorTerm& row : error_terms()) {
    if (row.needs != OwnReach::Nothing && row.needs <= reach)
      std::swap(reached[row.term], exposure[row.term]);
  }
  exposure[Term::OwnRun] = combined_error(sizes, reached);
}

/// What a user's fit has left in doubt.
Gaps doubts_of(const Job& job) {
  const std::optional<FitRecord>& record = calibration_in_force(job).runs;
  return record ? added_errors(*record, job) : Gaps{};
}

/// A profile may state the least error of its jobs.
std::array<Seconds, 2> range_with(const Estimate& estimate, OwnReach reach, double doubt) {
  const Job& job = estimate.job;
  const Seconds time = estimate.step_time;
  if (job.behaviour.is_nominal() || time == Seconds{}) return {time, time};
  const auto [low, high] =
      likely_range(time, calibration_in_force(job).error_sizes().time, time_exposure(estimate, reach));
  const auto widened = [&](double factor) {
    return 1 + std::hypot(std::max(factor - 1, job.behaviour.time_error), doubt);
  };
  return {time / widened(time / low), time * widened(high / time)};
}

/// A job that states no mean length is priced with full rows, but real ones are mostly padded, and `sdpa`
/// then keeps more.
double for_unknown_padding(const Job& job) {
  const Training& t = job.training;
  const bool takes_mask =
      t.attention == AttentionKernel::Sdpa && job.behaviour.transformers_modules && job.parallel.cp == 1;
  const std::int64_t rows = t.micro_batch * sequences_in_item(t);
  if (!takes_mask || t.mean_seq_len || rows == 1 || !pads_rows(t) || mean_length(job) < real(t.seq_len))
    return 0;
  const bool keeps_all = trains(job) && (t.recompute != Recompute::Full || t.recompute_layers);
  double elements = 0;
  for (int layer = 0; layer < job.model->layers; ++layer) {
    const double more = real(elements_for_padding(*job.model, layer_kind(*job.model, layer),
                                                  {t.seq_len, t.document_len, t.causal}, job.parallel.tp));
    elements = keeps_all ? elements + more : std::max(elements, more);
  }
  return elements * real(rows) * bytes_of(compute_dtype(job)).real();
}

/// A trainer may work on the logits outside the compiled model, as TRL's does for its entropy, and the
/// compiler may be given single layers. The loss is then plain PyTorch's.
double for_uncompiled_loss(const Job& job) {
  const Training& t = job.training;
  if (job.behaviour.loss != LossKernel::Compiled || t.fused_loss != FusedLoss::Off) return 0;
  const double logits = real(t.micro_batch * t.seq_len) * real(job.model->vocab) / real(job.parallel.cp);
  return logits * (bytes_a_logit(LossKernel::LogSoftmax) - bytes_a_logit(LossKernel::Compiled));
}

/// The memory that hangs on what a job does not say.
Bytes for_unknowns(const Job& job) {
  if (!job.model) return {};
  return {std::llround(
      std::min(for_unknown_padding(job) + for_uncompiled_loss(job), job.cluster->gpu().memory.real()))};
}

}  // namespace

const Calibration& calibration_in_force(const Job& job) {
  return job.fitted_values ? *job.fitted_values : *shipped_calibration();
}

OwnReach own_reach(const Job& job) {
  return calibration_in_force(job).own_groups().empty() ? OwnReach::Nothing
                                                        : reach_of(job, job_kind(job), &RunGroup::timed);
}

ByTerm time_exposure(const Estimate& estimate, OwnReach reach) {
  const Job& job = estimate.job;
  if (job.behaviour.is_nominal() || estimate.step_time == Seconds{}) return {};
  const JobKind kind = job_kind(job);
  const Witnesses runs(job, &RunGroup::timed);
  ByTerm exposure = exposure_of_kind(job, kind, runs);
  expose_to_gpu(job, kind, runs, exposure);
  expose_to_waiting(estimate, runs, exposure);
  exposure[Term::VariedLengths] =
      job.training.mean_seq_len.value_or(job.training.seq_len) < job.training.seq_len ? 1 : 0;
  for (const PhaseEstimate& part : estimate.phases) {
    if (part.phase <= StepPhase::Generate) exposure[Term::Generation] += part.time / estimate.step_time;
  }
  exposure[Term::Program] = job.program ? 1 - estimate.measured_share.value_or(0) : 0;
  exposure[Term::FullGpu] = estimate.headroom <= Bytes{} ? 1 : 0;
  shrink_to(reach, calibration_in_force(job).error_sizes().time, exposure);
  return exposure;
}

ByTerm memory_exposure(const Job& job, const RankMemory& memory) {
  if (job.behaviour.is_nominal()) return {};
  const JobKind kind = job_kind(job);
  ByTerm exposure = exposure_of_kind(job, kind, Witnesses(job, &RunGroup::sized));
  // Weights and optimizer states are allocated once, and leave no holes.
  const BytesByKind& held = memory.at_peak;
  const Bytes passing = held.total() - held[MemoryKind::Parameters] - held[MemoryKind::Optimizer] +
                        memory.reserved - memory.allocated;
  exposure[Term::Allocator] = passing > Bytes{} ? passing / memory.reserved : 0;
  // A small run says little about the peak of a large one, and a wrong "fits" is dear.
  if (reach_of(job, kind, &RunGroup::sized) == OwnReach::Scale)
    shrink_to(OwnReach::Scale, calibration_in_force(job).error_sizes().memory, exposure);
  return exposure;
}

std::array<Seconds, 2> likely_range(Seconds time, const ByTerm& sizes, ByTerm exposure) {
  const double slower = combined_error(sizes, exposure);
  exposure[Term::FullGpu] = 0;
  return {time / (1 + combined_error(sizes, exposure)), time * (1 + slower)};
}

Bytes margin_for(double error, const RankMemory& memory) {
  return {std::llround(
      std::hypot(error * std::min(memory.reserved, memory.capacity).real(), kOutsideAllocator.real()))};
}

std::array<Seconds, 2> step_time_range(const Estimate& estimate, OwnReach reach) {
  const std::optional<FitRecord>& record = calibration_in_force(estimate.job).runs;
  return range_with(estimate, reach, record ? record->missed.time : 0);  // a run of this job is not unlike it
}

std::array<Seconds, 2> step_time_range(const Estimate& estimate) {
  return range_with(estimate, own_reach(estimate.job), doubts_of(estimate.job).time);
}

Bytes memory_margin(const Job& job, const RankMemory& memory) {
  if (job.behaviour.is_nominal()) return {};
  const double error =
      combined_error(calibration_in_force(job).error_sizes().memory, memory_exposure(job, memory));
  return margin_for(std::hypot(std::max(error, job.behaviour.memory_error), doubts_of(job).memory), memory) +
         for_unknowns(job);
}

}  // namespace rankcast
