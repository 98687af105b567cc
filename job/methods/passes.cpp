#include "job/methods/passes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace rankcast {
namespace {

/// One pass of a method. It is left out where the job has no model in its role.
struct PassRule {
  StepPhase phase;
  std::optional<ModelRole> role;
  Scoring scoring;
  Mode mode = Mode::Eval;
  double repeats = 1;
};

/// From TRL's trainers and from trainer/ppo/ray_trainer.py in verl.
std::vector<PassRule> pass_rules(Method method) {
  using enum StepPhase;
  using enum Scoring;
  const auto update = [](Scoring scoring) { return PassRule{Update, {}, scoring, Mode::Train}; };
  const PassRule reference{Reference, ModelRole::Reference, LogProbs};
  const PassRule reward{Reward, ModelRole::Reward, Score};
  const PassRule teacher{Teacher, ModelRole::Teacher, LogProbs};
  const PassRule old{OldLogProbs, {}, Entropy};
  switch (method) {
    case Method::Dpo:
      return {reference, update(Preference)};
    case Method::Kto:  // both models run once more, on mismatched completions
      return {{Reference, ModelRole::Reference, LogProbs, Mode::Eval, 2},
              {Update, {}, LogProbs},
              update(Preference)};
    case Method::Reward:
    case Method::Classify:
      return {update(Score)};
    case Method::Embed:
      return {update(Embedding)};
    case Method::Rerank:
      return {update(TwoTokens)};
    case Method::OnlineDpo:
      return {reward, reference, update(OnlinePreference)};
    case Method::Distill:
      return {teacher, update(Divergence)};
    case Method::Grpo:
      return {reward, old, reference, teacher, update(LogProbs)};
    case Method::Ppo:
      return {reward,
              old,
              reference,
              {Values, ModelRole::Critic, Score},
              {UpdateCritic, ModelRole::Critic, Score, Mode::Train},
              update(LogProbs)};
    default:
      return {update(NextToken)};
  }
}

/// Whether all samples are scored in phases of their own. Elsewhere that is a part of each microbatch.
bool scores_before_update(Method method) { return method == Method::Grpo || method == Method::Ppo; }

/// Liger's losses for these methods run the plain form on one sample at a time, and for distillation on 1,024
/// tokens (liger_kernel/chunked_loss/).
void chunk_like_liger(Training& training, const Microbatches& shape, Scoring scoring) {
  constexpr std::int64_t kDistilledTokens = 1024;
  if (training.fused_loss != FusedLoss::On || training.loss_chunks > 1) return;
  std::int64_t chunks = scoring == Scoring::Preference ? shape.rows / 2 : shape.rows;
  if (scoring == Scoring::Divergence) chunks = ceil_div(shape.rows * shape.length, kDistilledTokens);
  training.loss_chunks = static_cast<int>(std::max<std::int64_t>(1, chunks));
}

/// TRL's chunks have a fixed size and take only tokens with a label, so a shorter batch has fewer of them.
void chunk_like_trl(Training& training, const Microbatches& shape, const Training& stated) {
  if (training.fused_loss != FusedLoss::Off || training.loss_chunks <= 2) return;
  const double share =
      shape.filled * real(shape.rows * shape.length) / real(stated.micro_batch * stated.seq_len);
  training.loss_chunks =
      std::clamp(static_cast<int>(std::ceil(share * training.loss_chunks)), 2, training.loss_chunks);
}

PassContext context_of(const Job& job, const PassRule& rule, const Job& pass, bool is_frozen) {
  const Behaviour& framework = job.behaviour;
  const Training& t = pass.training;
  PassContext context{.scoring = rule.scoring, .uneven_samples = mean_length(job) < real(t.seq_len)};
  // verl compiles the entropy of unpadded batches, which then makes no tensor.
  const bool pads = pads_rows(t);
  if (rule.scoring == Scoring::Entropy && !(framework.measures_entropy && pads))
    context.scoring = Scoring::LogProbs;
  if (rule.phase == StepPhase::Update && job.training.entropy_bonus)
    context.scoring = pads ? Scoring::EagerEntropyBonus : Scoring::EntropyBonus;
  // A teacher that is elsewhere sends its likeliest tokens, which are looked up among the student's.
  if (rule.scoring == Scoring::Divergence && companion_of(job, ModelRole::Teacher) == nullptr)
    context.scoring = Scoring::LogProbs;
  if (scores_before_update(job.training.method) && !framework.logits_of_prompts)
    context.scored_positions = 1 - real(job.rollout->prompt_len) / real(t.seq_len);
  const bool is_mixed = framework.fp32_weights && t.autocast;
  context.wide_logits =
      is_mixed && framework.log_probs != LogProbs::Loss && rule.scoring != Scoring::NextToken;
  const bool loads_wide = job.training.lora ? job.training.lora->base_dtype == DType::Fp32 : t.master_weights;
  context.fp32_weights = t.mode != Mode::Train && framework.fp32_weights &&
                         (is_frozen ? framework.fp32_companions && loads_wide : t.master_weights);
  return context;
}

ModelPass make_pass(const Job& job, const PassRule& rule, const Companion* companion) {
  const Training& own = job.training;
  const bool updates = rule.mode == Mode::Train;
  ModelPass pass{.phase = rule.phase, .job = plain_copy(job), .repeats = rule.repeats};
  Training& t = pass.job.training = own;
  if (companion != nullptr) {
    if (!companion->shares_weights) pass.owner = companion->role;
    pass.is_inner = !scores_before_update(own.method) && !companion->cluster;
    if (companion->cluster) pass.job.cluster = companion->cluster;
    pass.job.model = companion->model;
    pass.job.parallel = companion->parallel;
    if (companion->shares_layout) pass.job.parallel.layers_per_stage = job.parallel.layers_per_stage;
    t = companion->training;
  } else if (!updates) {
    take_scoring_batch(own, t);
  }
  t.mode = updates ? own.mode : Mode::Eval;
  t.method = own.method;
  const std::int64_t items = updates ? own.mini_batch.value_or(own.global_batch) : own.global_batch;
  pass.repeats *= real(own.global_batch) / real(items) * real(updates ? own.update_epochs.value_or(1) : 1);
  pass.shapes = shapes_of(job, t, pass.job.parallel, items);
  pass.job.pass = context_of(job, rule, pass.job, pass.owner && pass.owner != ModelRole::Critic);
  return pass;
}

}  // namespace

Job ModelPass::with(const Microbatches& shape) const {
  Job plain = plain_copy(job);
  Training& t = plain.training;
  t.micro_batch = shape.rows;
  t.seq_len = shape.length;
  t.document_len = shape.document_len;
  t.grad_accum = shape.count;
  plain.pass.uneven_samples = job.pass.uneven_samples && (shape.rows > 1 || t.packing != Packing::None);
  t.global_batch = shape.rows * shape.count * plain.parallel.dp;
  if (job.behaviour.log_probs != LogProbs::Loss && job.pass.scoring != Scoring::NextToken)
    chunk_like_liger(t, shape, job.pass.scoring);
  if (job.behaviour.widens_chunked_head) chunk_like_trl(t, shape, job.training);
  return plain;
}

Job plain_copy(const Job& job) {
  Job plain{.model = job.model,
            .cluster = job.cluster,
            .training = job.training,
            .parallel = job.parallel,
            .behaviour = job.behaviour,
            .pass = job.pass,
            .kernel_times = job.kernel_times};
  plain.training.method = Method::Lm;
  plain.training.sequences_per_sample = plain.training.mean_seq_len = plain.training.micro_batch_tokens =
      std::nullopt;
  return plain;
}

void take_scoring_batch(const Training& from, Training& to) {
  to.micro_batch = from.logprob_micro_batch.value_or(from.micro_batch);
  to.micro_batch_tokens = from.logprob_micro_batch ? std::nullopt : from.micro_batch_tokens;
  if (from.logprob_micro_batch_tokens) to.micro_batch_tokens = from.logprob_micro_batch_tokens;
}

bool waits_on_host(const Job& job) {
  const auto waits = [](const Companion& one) {
    return !one.training.offload.empty() || !one.training.offload_idle.empty();
  };
  return !job.training.offload_idle.empty() ||
         (job.models && std::ranges::any_of(job.models->resolved, waits));
}

bool is_one_pass(const Job& job) {
  const Training& t = job.training;
  return t.method == Method::Lm && !t.sequences_per_sample &&
         t.mean_seq_len.value_or(t.seq_len) == t.seq_len && !t.micro_batch_tokens;
}

std::vector<RoleUse> roles_of(Method method) {
  std::vector<RoleUse> roles;
  for (const PassRule& rule : pass_rules(method)) {
    if (!rule.role || std::ranges::count(roles, *rule.role, &RoleUse::role) != 0) continue;
    // A reward is mostly a rule on the CPU, and a reference's log-probabilities can be computed beforehand.
    const bool is_extra =
        rule.role == ModelRole::Reward || (rule.role == ModelRole::Teacher && generates(method));
    roles.push_back({*rule.role, !is_extra, rule.role == ModelRole::Critic});
  }
  return roles;
}

std::vector<ModelPass> passes_of(const Job& job) {
  std::vector<ModelPass> passes;
  for (const PassRule& rule : pass_rules(job.training.method)) {
    const Companion* companion = rule.role ? companion_of(job, *rule.role) : nullptr;
    if (!rule.role || companion != nullptr) passes.push_back(make_pass(job, rule, companion));
  }
  return passes;
}

}  // namespace rankcast
