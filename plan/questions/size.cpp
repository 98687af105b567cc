#include "plan/questions/size.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "job/loader.h"
#include "job/run.h"
#include "model/program.h"
#include "plan/questions/longest.h"
#include "plan/search/freedom.h"
#include "plan/sizing.h"

namespace rankcast {
namespace {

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
bool meets_deadline(Inquiry& inquiry, const SizedJob& sized, Seconds deadline, Seconds slowest) {
  constexpr double kNarrowMiss = 1.05;
  const JobSpec spec = inquiry.opened(sized.job);
  SearchOptions options = inquiry.aside();
  options.widens = false;
  for (const bool is_narrow : {true, false}) {
    options.is_narrow = is_narrow;
    options.slowest = is_narrow ? slowest * kNarrowMiss : slowest;
    const std::vector<Estimate> best = inquiry.plans_of(spec, options, sized.cache.get());
    if (best.empty()) return false;
    if (is_in_time(best.front(), deadline)) return true;
  }
  return false;
}

std::optional<SizedJob> with_fewest_gpus(Inquiry& inquiry, const JobDocument& job, Seconds deadline) {
  const JobSpec spec = inquiry.opened(job);
  const Seconds slowest = deadline / least_steps(spec);
  std::map<std::int64_t, SizedJob> in_time;
  const auto is_enough = [&](std::int64_t gpus) {
    const SizedJob sized{changed(job, on_gpus(gpus))};
    return meets_deadline(inquiry, sized, deadline, slowest) && in_time.emplace(gpus, sized).second;
  };
  const std::optional<std::int64_t> gpus =
      fewest_gpus(*spec.job.cluster, least_gpus(spec, slowest), kMostGpusTried, is_enough);
  return gpus ? std::optional(in_time.at(*gpus)) : std::nullopt;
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

std::optional<SizedJob> sized(Inquiry& inquiry, const JobDocument& job) {
  const PlanRequest& request = inquiry.request;
  if ((request.largest || request.deadline) && job.document.find("program") != nullptr) {
    fail(Place::in(request.largest ? "--max" : "--deadline"),
         "this needs a model, as a program's tensors fix its sizes; change their shapes, or list sizes in "
         "--gpus");
  }
  if (request.largest == Largest::MicroBatch) return SizedJob{with_largest_micro_batch(inquiry, job)};
  const JobDocument pinned = with_pinned_batch(inquiry, job);
  if (request.largest) return with_longest_sequence(inquiry, pinned);
  return request.deadline ? with_fewest_gpus(inquiry, pinned, *request.deadline) : SizedJob{pinned};
}

bool is_in_time(const Estimate& estimate, Seconds deadline) {
  const std::optional<RunTotals> totals = whole_run(estimate).totals;
  if (!totals) refuse_without_length();
  return totals->wall_time <= deadline;
}

}  // namespace rankcast
