// Changes are made to the job as it was stated, exactly as --set makes them, so defaults follow as they
// would.
#include "plan/advice/advice.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "job/loader.h"
#include "job/threads.h"
#include "plan/advice/levers.h"
#include "plan/settings.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostOfAKind = 5;
constexpr int kLongestCombination = 6;
constexpr double kLeastGain = 0.005;                  // of the step
constexpr double kCheapFix = 0.1;                     // of the step: no combination is sought beside one
constexpr std::int64_t kMostPassesAdvised = 1 << 19;  // advice takes a few hundred estimates
constexpr std::size_t kMostClassesTried = 256;
constexpr std::int64_t kMostPassesConfirmed = 1 << 21;  // of a chunk, over all classes of ranks

bool is_advisable(const Job& job) {
  return job.model &&
         job.parallel.pp * job.parallel.virtual_stages * job.training.grad_accum <= kMostPassesAdvised;
}

bool fits(const Advice& advice) { return advice.estimate.verdict == Verdict::Fits; }

bool changes_optimizer(const Advice& advice) {
  return std::ranges::any_of(
      advice.changes, [](const Override& change) { return change.key.starts_with("training.optimizer"); });
}

/// The later value of a key stands.
Overrides followed_by(Overrides first, const Overrides& second) {
  std::erase_if(first, [&](const Override& change) {
    return std::ranges::count(second, change.key, &Override::key) > 0;
  });
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Advice> best_of_each_kind(std::vector<Advice> all) {
  std::ranges::stable_sort(
      all, {}, [](const Advice& advice) { return std::pair(advice.kind, advice.estimate.step_time); });
  std::vector<Advice> kept;
  for (Advice& advice : all) {
    if (std::cmp_less(std::ranges::count(kept, advice.kind, &Advice::kind), kMostOfAKind))
      kept.push_back(std::move(advice));
  }
  return kept;
}

/// Every slow GPU splits the ranks into more classes, and advice takes a few hundred estimates. So where
/// there are many classes, changes are tried on the same GPUs without their faults, which have no bearing on
/// memory.
bool is_tried_without_faults(const Estimate& current) { return current.ranks.size() > kMostClassesTried; }

Job without_faults(Job job) {
  auto cluster = std::make_shared<Cluster>(*job.cluster);
  std::erase_if(cluster->odd_ranks, [](const OddRanks& odd) { return odd.traits.gpu == 0; });
  for (OddRanks& odd : cluster->odd_ranks) odd.traits = {.gpu = odd.traits.gpu};
  job.cluster = std::move(cluster);
  return job;
}

class Adviser {
 public:
  Adviser(const JobDocument& job, const Estimate& current, const StateTest& tool_states)
      : job_(job),
        tool_states_(tool_states),
        stated_(current),
        drops_faults_(is_tried_without_faults(current)),
        current_(drops_faults_ ? estimate(without_faults(current.job)) : current),
        forks_(try_resolve(read_job(job.document, job.folder)) ? Forks::Rejected : Forks::Allowed) {}

  [[nodiscard]] std::vector<Advice> to_fit() const {
    const Advice unchanged{.estimate = current_};
    std::vector<Advice> found;
    for (const Lever& lever : memory_levers(current_.job)) {
      if (std::optional<Advice> fix = gentlest_fix(unchanged, lever)) found.push_back(std::move(*fix));
    }
    const auto has_setting_within = [&](Seconds time) {
      return std::ranges::any_of(found, [&](const Advice& fix) {
        return fix.kind == AdviceKind::Setting && fix.estimate.step_time <= time;
      });
    };
    if (!has_setting_within(current_.step_time * (1 + kCheapFix))) {
      std::optional<Advice> several = combination(unchanged);
      if (several && !has_setting_within(several->estimate.step_time)) found.push_back(std::move(*several));
    }
    if (!has_setting_within(current_.step_time * (1 + kCheapFix)) &&
        std::ranges::none_of(found, changes_optimizer)) {
      std::optional<Advice> several = with_small_optimizer();
      if (several && !has_setting_within(several->estimate.step_time)) found.push_back(std::move(*several));
    }
    // Adapters are another way to train, and no fix where a setting will do.
    if (has_setting_within(current_.step_time * 2.0)) {
      std::erase_if(found, [](const Advice& fix) {
        return fix.kind == AdviceKind::Training && !changes_optimizer(fix);
      });
    }
    return confirmed(best_of_each_kind(std::move(found)), std::nullopt);
  }

  [[nodiscard]] std::vector<Advice> for_speed() const {
    std::vector<Advice> found;
    for (const Lever& lever : speed_levers(current_.job)) {
      std::optional<Advice> best;
      for (const Overrides& changes : lever.notches) {
        std::optional<Advice> advice = tried(changes, lever.kind);
        const Seconds to_beat = best ? best->estimate.step_time : current_.step_time * (1 - kLeastGain);
        if (advice && fits(*advice) && advice->estimate.step_time < to_beat) best = std::move(advice);
      }
      if (best) found.push_back(std::move(*best));
    }
    return confirmed(best_of_each_kind(std::move(found)), stated_.step_time * (1 - kLeastGain));
  }

 private:
  /// With the estimates on the cluster as it is, of those that still fit there and beat the time. Where such
  /// an estimate is slow, only the best few are kept.
  [[nodiscard]] std::vector<Advice> confirmed(std::vector<Advice> all, std::optional<Seconds> to_beat) const {
    if (!drops_faults_) return all;
    const Job& job = stated_.job;
    const std::int64_t passes =
        std::ssize(stated_.ranks) * job.parallel.virtual_stages * job.training.grad_accum;
    all.resize(std::min<std::size_t>(all.size(), std::max<std::int64_t>(1, kMostPassesConfirmed / passes)));
    for_each_index(all.size(), [&](std::size_t i) { all[i].estimate = estimate(*launched(all[i].changes)); });
    std::erase_if(all, [&](const Advice& advice) {
      return !fits(advice) || (to_beat && advice.estimate.step_time >= *to_beat);
    });
    return best_of_each_kind(std::move(all));
  }

  /// Adds the batch to the changes where it would otherwise follow the layout.
  [[nodiscard]] std::optional<Job> launched(Overrides& changes) const {
    const JobDocument document = changed(job_, changes);
    const JobSpec spec = read_job(document.document, document.folder);
    std::optional<Job> job = try_resolve(spec, forks_);
    const auto is_doubtful = [&](const Override& change) {
      const std::optional<JobKey> key = find_setting(change.key);
      return key && std::ranges::count(tuned_keys(), *key) > 0 && is_warned_of(*spec.profile, *job, *key);
    };
    if (job && (std::ranges::any_of(changes, is_doubtful) || !can_state(tool_states_, spec, *job)))
      return std::nullopt;
    const std::int64_t batch = current_.job.training.global_batch;
    if (!job || job->training.global_batch == batch) return job;
    changes.push_back({"training.global_batch", Node::integer(batch)});
    return launched(changes);
  }

  [[nodiscard]] std::optional<Advice> tried(Overrides changes, AdviceKind kind) const {
    try {
      const std::optional<Job> job = launched(changes);
      if (!job || !is_advisable(*job)) return std::nullopt;
      return Advice{std::move(changes), kind, estimate(drops_faults_ ? without_faults(*job) : *job)};
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// A long lever is bisected.
  [[nodiscard]] std::optional<Advice> gentlest_fix(const Advice& start, const Lever& lever) const {
    constexpr std::size_t kFew = 6;
    std::optional<Advice> fix;
    const auto falls_short = [&](const Overrides& notch) {
      std::optional<Advice> advice = tried(followed_by(start.changes, notch), lever.kind);
      if (!advice || !fits(*advice)) return true;
      fix = std::move(advice);
      return false;
    };
    const std::vector<Overrides>& notches = lever.notches;
    if (notches.size() <= kFew || lever.may_overshoot)
      return std::ranges::all_of(notches, falls_short) ? std::nullopt : fix;
    const bool found = !falls_short(notches.back()) &&
                       std::partition_point(notches.begin(), notches.end() - 1, falls_short) != notches.end();
    return found ? fix : std::nullopt;
  }

  /// The change that saves most memory for its time, among those that do not suffice.
  [[nodiscard]] std::optional<Advice> best_step(const Advice& from) const {
    std::optional<Advice> best;
    double best_rate = 0;
    for (const Lever& lever : memory_levers(from.estimate.job)) {
      if (lever.kind != AdviceKind::Setting) continue;
      for (const Overrides* notch : {&lever.notches.front(), &lever.notches.back()}) {
        std::optional<Advice> step = tried(followed_by(from.changes, *notch), lever.kind);
        if (!step || fits(*step)) continue;
        const double slowdown = std::max(0.0, step->estimate.step_time / from.estimate.step_time - 1);
        const double rate =
            (step->estimate.headroom - from.estimate.headroom).real() / (slowdown + kCheapFix);
        if (rate > best_rate) std::tie(best, best_rate) = std::pair(std::move(step), rate);
        if (lever.notches.size() == 1) break;
      }
    }
    return best;
  }

  [[nodiscard]] Advice without_idle_changes(Advice advice) const {
    for (std::size_t i = advice.changes.size(); i-- > 0;) {
      Overrides fewer = advice.changes;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      std::optional<Advice> simpler = tried(std::move(fewer), advice.kind);
      const bool is_as_good = simpler && fits(*simpler) &&
                              simpler->estimate.step_time <= advice.estimate.step_time * (1 + kLeastGain);
      if (is_as_good && simpler->changes.size() < advice.changes.size()) advice = std::move(*simpler);
    }
    return advice;
  }

  /// By one more setting.
  [[nodiscard]] std::optional<Advice> fastest_fix(const Advice& start) const {
    std::optional<Advice> best;
    for (const Lever& lever : memory_levers(start.estimate.job)) {
      std::optional<Advice> fix =
          lever.kind == AdviceKind::Setting ? gentlest_fix(start, lever) : std::nullopt;
      if (fix && (!best || fix->estimate.step_time < best->estimate.step_time)) best = std::move(fix);
    }
    return best;
  }

  /// Greedy: takes the best steps until one more lever is enough.
  [[nodiscard]] std::optional<Advice> combination(const Advice& start) const {
    std::optional<Advice> reached = start;
    for (int steps = 1; steps < kLongestCombination && (reached = best_step(*reached)); ++steps) {
      if (std::optional<Advice> best = fastest_fix(*reached)) return without_idle_changes(std::move(*best));
    }
    return std::nullopt;
  }

  /// Settings on top of an optimizer with less state, which alone is not enough.
  [[nodiscard]] std::optional<Advice> with_small_optimizer() const {
    for (const Lever& lever : result_levers(current_.job)) {
      for (const Overrides& notch : changes_optimizer({lever.notches.front()})
                                        ? std::span(lever.notches)
                                        : std::span<const Overrides>()) {
        const std::optional<Advice> start = tried(notch, AdviceKind::Training);
        if (!start) continue;
        std::optional<Advice> fix = fastest_fix(*start);
        fix = fix ? fix : combination(*start);
        if (!fix || !changes_optimizer(*fix)) return std::nullopt;
        fix->kind = AdviceKind::Training;
        return fix;
      }
    }
    return std::nullopt;
  }

  const JobDocument& job_;
  const StateTest& tool_states_;
  const Estimate& stated_;
  bool drops_faults_;
  Estimate current_;  // on the cluster that changes are tried on
  Forks forks_;       // a job that needs a fork already may go on needing one
};

}  // namespace

std::vector<Advice> advise_to_fit(const JobDocument& job, const Estimate& current,
                                  const StateTest& tool_states) {
  return is_advisable(current.job) ? Adviser(job, current, tool_states).to_fit() : std::vector<Advice>{};
}

std::vector<Advice> advise_for_speed(const JobDocument& job, const Estimate& current,
                                     const StateTest& tool_states) {
  return is_advisable(current.job) ? Adviser(job, current, tool_states).for_speed() : std::vector<Advice>{};
}

std::optional<double> imbalance_limit(const Estimate& current) {
  Job job = is_tried_without_faults(current) ? without_faults(current.job) : current.job;
  if (!is_advisable(job) || !job.model->moe || job.training.moe_capacity_factor || !current.fits)
    return std::nullopt;
  // At worst every token goes to one rank, once for each of its experts that the token may choose.
  const Moe& moe = *job.model->moe;
  const std::int64_t ep = job.parallel.ep;
  const std::int64_t worst = 100 * ep * std::min(moe.top_k, moe.experts / ep) / moe.top_k;
  const std::int64_t stated = std::llround(std::floor(100 * job.training.moe_imbalance.value_or(1)));
  const auto fits_at = [&](std::int64_t hundredths) {
    job.training.moe_imbalance = static_cast<double>(hundredths) / 100;
    return estimate(job).fits;
  };
  if (worst <= stated || fits_at(worst)) return std::nullopt;
  return static_cast<double>(*std::ranges::partition_point(std::views::iota(stated + 1, worst + 1), fits_at) -
                             1) /
         100;
}

}  // namespace rankcast
