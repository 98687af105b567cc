#include "plan/search/prospects.h"

#include "job/methods/passes.h"

namespace rankcast {
namespace {

constexpr std::int64_t kEffortOfPassOp = 2;  // that is lowered, with its share of the other phases' ops

std::optional<Seconds> least_time_of(std::span<const ModelPass> passes, LoadCache& cache) {
  Seconds sum;
  for (const ModelPass& pass : passes) {
    const Job plain = pass.with(pass.shapes.typical);
    const BlockLoads* loads = cache.of(plain, pass.owner);
    if (loads == nullptr) return std::nullopt;
    sum += least_step(plain, *loads) * pass.repeats;
  }
  return sum;
}

Seconds generating(const Job& job, const std::optional<Generation>& generation) {
  return generation && job.rollout ? generation->time : Seconds{};
}

}  // namespace

const BlockLoads* LoadCache::of(const Job& job, std::optional<ModelRole> role) {
  // Jobs of one search differ in their model only by its role.
  const auto key = std::pair(role, load_key(job));
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[key];
  lock.unlock();
  const std::optional<BlockLoads>& loads = entry.loads.get([&] { return block_loads(job); });
  if (!loads) return nullptr;
  if (!entry.is_paid.exchange(true)) effort_ += kEffortOfPassOp * loads->ops;
  return &*loads;
}

void LoadCache::forget_payments() {
  for (auto& [key, entry] : entries_) entry.is_paid = false;
}

Job fullest_pass(const Job& job) {
  if (is_one_pass(job)) return job;
  const ModelPass update = passes_of(job).back();
  return update.with(update.shapes.longest);
}

std::optional<Seconds> least_step(const Job& job, LoadCache& loads,
                                  const std::optional<Generation>& generation) {
  if (is_one_pass(job)) {
    const BlockLoads* own = loads.of(job);
    return own != nullptr ? std::optional(least_step(job, *own)) : std::nullopt;
  }
  const std::optional<Seconds> passes = least_time_of(passes_of(job), loads);
  return passes ? std::optional(*passes + generating(job, generation)) : std::nullopt;
}

Prospects::Prospects(const Job& job, LoadCache& loads, const std::optional<Generation>& generation)
    : is_one_pass_(is_one_pass(job)),
      has_budget_(!is_one_pass_ &&
                  (job.training.micro_batch_tokens || job.training.packing == Packing::Packed)) {
  const auto take = [&](const Job& plain, std::optional<LowerBounds>& bounds) {
    const BlockLoads* own = loads.of(plain);
    if (own == nullptr) return;
    bounds.emplace(plain, *own);
    outside_ = own->outside + own->communicator * communicators_beside_passes(plain);
  };
  if (is_one_pass_) {
    take(job, typical_);
    return;
  }
  const std::vector<ModelPass> passes = passes_of(job);
  const ModelPass& update = passes.back();
  take(update.with(update.shapes.typical), typical_);
  if (update.shapes.longest != update.shapes.typical) take(update.with(update.shapes.longest), longest_);
  updates_ = update.repeats;
  beside_ = least_time_of(std::span(passes).first(passes.size() - 1), loads).value_or(Seconds{}) +
            generating(job, generation);
  if (generation && job.rollout && job.rollout->gpus == 0 && !job.rollout->sleep &&
      job.rollout->engine != RolloutEngine::Transformers)
    outside_ += generation->claimed;
}

LowerBound Prospects::of_any_cut() const {
  if (!typical_) return {};
  const LowerBound bound = typical_->of_any_cut();
  return {bound.time * updates_ + beside_, longest_ ? longest_->of_any_cut().memory : bound.memory};
}

LowerBound Prospects::of(const Outline& outline, std::span<const int> layers_per_stage,
                         std::optional<int> recomputed) const {
  if (!typical_) return {};
  LowerBound bound = typical_->of(outline, layers_per_stage, recomputed);
  if (is_one_pass_) return bound;
  bound.time = bound.time * updates_ + beside_;
  bound.passing = {};  // the peak may lie in another phase
  if (longest_) bound.memory = longest_->of(outline, layers_per_stage, recomputed).memory;
  // Several chunks a rank round the count of a budget's microbatches up, and so make each smaller.
  const bool is_recut = has_budget_ && std::cmp_greater(layers_per_stage.size(), outline.stages);
  if (is_recut) bound.time = of_any_cut().time;
  return bound;
}

}  // namespace rankcast
