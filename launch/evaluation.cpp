// Estimates a pass of evaluation while the state of training stays on the GPU.
#include "launch/evaluation.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/text.h"
#include "job/estimate.h"
#include "job/loader.h"

namespace rankcast::launch {
namespace {

/// What training holds between its steps, beyond the weights that evaluation has too.
Bytes state_between_steps(const Estimate& training, const Estimate& evaluation) {
  BytesByKind held = limiting_rank(training).memory.at_peak;
  BytesByKind shared = limiting_rank(evaluation).memory.at_peak;
  const Bytes gradients = training.job.behaviour.lazy_gradients ? Bytes{} : held[MemoryKind::Gradients];
  return std::max(Bytes{}, held[MemoryKind::Parameters] + held[MemoryKind::Optimizer] + gradients -
                               shared[MemoryKind::Parameters]);
}

/// Why the evaluation changes the verdict on `spec`; nothing where it does not.
std::optional<std::string> shortfall_of(const Evaluation& evaluation, JobSpec spec) {
  const Job job = resolve(spec);
  const Training& t = job.training;
  const bool widens_loss = evaluation.keeps_logits && (t.fused_loss != FusedLoss::Off || t.loss_chunks > 1);
  if (job.rollout) return std::nullopt;  // it then generates, as its steps do
  const bool is_larger = evaluation.micro_batch > t.micro_batch || evaluation.seq_len > t.seq_len;
  if (!trains(job) || (!is_larger && !widens_loss)) return std::nullopt;
  const Estimate training = estimate(job);
  if (training.verdict == Verdict::Oom) return std::nullopt;

  spec.state<&Training::mode>(Mode::Eval);
  spec.state<&Training::micro_batch>(evaluation.micro_batch);
  spec.state<&Training::grad_accum>(job.parallel.pp > 1 ? t.grad_accum : 1);
  spec.forget<&Training::global_batch>();
  spec.forget<&Training::global_batch_tokens>();
  if (evaluation.seq_len) {
    spec.state<&Training::seq_len>(*evaluation.seq_len);
    spec.forget<&Training::document_len>();
    spec.forget<&Training::mean_seq_len>();
  }
  if (widens_loss) {
    spec.state<&Training::fused_loss>(FusedLoss::Off);
    spec.state<&Training::loss_chunks>(1);
  }
  const std::optional<Job> forward_only = try_resolve(spec, Forks::Allowed);
  if (!forward_only) return "cannot be estimated";
  const Estimate pass = estimate(*forward_only);
  const Bytes headroom = pass.headroom - state_between_steps(training, pass);
  if (headroom >= std::min(training.headroom, training.memory_margin)) return std::nullopt;
  const std::string_view logits = widens_loss ? "keeps whole logits and " : "";
  return headroom < Bytes{} ? fmt::format("{}is {} short", logits, format_bytes(-headroom))
                            : fmt::format("{}leaves only {}", logits, format_bytes(headroom));
}

}  // namespace

void judge_evaluation(const Node& job, bool is_settled, Findings& findings) {
  if (!findings.evaluation) return;
  const Evaluation& evaluation = *findings.evaluation;
  std::string pass = fmt::format("evaluation at a batch of {}", evaluation.micro_batch);
  if (evaluation.seq_len) pass += fmt::format(" and a length of {}", *evaluation.seq_len);
  if (!is_settled) {
    if (evaluation.micro_batch > findings.integer("training.micro_batch").value_or(1))
      findings.ignored.push_back(fmt::format("{}: {}", evaluation.place.text(), pass));
    return;
  }
  std::optional<std::string> shortfall;
  try {
    shortfall = shortfall_of(evaluation, read_job(job, {}));
  } catch (const InputError&) {
    return;  // the job itself is invalid, and whoever loads it says why
  }
  if (shortfall) {
    findings.unmodelled("evaluation", evaluation.place,
                        fmt::format("the training steps fit, but {} {}; lower {}, or turn evaluation off",
                                    pass, *shortfall, evaluation.flag));
  }
}

}  // namespace rankcast::launch
