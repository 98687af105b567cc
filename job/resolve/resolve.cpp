// Takes a draft through its steps, and holds it against the framework's rules.
#include <algorithm>

#include "job/calibration/calibration.h"
#include "job/loader.h"
#include "job/methods/batches.h"
#include "job/profile/profile.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

[[noreturn]] void refuse_by_rule(const Draft& draft, const LaunchRule& rule) {
  std::vector<JobKey> suspects;
  for (JobKey key = settings().size(); key-- > 0;) {
    if (rule.when.keys().test(key)) suspects.push_back(key);
  }
  fail(draft.place_of(suspects), "{}", rule.message(draft.job));
}

bool passes_rules(const Draft& draft, Forks forks) {
  const LaunchRule::Verdict mildest =
      forks == Forks::Rejected ? LaunchRule::Verdict::NeedsFork : LaunchRule::Verdict::Refused;
  return std::ranges::none_of(draft.spec().profile->rules, [&](const LaunchRule& rule) {
    return rule.verdict <= mildest && rule.when.holds(draft.job);
  });
}

void report_rules(Draft& draft) {
  for (const LaunchRule& rule : draft.spec().profile->rules) {
    if (!rule.when.holds(draft.job)) continue;
    if (rule.verdict == LaunchRule::Verdict::Refused) refuse_by_rule(draft, rule);
    draft.warn("{}", rule.message(draft.job));
  }
}

void report_profile(Draft& draft) {
  const FrameworkProfile& profile = *draft.spec().profile;
  const JobKey engine = key_of<&Training::engine>();
  const bool has_engines = std::ranges::any_of(
      profile.variants, [&](const ProfileVariant& variant) { return variant.when.keys().test(engine); });
  if (draft.job.training.engine && !has_engines) {
    draft.warn("engine = {} has no effect with framework = {}, which has no engines to choose from",
               name_of(*draft.job.training.engine), profile.name());
  }
  if (!profile.measured) {
    draft.warn(
        "no measured runs stand behind the profile {}, so expect a larger error; calibrate it on a run of "
        "your own",
        profile.name());
  }
}

/// The buffers that a framework keeps for its buckets grow with them. `usual` is the profile's bucket, which
/// those buffers go with; a fitted one only stands for calls in flight together.
void resize_buckets(Job& job, Bytes usual) {
  if (!job.parallel.bucket_size) return;
  Behaviour& behaviour = job.behaviour;
  const Bytes bucket = bytes_of(job.training.grad_reduce_dtype, *job.parallel.bucket_size);
  if (usual > Bytes{}) behaviour.reduction_buffer = scaled(behaviour.reduction_buffer, bucket / usual);
  behaviour.bucket = bucket;
}

/// PEFT adapts a module whole. Where queries, keys and values are one matrix, so are a gated MLP's gate and
/// up.
void adapt_whole_modules(Job& job) {
  if (!job.training.lora || !job.model || !job.model->joined_qkv || !job.behaviour.transformers_modules)
    return;
  using enum LoraTarget;
  EnumSet<LoraTarget>& targets = job.training.lora->targets;
  const auto join = [&](std::initializer_list<LoraTarget> parts) {
    if (std::ranges::none_of(parts, [&](LoraTarget part) { return targets.contains(part); })) return;
    for (const LoraTarget part : parts) targets.insert(part);
  };
  join({Q, K, V});
  if (is_gated(job.model->mlp)) join({Gate, Up});
}

Job finish(Draft& draft) {
  const JobSpec& spec = draft.spec();
  const Behaviour& stated = spec.profile->behaviour(draft.job);
  draft.job.behaviour = spec.calibration->applied(*spec.profile, stated);
  resize_buckets(draft.job, stated.bucket);
  double& stale = draft.job.behaviour.fragmentation_varying;
  if (stale > 0) stale *= outgrown_share(draft.job);
  adapt_whole_modules(draft.job);
  return std::move(draft.job);
}

}  // namespace

bool settle(Draft& draft) {
  Job& job = draft.job;
  job.fitted_values = draft.spec().calibration;
  for (const ProfileVariant& variant : draft.spec().profile->variants) {
    if (variant.always) draft.take_defaults(variant);
  }
  const bool has_layout = job.program ? settle_program(draft)
                                      : settle_degrees(draft) && settle_batches(draft) &&
                                            settle_pipeline(draft, job.model->layers);
  if (!has_layout) return false;
  if (job.model) settle_checkpoint(draft);
  settle_nvme(draft);
  settle_defaults(draft);
  return check_hardware(draft) &&
         (job.program || (settle_towers(draft) && check_model(draft) && check_checkpoint(draft) &&
                          check_fine_tuning(draft) && settle_method(draft)));
}

Job resolve(const JobSpec& spec) {
  Draft draft(spec, /*quiet=*/false);
  draft.job.defaults = spec.origin->defaults;
  draft.job.warnings = spec.origin->warnings;
  settle(draft);
  report_rules(draft);
  report_profile(draft);
  for (const std::string& warning : mismatches(*spec.calibration, draft.job)) draft.warn("{}", warning);
  draft.record_defaults();
  return finish(draft);
}

std::optional<Job> try_resolve(const JobSpec& spec, Forks forks) {
  Draft draft(spec, /*quiet=*/true);
  if (!settle(draft) || !passes_rules(draft, forks)) return std::nullopt;
  return finish(draft);
}

}  // namespace rankcast
