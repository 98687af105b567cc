// The keys of the data and the method: lengths, the rollout, and the models beside the trained one.
#include <algorithm>
#include <ranges>

#include "job/keys.h"
#include "job/methods/batches.h"
#include "job/methods/passes.h"
#include "job/profile/profile.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

bool check_lengths(Draft& draft) {
  const Job& job = draft.job;
  const Training& t = job.training;
  if (t.mean_seq_len > t.seq_len) {
    return draft.refuse<&Training::mean_seq_len>(
        "mean_seq_len = {} is above seq_len = {}, the longest sequence; lower it", *t.mean_seq_len,
        t.seq_len);
  }
  if (t.micro_batch_tokens && *t.micro_batch_tokens * job.parallel.cp < t.seq_len) {
    return draft.refuse<&Training::micro_batch_tokens>(
        "micro_batch_tokens = {} cannot hold a sequence of seq_len = {}; raise it", *t.micro_batch_tokens,
        t.seq_len);
  }
  if (t.logprob_micro_batch_tokens && *t.logprob_micro_batch_tokens * job.parallel.cp < t.seq_len) {
    return draft.refuse<&Training::logprob_micro_batch_tokens>(
        "logprob_micro_batch_tokens = {} cannot hold a sequence of seq_len = {}; raise it",
        *t.logprob_micro_batch_tokens, t.seq_len);
  }
  if (t.micro_batch_tokens && t.micro_batch > 1)
    draft.warn("micro_batch = {} has no effect beside micro_batch_tokens", t.micro_batch);
  if (t.micro_batch_tokens && t.packing == Packing::MaxLength && mean_length(job) == real(t.seq_len)) {
    draft.warn(
        "the budget counts real tokens, and with packing = max_length shorter samples make more padded rows "
        "and need "
        "more memory than this; state mean_seq_len");
  }
  if (t.mini_batch > t.global_batch || t.mini_batch.value_or(t.global_batch) < job.parallel.dp) {
    return draft.refuse<&Training::mini_batch>(
        "mini_batch = {} must lie between dp = {} and global_batch = {}; both count completions",
        *t.mini_batch, job.parallel.dp, t.global_batch);
  }
  return true;
}

bool refuses_keys_of_rollouts(const Draft& draft) {
  const std::array of_training{key_of<&Training::mini_batch>(), key_of<&Training::update_epochs>(),
                               key_of<&Training::logprob_micro_batch>(),
                               key_of<&Training::logprob_micro_batch_tokens>()};
  for (JobKey key = 0; key < settings().size(); ++key) {
    if (!draft.spec().stated.test(key)) continue;
    const bool may_generate = draft.job.training.method == Method::Distill;
    if (settings()[key].is_of_rollout() ? may_generate : std::ranges::count(of_training, key) == 0) continue;
    if (draft.quiet()) return true;
    fail(draft.place_of({key}),
         "{} is for reinforcement learning, not {}; use method = grpo or ppo, or remove it",
         settings()[key].info.name, name_of(draft.job.training.method));
  }
  return false;
}

template <auto... Fields>
void forget_all(JobSpec& spec) {
  (spec.forget<Fields>(), ...);
}

bool is_offload(const std::pair<JobKey, Node>& stated) {
  return stated.first == key_of<&Training::offload>() || stated.first == key_of<&Training::offload_idle>();
}

bool has_own_layout(const StatedCompanion& stated) {
  return stated.model || stated.gpus > 0 || std::ranges::any_of(stated.keys, [](const auto& key) {
           return settings()[key.first].info.name.starts_with("parallel.");
         });
}

/// The job as it would be stated for a companion alone. It keeps the trained model's layout unless it is
/// another model or states its own.
JobSpec spec_of(const Draft& draft, const StatedCompanion& stated, bool shares_weights) {
  const Job& job = draft.job;
  JobSpec spec = draft.spec();
  spec.job.models = nullptr;
  for (JobKey key = 0; key < settings().size(); ++key) {
    if (settings()[key].is_of_rollout()) spec.forget(key);
  }
  spec.job.rollout.reset();
  spec.state<&Training::method>(Method::Lm);
  forget_all<&Training::global_batch, &Training::global_batch_tokens, &Training::mini_batch,
             &Training::update_epochs, &Training::entropy_bonus, &Training::logprob_micro_batch,
             &Training::logprob_micro_batch_tokens, &Training::micro_batch_tokens, &Training::startup,
             &Training::startup_dtype, &Training::optimizer_in_backward, &Training::sequences_per_sample,
             &Training::trained_layers, &Training::input_gradient, &FakeQuant::weights, &FakeQuant::inputs>(
      spec);
  spec.state<&Training::grad_accum>(2 * job.parallel.pp);  // which every schedule takes
  spec.state<&Training::micro_batch>(1);
  spec.state<&Training::offload_idle>({});
  spec.state<&Training::mode>(Mode::Eval);
  if (!shares_weights) forget_all<&Lora::rank>(spec);
  if (stated.model) spec.job.model = stated.model;
  if (has_own_layout(stated)) {
    forget_all<&Parallel::dp, &Parallel::shard_group, &Parallel::schedule, &Parallel::virtual_stages,
               &Training::recompute_layers>(spec);
    if (!spec.job.model->moe) forget_all<&Parallel::ep, &Parallel::etp>(spec);
    spec.state<&Parallel::layers_per_stage>({});
  }
  if (stated.gpus > 0) {
    spec.job.cluster = cluster_of(job, stated.gpus);
    forget_all<&Parallel::tp, &Parallel::pp, &Parallel::cp, &Parallel::ep, &Parallel::etp,
               &Parallel::sequence_parallel>(spec);
  }
  for (const auto& [key, value] : stated.keys) spec.state(key, value);
  return spec;
}

/// Weights that ZeRO 3 does not stream layer by layer can only wait on the host whole.
void settle_offload(const Job& job, const StatedCompanion& stated, bool streams, Companion& companion) {
  Training& t = companion.training;
  const bool states_idle = std::ranges::count(stated.keys, key_of<&Training::offload_idle>(),
                                              &std::pair<JobKey, Node>::first) != 0;
  if (companion.role == ModelRole::Critic) {
    if (!states_idle) t.offload_idle = job.training.offload_idle;
    return;
  }
  const bool is_on_host = t.offload.contains(Offload::Parameters) || streams;
  t.offload = {};
  if (is_on_host && !companion.shares_weights)
    (companion.parallel.zero == 3 ? t.offload : t.offload_idle).insert(Offload::Parameters);
  if (companion.shares_weights) t.offload = job.training.offload;
}

/// Holds a companion's own layout or model against the framework's rules. Those on offload and overlap are
/// for the update, and those that the job itself breaks are reported for the job.
bool check_own_layout(Draft& draft, const StatedCompanion& stated, const Job& own) {
  if (!has_own_layout(stated)) return true;
  const auto reads = [](const LaunchRule& rule, std::string_view prefix) {
    return std::ranges::any_of(
        std::views::iota(JobKey{0}, static_cast<JobKey>(settings().size())), [&](JobKey key) {
          return rule.when.keys().test(key) && settings()[key].info.name.starts_with(prefix);
        });
  };
  for (const LaunchRule& rule : draft.spec().profile->rules) {
    if (rule.verdict == LaunchRule::Verdict::Warned || !rule.when.holds(own) || rule.when.holds(draft.job) ||
        !reads(rule, "parallel.") || reads(rule, "parallel.overlap") || reads(rule, "training.offload"))
      continue;
    if (rule.verdict == LaunchRule::Verdict::Refused) {
      if (draft.quiet()) return false;
      fail({}, "{}", rule.message(own));
    }
    if (!draft.quiet()) draft.warn("for models.{}: {}", name_of(stated.role), rule.message(own));
  }
  return true;
}

std::optional<Companion> resolve_companion(Draft& draft, const StatedCompanion& stated) {
  const Job& job = draft.job;
  const bool shares_weights =
      stated.role == ModelRole::Reference && job.training.lora && !stated.model && stated.gpus == 0;
  const JobSpec spec = spec_of(draft, stated, shares_weights);
  Draft own(spec, draft.quiet());
  if (!settle(own) || !check_own_layout(draft, stated, own.job)) return std::nullopt;
  Companion companion{stated.role,      own.job.model,  own.job.training,
                      own.job.parallel, shares_weights, !has_own_layout(stated)};
  if (stated.gpus > 0) companion.cluster = spec.job.cluster;
  Training& t = companion.training;
  const auto states = [&](JobKey key) {
    return std::ranges::count(stated.keys, key, &std::pair<JobKey, Node>::first) != 0;
  };
  if (!states(key_of<&Training::micro_batch>()) && !states(key_of<&Training::micro_batch_tokens>())) {
    t.micro_batch = job.training.micro_batch;
    t.micro_batch_tokens = job.training.micro_batch_tokens;
    if (stated.role != ModelRole::Critic) take_scoring_batch(job.training, t);
  }
  const Behaviour& framework = draft.spec().profile->behaviour(job);
  if (framework.whole_companions && !shares_weights && stated.role != ModelRole::Critic &&
      !states(key_of<&Parallel::zero>())) {
    companion.parallel.zero = 0;
    companion.parallel.shard_group = companion.parallel.dp * companion.parallel.cp;
    if (!states(key_of<&Training::offload>())) t.offload = {};
  }
  settle_offload(job, stated, framework.streams_reference, companion);
  return companion;
}

bool check_roles(const Draft& draft, std::span<const StatedCompanion> all, std::span<const RoleUse> roles) {
  for (const StatedCompanion& stated : all) {
    const auto use = std::ranges::find(roles, stated.role, &RoleUse::role);
    if (use == roles.end() ? stated.removed : !(stated.removed && use->required)) continue;
    if (draft.quiet()) return false;
    fail(stated.place, "method = {} {} a {}; remove models.{}, or change the method",
         name_of(draft.job.training.method), stated.removed ? "needs" : "does not run", name_of(stated.role),
         name_of(stated.role));
  }
  return true;
}

/// As the job states it, or as the method has it by default. Nothing where the role stays empty.
std::optional<StatedCompanion> entry_for(Draft& draft, std::span<const StatedCompanion> all,
                                         const RoleUse& use) {
  if (const auto found = std::ranges::find(all, use.role, &StatedCompanion::role); found != all.end())
    return found->removed ? std::nullopt : std::optional(*found);
  // TRL's PPOTrainer, which trains its critic jointly, always has a reward model.
  if (!use.by_default && !draft.spec().profile->behaviour(draft.job).joint_critic) return std::nullopt;
  if (!draft.quiet()) {
    const KeyInfo* const key = find_key(fmt::format("models.{}", name_of(use.role)));
    draft.job.defaults.push_back({key->name, "the job's own model"});
  }
  return StatedCompanion{use.role};
}

bool settle_companions(Draft& draft) {
  Job& job = draft.job;
  const std::vector<RoleUse> roles = roles_of(job.training.method);
  if (roles.empty() && !job.models) return true;
  Companions all{.stated = job.models ? job.models->stated : std::vector<StatedCompanion>()};
  if (!check_roles(draft, all.stated, roles)) return false;
  for (const RoleUse& use : roles) {
    const std::optional<StatedCompanion> entry = entry_for(draft, all.stated, use);
    if (!entry) continue;
    try {
      std::optional<Companion> companion = resolve_companion(draft, *entry);
      if (!companion) return false;
      all.resolved.push_back(std::move(*companion));
    } catch (const InputError& error) {
      fail(entry->place, "for models.{}: {}", name_of(use.role), error.what());
    }
    if (all.resolved.back().shares_weights && std::ranges::any_of(entry->keys, is_offload))
      draft.warn(
          "the offload of models.reference has no effect: under LoRA it is the trained model's own base");
  }
  job.models = std::make_shared<const Companions>(std::move(all));
  return true;
}

}  // namespace

bool settle_method(Draft& draft) {
  Job& job = draft.job;
  const Training& t = job.training;
  if (t.method != Method::Lm && t.mode != Mode::Train &&
      (t.mode == Mode::Predict || generates(t.method) || job.rollout)) {
    return draft.refuse<&Training::mode>("method = {} has no mode = {}; leave one of them out",
                                         name_of(t.method), name_of(t.mode));
  }
  if (t.entropy_bonus && !generates(t.method)) {
    return draft.refuse<&Training::entropy_bonus>("entropy_bonus is for grpo and ppo, not {}; remove it",
                                                  name_of(t.method));
  }
  if (!generates(t.method) && refuses_keys_of_rollouts(draft)) return false;
  if (generates(t.method) || job.rollout) {
    if (!settle_rollout(draft)) return false;
  } else if (!t.offload_idle.empty()) {
    if (draft.spec().states<&Training::offload_idle>())
      draft.warn("offload_idle has no effect with method = {}, whose model is never idle", name_of(t.method));
    draft.replace<&Training::offload_idle>({}, "the method");
  }
  return check_lengths(draft) && settle_companions(draft);
}

}  // namespace rankcast
