#include "plan/search/space.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "job/loader.h"
#include "job/methods/passes.h"
#include "job/run.h"
#include "plan/divisors.h"
#include "plan/search/choices.h"
#include "plan/search/freedom.h"
#include "plan/search/prospects.h"
#include "plan/search/search.h"

namespace rankcast {
namespace {

constexpr std::int64_t kUsualTp = 8;
// On one context-parallel rank. Kernels are at full speed well below either; the larger also pays for
// gathering weights.
constexpr std::int64_t kMostMicrobatchTokens = 65'536;
constexpr std::int64_t kMostPipelinedTokens = 16'384;
constexpr std::int64_t kLargestSplitMicrobatch = 2;

using Degrees = std::vector<std::int64_t>;

std::vector<bool> either_if(bool matters) { return matters ? std::vector{true, false} : std::vector<bool>{}; }

void add_expert_slices(const JobSpec& spec, std::vector<JobSpec>& slices) {
  const std::optional<Moe>& moe = spec.job.model->moe;
  if (!moe) return slices.push_back(spec);
  const std::int64_t gpus = spec.job.cluster->ranks();
  const std::int64_t tp = spec.job.parallel.tp;
  branch<&Parallel::etp>(spec, tp > 1 ? Degrees{tp, 1} : Degrees{1}, [&](const JobSpec& split) {
    const Degrees degrees = divisors(std::gcd(moe->experts, gpus), gpus / split.job.parallel.etp);
    branch<&Parallel::ep>(split, degrees, [&](const JobSpec& slice) { slices.push_back(slice); });
  });
}

using Sizes = std::vector<std::optional<std::int64_t>>;

/// The job's own, one that just holds a sequence, and the powers of two from there up to `most`.
Sizes budgets(const Job& job, std::int64_t most) {
  const std::int64_t least = ceil_div(job.training.seq_len, job.parallel.cp);
  std::set<std::optional<std::int64_t>> all{least, job.training.micro_batch_tokens};
  for (std::int64_t budget = most; budget > least; budget /= 2) all.emplace(budget);
  return {all.begin(), all.end()};
}

/// From the smallest up.
Sizes micro_batches(const Trunk& trunk, bool splits) {
  const Training& training = trunk.job.training;
  const Parallel& parallel = trunk.job.parallel;
  const std::int64_t tokens = parallel.pp > 1 ? kMostPipelinedTokens : kMostMicrobatchTokens;
  if (training.micro_batch_tokens)
    return trunk.spec.states<&Training::micro_batch_tokens>() ? Sizes{std::nullopt}
                                                              : budgets(trunk.job, tokens);
  if (trunk.spec.states<&Training::grad_accum>()) return {std::nullopt};
  // A step with a rollout may need its cp for the phases beside the update.
  const std::int64_t largest = splits && !trunk.job.rollout
                                   ? kLargestSplitMicrobatch
                                   : tokens * parallel.cp / (training.seq_len * sequences_in_item(training));
  return choices<&Training::micro_batch>(trunk.spec, divisors(training.global_batch / parallel.dp, largest));
}

/// All ranks, or those of 1, 2, 4 and so on nodes or NVLink domains.
Degrees shard_groups(const Job& job) {
  const Parallel& parallel = job.parallel;
  const std::int64_t all = parallel.dp * parallel.cp;
  if (parallel.zero < 2) return {};
  Degrees groups{all};
  const std::int64_t domain = job.cluster->intra_node.domain_gpus;
  for (std::int64_t group = domain / std::gcd(domain, parallel.tp); group < all; group *= 2) {
    if (group > 1 && all % group == 0) groups.push_back(group);
  }
  return groups;
}

/// Where the framework has engines, either of two can shard gradients and weights.
std::vector<std::optional<Engine>> engines(const Job& job) {
  if (!job.training.engine || job.training.engine == Engine::Megatron || job.parallel.zero < 2) return {};
  return {Engine::Fsdp, Engine::DeepSpeed};
}

/// Whether the batch and the experts divide among the ranks of a stage. It spares most calls of `try_resolve`
/// that would fail.
bool may_divide(const JobSpec& spec) {
  const Parallel& parallel = spec.job.parallel;
  const std::int64_t stage = spec.job.cluster->ranks() / parallel.pp;
  const std::int64_t dp = stage / (parallel.tp * parallel.cp);
  return dp > 0 && spec.job.training.global_batch % dp == 0 &&
         (!spec.job.model->moe || stage % (parallel.ep * parallel.etp) == 0);
}

/// `visit(spec, cut, job)` returns whether to go on.
template <class Visit>
void for_each_trunk(const JobSpec& slice, Outlines& outlines, Visit visit) {
  const Parallel& parallel = slice.job.parallel;
  const std::int64_t gpus = slice.job.cluster->ranks();
  bool goes_on = true;
  const Degrees depths = divisors(gpus / (parallel.tp * parallel.cp), slice.job.model->layers);
  branch<&Parallel::pp>(slice, depths, [&](const JobSpec& piped) {
    // Where there is nobody to shard over, the stages are all the same, and the lowest valid one stands for
    // them. Under an engine they differ in what they offload.
    bool has_sharers = may_divide(piped);
    branch<&Parallel::zero>(piped, {0, 1, 2, 3}, [&](const JobSpec& staged) {
      if (!goes_on || !has_sharers) return;
      const std::vector<Cut> cuts = cuts_of(staged, outlines, /*one_will_do=*/true);
      const auto job_of = [&](JobSpec spec) {
        cuts.front().state_in(spec);
        return try_resolve(spec);
      };
      const std::optional<Job> job = cuts.empty() ? std::nullopt : job_of(staged);
      if (!job) return;
      has_sharers = has_replicas(*job) || (job->training.engine && !job->training.offload.empty());
      branch<&Training::engine>(staged, engines(*job), [&](const JobSpec& driven) {
        const std::optional<Job> own = driven.states<&Training::engine>() ? job_of(driven) : job;
        goes_on = goes_on && (!own || visit(driven, cuts.front(), *own));
      });
    });
  });
}

bool runs_rampup(const JobSpec& spec, const std::optional<Rampup>& ramp) {
  const auto takes = [&](std::int64_t batch) {
    JobSpec early = spec;
    early.forget<&Training::global_batch_tokens>();
    early.forget<&Training::grad_accum>();
    early.state<&Training::global_batch>(batch);
    return try_resolve(early).has_value();
  };
  return !ramp || (takes(ramp->start_batch) && takes(ramp->start_batch + ramp->increment));
}

/// States the key where the framework offers it.
template <auto Field>
bool turn_on(ResolvedSpec& layout) {
  if (layout.spec.states<Field>() || field_of<Field>(layout.job)) return false;
  layout.spec.state<Field>(true);
  std::optional<Job> overlapped = try_resolve(layout.spec);
  if (!overlapped) {
    layout.spec.forget<Field>();
    return false;
  }
  layout.job = *std::move(overlapped);
  return true;
}

}  // namespace

JobSpec Stem::spec() const {
  JobSpec spec = trunk->spec;
  trunk->first.state_in(spec);
  state_if<&Parallel::sequence_parallel>(spec, sequence_parallel);
  state_if<&Overlap::tp>(spec, overlaps_tp);
  if (!spec.job.training.micro_batch_tokens) {
    state_if<&Training::micro_batch>(spec, micro_batch);
  } else if (micro_batch) {
    spec.state<&Training::micro_batch_tokens>(micro_batch);
  }
  return spec;
}

void ShardingChoice::state_in(JobSpec& spec) const {
  state_if<&Parallel::shard_group>(spec, group);
  state_if<&Parallel::reshard_after_forward>(spec, reshards);
}

void PipelineChoice::state_in(JobSpec& spec) const {
  cut->state_in(spec);
  state_if<&Overlap::ep>(spec, overlaps_ep);
}

bool has_replicas(const Job& job) {
  const Parallel& parallel = job.parallel;
  return parallel.dp * parallel.cp > 1 || (job.model->moe && parallel.ep * parallel.etp < parallel.tp);
}

std::vector<JobSpec> slices_of(const JobSpec& spec, Reach reach) {
  const Cluster& cluster = *spec.job.cluster;
  const bool is_usual = reach == Reach::Usual;
  const std::int64_t widest = is_usual ? std::max(kUsualTp, cluster.intra_node.domain_gpus) : cluster.ranks();
  const Degrees widths = divisors(std::gcd(spec.job.model->heads, cluster.ranks()), widest);
  std::vector<JobSpec> slices;
  for (const JobSpec& listed : listed_settings(spec)) {
    const std::int64_t seq_len = listed.job.training.seq_len;
    const Degrees shards = divisors(std::gcd(seq_len, cluster.ranks()),
                                    seq_len / (is_usual ? kUsualShortestShard : kShortestShard));
    branch<&Parallel::tp>(listed, widths, [&](const JobSpec& split) {
      branch<&Parallel::cp>(split, shards, [&](const JobSpec& sharded) {
        if (cluster.ranks() % split_of(sharded.job).ranks() == 0) add_expert_slices(sharded, slices);
      });
    });
  }
  return slices;
}

std::optional<ResolvedSpec> sample_of(const JobSpec& slice, Outlines& outlines) {
  std::optional<ResolvedSpec> sample;
  for_each_trunk(slice, outlines, [&](const JobSpec& spec, const Cut& cut, const Job& job) {
    cut.state_in(sample.emplace(ResolvedSpec{spec, job}).spec);
    return false;
  });
  return sample;
}

std::vector<std::shared_ptr<const Trunk>> trunks_of(const JobSpec& slice, Outlines& outlines) {
  std::vector<std::shared_ptr<const Trunk>> trunks;
  for_each_trunk(slice, outlines, [&](const JobSpec& spec, const Cut& cut, const Job& job) {
    auto trunk = std::make_shared<Trunk>();
    std::tie(trunk->spec, trunk->first, trunk->job) = std::tie(spec, cut, job);
    trunks.push_back(std::move(trunk));
    return true;
  });
  return trunks;
}

Stem leanest_stem(const std::shared_ptr<const Trunk>& trunk) {
  const std::vector<bool> switches = either_if(trunk->job.parallel.tp > 1);
  return {trunk, choices<&Parallel::sequence_parallel>(trunk->spec, switches).front(),
          choices<&Overlap::tp>(trunk->spec, switches).back(), micro_batches(*trunk, false).front()};
}

void for_each_stem(const std::shared_ptr<const Trunk>& trunk, StemRule rule,
                   const std::function<void(const Stem&, const Job&)>& visit) {
  const std::optional<Rampup> ramp = read_run(trunk->job.run.get()).rampup;
  const std::vector<bool> switches = either_if(trunk->job.parallel.tp > 1);
  const auto sizes = micro_batches(*trunk, rule.splits);
  bool has_any = false;
  for (const std::optional<bool> split : choices<&Parallel::sequence_parallel>(trunk->spec, switches)) {
    for (const std::optional<bool> hides : choices<&Overlap::tp>(trunk->spec, switches)) {
      if (rule.is_narrow && has_any) return;
      for (const std::optional<std::int64_t> size : sizes) {
        const Stem stem{trunk, split, hides, size};
        const JobSpec stated = stem.spec();
        const std::optional<Job> job = try_resolve(stated);
        // Only `plan-settings.yaml` turns the compiler on.
        if (!job || job->training.compile != trunk->job.training.compile || !runs_rampup(stated, ramp))
          continue;
        visit(stem, *job);
        has_any = true;
      }
    }
  }
}

std::vector<std::pair<ShardingChoice, Job>> shardings_of(const Stem& stem) {
  std::vector<std::pair<ShardingChoice, Job>> found;
  JobSpec spec = stem.spec();
  const Job job = try_resolve(spec).value();
  const bool gathers = job.parallel.zero == 3 && job.parallel.dp * job.parallel.cp > 1;
  const auto groups = choices<&Parallel::shard_group>(spec, shard_groups(job));
  const auto releases = choices<&Parallel::reshard_after_forward>(spec, either_if(gathers));
  if (!groups.front() && !releases.front()) return {{{}, job}};
  for (const std::optional<std::int64_t> group : groups) {
    for (const std::optional<bool> reshards : releases) {
      const ShardingChoice sharding{group, reshards};
      sharding.state_in(spec);
      if (std::optional<Job> valid = try_resolve(spec)) found.emplace_back(sharding, *std::move(valid));
    }
  }
  return found;
}

std::vector<PipelineChoice> pipelines_of(const Stem& stem, Outlines& outlines) {
  const Trunk& trunk = *stem.trunk;
  const std::vector<Cut>& cuts =
      trunk.cuts.get([&] { return cuts_of(trunk.spec, outlines, /*one_will_do=*/false); });
  std::vector<PipelineChoice> found;
  JobSpec spec = stem.spec();
  const std::optional<Rampup> ramp = read_run(spec.job.run.get()).rampup;
  // Hiding expert traffic costs memory and rules out some recomputation, so it is tried both ways.
  for (const std::optional<bool> hides : choices<&Overlap::ep>(spec, either_if(spec.job.parallel.ep > 1))) {
    std::optional<Job> job;
    for (const Cut& cut : cuts) {
      PipelineChoice pipeline{&cut, hides};
      if (&cut == cuts.data() || cut.schedule != std::prev(&cut)->schedule) {
        pipeline.state_in(spec);
        job = runs_rampup(spec, ramp) ? try_resolve(spec) : std::nullopt;
        if (job && !is_one_pass(*job)) job = fullest_pass(*job);
      }
      if (!job) continue;
      try {
        pipeline.outline = &outlines.of(*job, cut.virtual_stages);
        found.push_back(pipeline);
      } catch (const InputError&) {
        job.reset();  // a budget of tokens has left the schedule too few microbatches
      }
    }
  }
  return found;
}

std::optional<ResolvedSpec> with_overlaps(const ResolvedSpec& plain) {
  ResolvedSpec layout = plain;
  const bool replicates = has_replicas(plain.job);
  const bool reduces = replicates && turn_on<&Overlap::grad_reduce>(layout);
  const bool gathers = replicates && plain.job.parallel.zero > 0 && turn_on<&Overlap::param_gather>(layout);
  const bool sends = plain.job.parallel.pp > 1 && turn_on<&Overlap::pp>(layout);
  if (!reduces && !gathers && !sends) return std::nullopt;
  return layout;
}

}  // namespace rankcast
