#include "plan/search/finish.h"

#include <algorithm>

#include "job/compile.h"
#include "job/document.h"
#include "job/loader.h"
#include "job/threads.h"
#include "plan/compare.h"
#include "plan/search/space.h"

namespace rankcast {
namespace {

struct Finalist {
  JobSpec spec;
  Estimate estimate;
};

template <auto Field>
std::vector<JobSpec> flipped(const Finalist& from, bool matters) {
  const bool is_on = field_of<Field>(from.estimate.job);
  if (!matters || (is_on && keeps_overlaps(from.estimate.job))) return {};
  std::vector<JobSpec> changed{from.spec};
  changed.front().state<Field>(!is_on);
  return changed;
}

/// Each module is left out in turn, and then a single one takes the place of all.
std::vector<JobSpec> with_fewer_modules(const Finalist& from) {
  const Job& job = from.estimate.job;
  const std::uint32_t all = job.training.recompute_modules.bits;
  std::vector<JobSpec> changed;
  const auto add = [&](std::uint32_t bits) {
    if (bits != 0 && all != 0 && bits != all)
      changed.emplace_back(from.spec).state<&Training::recompute_modules>({bits});
  };
  for (std::uint32_t bit = 1; bit <= all; bit *= 2) add(all & ~bit);
  add(1U << static_cast<unsigned>(Module::Norm));
  if (job.model->moe) add(1U << static_cast<unsigned>(Module::MoeAct));
  return changed;
}

class Finisher {
 public:
  Finisher(JobSpec start, const OpenSettings& open, std::span<const RolloutChoice> rollouts,
           const SearchOptions& options)
      : open_(open), rollouts_(rollouts), options_(options) {
    best_.estimate = estimate(resolve(start), {}, &lowerings_);
    best_.spec = std::move(start);
    std::ranges::copy(tuned_keys(), std::back_inserter(keys_));
    std::erase_if(keys_, [&](JobKey key) { return !open_.is_open(key); });
  }

  JobSpec run() && {
    for (bool goes_on = true; goes_on && !options_.is_stopped(); goes_on = make_room()) vary_each();
    return std::move(best_.spec);
  }

 private:
  [[nodiscard]] std::pair<double, double> cost(const Estimate& estimate) const {
    if (options_.ranking == Ranking::Leanest) return {overflow(estimate).real(), estimate.step_time.value};
    return {estimate.step_time.value, estimate.peak_device.real()};
  }

  [[nodiscard]] bool fits(const Estimate& estimate) const {
    return options_.ranking == Ranking::Leanest || options_.fit.accepts(estimate);
  }

  /// Goes round the keys until it has tried each since the last gain.
  void vary_each() {
    for (std::size_t i = 0, idle = 0; idle < keys_.size() && !options_.is_stopped(); ++i) {
      const JobKey key = keys_[i % keys_.size()];
      const double before = cost(best_.estimate).first;
      for (JobSpec& changed : changes_of(key, best_)) {
        std::optional<Finalist> other = tried(std::move(changed), key, best_);
        if (!other || !beats_best(*other, key)) continue;
        if (fits(other->estimate)) {
          best_ = *std::move(other);
        } else {
          too_large_.emplace_back(key, *std::move(other));
        }
        if (settings()[key].is_of_rollout() && cost(best_.estimate).first < before) break;
      }
      idle = cost(best_.estimate).first < before ? 1 : idle + 1;
    }
  }

  /// Tries every second change on each that is faster but does not fit. Returns whether a pair gains.
  bool make_room() {
    const double before = cost(best_.estimate).first;
    for (const auto& [first, large] : std::exchange(too_large_, {})) {
      if (cost(large.estimate) < cost(best_.estimate)) take_best_change(large, first);
    }
    return cost(best_.estimate).first < before;
  }

  void take_best_change(const Finalist& from, JobKey kept) {
    std::vector<std::pair<JobKey, JobSpec>> changes;
    for (const JobKey key : keys_) {
      if (key == kept || settings()[key].is_of_rollout()) continue;
      for (JobSpec& changed : changes_of(key, from)) changes.emplace_back(key, std::move(changed));
    }
    std::vector<std::optional<Finalist>> others(changes.size());
    for_each_index(changes.size(), options_.threads,
                   [&](std::size_t i) { others[i] = tried(changes[i].second, changes[i].first, from); });
    for (std::optional<Finalist>& other : others) {
      if (other && fits(other->estimate) && cost(other->estimate) < cost(best_.estimate))
        best_ = *std::move(other);
    }
  }

  /// The framework's default wins a tie.
  [[nodiscard]] bool beats_best(const Finalist& other, JobKey key) const {
    const auto order = cost(other.estimate) <=> cost(best_.estimate);
    return other.spec.stated.test(key) ? std::is_lt(order) : std::is_lteq(order);
  }

  [[nodiscard]] std::vector<JobSpec> changes_of(JobKey key, const Finalist& from) const {
    const Job& job = from.estimate.job;
    if (key == key_of<&Overlap::grad_reduce>())
      return flipped<&Overlap::grad_reduce>(from, has_replicas(job));
    if (key == key_of<&Overlap::param_gather>())
      return flipped<&Overlap::param_gather>(from, has_replicas(job) && job.parallel.zero > 0);
    if (key == key_of<&Overlap::pp>()) return flipped<&Overlap::pp>(from, job.parallel.pp > 1);
    if (key == key_of<&Training::recompute_modules>()) return with_fewer_modules(from);
    if (settings()[key].is_of_rollout()) return with_faster_rollouts(from);
    std::vector<JobSpec> changed;
    for (const SettingValue* value : open_.for_job(job)) {
      if (value->key == key && value->use != SettingUse::Resort && !value->is_in(job))
        changed.emplace_back(from.spec).state(key, value->value);
    }
    if (from.spec.stated.test(key)) changed.emplace_back(from.spec).forget(key);
    return changed;
  }

  /// From the fastest down.
  [[nodiscard]] std::vector<JobSpec> with_faster_rollouts(const Finalist& from) const {
    const auto is_taken = [&](const SettingValue* value) {
      return value == nullptr || value->is_in(from.estimate.job);
    };
    std::vector<JobSpec> changed;
    for (auto choice = rollouts_.rbegin();
         choice != rollouts_.rend() && !std::ranges::all_of(*choice, is_taken); ++choice)
      state_values(changed.emplace_back(from.spec), *choice);
    return changed;
  }

  /// Whether the job keeps a value that was chosen under a condition that no longer holds.
  [[nodiscard]] bool strands_a_choice(const Job& changed, const Finalist& from) const {
    return std::ranges::any_of(open_.for_job(from.estimate.job), [&](const SettingValue* value) {
      return !value->when.holds(changed) && from.spec.stated.test(value->key) && value->is_in(changed);
    });
  }

  std::optional<Finalist> tried(JobSpec changed, JobKey key, const Finalist& from) {
    std::optional<ResolvedSpec> layout = if_sound(std::move(changed), key);
    if (!layout || strands_a_choice(layout->job, from) ||
        !can_state(options_.tool_states, layout->spec, layout->job))
      return std::nullopt;
    try {
      return Finalist{std::move(layout->spec), estimate(layout->job, {}, &lowerings_)};
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  const OpenSettings& open_;
  std::span<const RolloutChoice> rollouts_;
  const SearchOptions& options_;
  std::vector<JobKey> keys_{key_of<&Overlap::grad_reduce>(), key_of<&Overlap::param_gather>(),
                            key_of<&Overlap::pp>()};
  LoweringCache lowerings_;
  Finalist best_;
  std::vector<std::pair<JobKey, Finalist>> too_large_;  // each with the key whose change made it so
};

}  // namespace

JobSpec finished(JobSpec start, const OpenSettings& open, std::span<const RolloutChoice> rollouts,
                 const SearchOptions& options) {
  return Finisher(std::move(start), open, rollouts, options).run();
}

}  // namespace rankcast
