#include "plan/questions/size.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "job/loader.h"
#include "job/run.h"
#include "model/program.h"
#include "plan/search/freedom.h"
#include "plan/search/space.h"
#include "plan/sizing.h"

namespace rankcast {
namespace {

JobDocument with_count(const JobDocument& job, const char* key, std::int64_t count) {
  return changed(job, std::array{Override{key, Node::integer(count)}});
}

JobDocument pinned_batch(JobDocument job) {
  if (const std::optional<std::int64_t> batch = implied_batch(read_job(job.document, job.folder)))
    job.document.set_path("training.global_batch", Node::integer(*batch));
  return job;
}

/// The largest batches of published runs hold under a hundred million tokens.
std::string token_batch_hint(const Training& training) {
  constexpr double kMostTokens = 0x1p28;
  const double tokens = real(training.global_batch) * real(training.seq_len);
  if (tokens < kMostTokens || training.global_batch < 4 * training.seq_len) return {};
  return fmt::format(
      "global_batch = {0} counts sequences, which makes {1} tokens a step; if it counts tokens, state "
      "global_batch_tokens = {0} in its place",
      training.global_batch, format_amount(tokens));
}

void state_sequence_split(JobSpec& spec, const Job& layout) {
  spec.state<&Parallel::tp>(layout.parallel.tp);
  spec.state<&Parallel::cp>(layout.parallel.cp);
}

void state_mesh(JobSpec& spec, const Job& layout) {
  state_sequence_split(spec, layout);
  spec.state<&Parallel::pp>(layout.parallel.pp);
  if (!layout.model->moe) return;
  spec.state<&Parallel::ep>(layout.parallel.ep);
  spec.state<&Parallel::etp>(layout.parallel.etp);
}

/// A search of all meshes is slow, so each mesh that one finds is then taken to its own limit. Beyond that,
/// the meshes with the same tp and cp go first.
JobDocument with_longest_sequence(Inquiry& inquiry, const JobDocument& job) {
  const JobSpec spec = read_job(job.document, job.folder);
  if (const auto& tokens = spec.job.training.global_batch_tokens) {
    fail(spec.origin->document,
         "--max seq_len cannot keep global_batch_tokens = {}; state global_batch in its place", *tokens);
  }
  const auto at = [&](std::int64_t length) { return with_count(job, "training.seq_len", length); };
  std::optional<Job> last;
  const auto fit_at = [&](std::int64_t length, void (*pin)(JobSpec&, const Job&)) {
    std::optional<Estimate> fit = inquiry.any_fit(at(length), Inquiry::Look::Thorough, [&](JobSpec& open) {
      if (pin != nullptr) pin(open, *last);
    });
    if (fit) last = std::move(fit->job);
    return fit.has_value();
  };
  const auto find = [&](std::int64_t length) -> std::optional<SizeTest> {
    if (!(last && fit_at(length, state_sequence_split)) && !fit_at(length, nullptr)) return std::nullopt;
    return [&](std::int64_t longer) { return fit_at(longer, state_mesh); };
  };
  const std::int64_t gpus = spec.job.cluster->ranks();
  const std::int64_t least_to_split = std::max(kShortestShard * gpus, spec.job.training.document_len);
  return at(longest_sequence(gpus, least_to_split, find).value_or(kShortestSequence));
}

/// Each size is tried as `plan` takes it when it is stated: without a batch, with the one that it implies.
JobDocument with_largest_micro_batch(Inquiry& inquiry, const JobDocument& job) {
  const Training training = read_job(job.document, job.folder).job.training;
  std::optional<std::int64_t> batch;
  if (training.global_batch > 0) batch = training.global_batch;
  if (training.global_batch_tokens && training.seq_len > 0)
    batch = *training.global_batch_tokens / training.seq_len;
  const auto at = [&](std::int64_t size) {
    return pinned_batch(with_count(job, "training.micro_batch", size));
  };
  const auto fits = [&](std::int64_t size) {
    return inquiry.any_fit(at(size), Inquiry::Look::Thorough).has_value();
  };
  return at(largest_micro_batch(batch, fits).value_or(1));
}

[[noreturn]] void refuse_without_length() {
  fail({}, "--deadline needs the length of the run; state tokens, steps or samples");
}

double step_tokens(const Training& training) {
  return static_cast<double>(training.global_batch_tokens.value_or(training.global_batch * training.seq_len));
}

/// A ramp-up only adds steps, unless their number is stated: then it shortens some.
double least_steps(const JobSpec& spec) {
  const Training& training = spec.job.training;
  if (!training.tokens && !training.samples && !training.steps) refuse_without_length();
  if (training.seq_len == 0 || !spec.job.model) refuse_without_layouts(spec);
  if (training.steps) return read_run(spec.job.run.get()).rampup ? 1 : static_cast<double>(*training.steps);
  const double samples = training.samples ? static_cast<double>(*training.samples) * training.epochs
                                          : static_cast<double>(training.tokens.value_or(0)) /
                                                static_cast<double>(training.seq_len);
  return std::max(1.0, samples * static_cast<double>(training.seq_len) / step_tokens(training));
}

/// With the matmuls of the forward and the backward at the GPU's highest peak.
std::int64_t least_gpus(const JobSpec& spec, Seconds step_time) {
  const Training& training = spec.job.training;
  const Gpu& gpu = spec.job.cluster->gpu();
  const double trained_passes = training.lora ? 2 : 3;
  const double passes = trains(spec.job) ? trained_passes : 1;
  const Flops work = forward_flops(*spec.job.model, {training.seq_len, training.seq_len}).matmuls *
                     (passes * step_tokens(training));
  const Seconds alone = work / std::max(gpu.peak(DType::Fp16), gpu.peak(training.precision));
  return std::llround(std::floor(std::min(alone / step_time, 2.0 * kMostGpusTried)));
}

/// A rough search decides, unless it misses so narrowly that the other layouts may make up for it.
bool meets_deadline(Inquiry& inquiry, const JobSpec& spec, Seconds deadline, Seconds slowest) {
  constexpr double kNarrowMiss = 1.05;
  SearchOptions options = inquiry.aside();
  options.widens = false;
  for (const bool is_narrow : {true, false}) {
    options.is_narrow = is_narrow;
    options.slowest = is_narrow ? slowest * kNarrowMiss : slowest;
    const std::vector<Estimate> best = inquiry.plans_of(spec, options);
    if (best.empty()) return false;
    if (is_in_time(best.front(), deadline)) return true;
  }
  return false;
}

std::optional<JobDocument> with_fewest_gpus(Inquiry& inquiry, const JobDocument& job, Seconds deadline) {
  const JobSpec spec = inquiry.opened(job);
  const Seconds slowest = deadline / least_steps(spec);
  const auto in_time = [&](std::int64_t gpus) {
    return meets_deadline(inquiry, inquiry.opened(changed(job, on_gpus(gpus))), deadline, slowest);
  };
  const std::optional<std::int64_t> gpus =
      fewest_gpus(*spec.job.cluster, least_gpus(spec, slowest), kMostGpusTried, in_time);
  return gpus ? std::optional(changed(job, on_gpus(*gpus))) : std::nullopt;
}

}  // namespace

JobDocument with_pinned_batch(Inquiry& inquiry, const JobDocument& job) {
  const JobSpec spec = read_job(job.document, job.folder);
  if (const std::string hint = token_batch_hint(spec.job.training); !hint.empty()) inquiry.warn(hint);
  if (implied_batch(spec) &&
      !(spec.states<&Training::micro_batch>() && spec.states<&Training::grad_accum>())) {
    inquiry.warn(
        "global_batch is not stated, so plans keep the batch that estimate would take; state it, as it "
        "bears much on the best layout");
  }
  return pinned_batch(job);
}

std::optional<JobDocument> sized(Inquiry& inquiry, const JobDocument& job) {
  const PlanRequest& request = inquiry.request;
  if ((request.largest || request.deadline) && job.document.find("program") != nullptr) {
    fail(Place::in(request.largest ? "--max" : "--deadline"),
         "this needs a model, as a program's tensors fix its sizes; change their shapes, or list sizes in "
         "--gpus");
  }
  if (request.largest == Largest::MicroBatch) return with_largest_micro_batch(inquiry, job);
  const JobDocument pinned = with_pinned_batch(inquiry, job);
  if (request.largest) return with_longest_sequence(inquiry, pinned);
  return request.deadline ? with_fewest_gpus(inquiry, pinned, *request.deadline) : pinned;
}

bool is_in_time(const Estimate& estimate, Seconds deadline) {
  const std::optional<RunTotals> totals = whole_run(estimate).totals;
  if (!totals) refuse_without_length();
  return totals->wall_time <= deadline;
}

}  // namespace rankcast
