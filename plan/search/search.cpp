// A search makes one attempt on the usual layouts, and further ones only where that is not enough: with slow
// ways to save memory, and then with unusual degrees. The best layouts of all attempts are then finished.
#include "plan/search/search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "job/confidence.h"
#include "job/loader.h"
#include "job/threads.h"
#include "model/program.h"
#include "plan/program/search.h"
#include "plan/search/finish.h"
#include "plan/search/opening.h"
#include "plan/search/rollouts.h"
#include "plan/search/tree.h"

namespace rankcast {

struct SearchCache {
  Outlines outlines;
  Effort effort = 0;
  /// The flag says whether their kernels were timed.
  std::map<std::tuple<Reach, bool, SequenceSplits>, std::vector<OpenSlice>> slices;
  std::map<std::array<std::int64_t, 4>, std::shared_ptr<LoadCache>> loads;  // by tp, cp, ep and etp
  std::shared_ptr<const Cluster> cluster;                                   // of the latest search

  /// On more of the same nodes a pass takes no less, as its groups lie alike and the slowest GPU is no
  /// faster. So there the loads are still lower bounds.
  void move_to(const std::shared_ptr<const Cluster>& next) {
    const std::shared_ptr<const Cluster> last = std::exchange(cluster, next);
    if (!last || *last == *next) return;
    slices.clear();
    Cluster grown = *last;
    grown.nodes = std::max(grown.nodes, next->nodes);
    if (!(grown == *next && last->uniform() && next->uniform())) loads.clear();
  }

  /// The values of a `search` map may bear on loads in any way, so such slices share none.
  std::shared_ptr<LoadCache> loads_of(const Job& slice) {
    const Parallel& parallel = slice.parallel;
    std::shared_ptr<LoadCache>& known = loads[{parallel.tp, parallel.cp, parallel.ep, parallel.etp}];
    if (!known || slice.search) known = std::make_shared<LoadCache>(effort);
    return known;
  }
};

namespace {

constexpr double kUsualEffort = 3e6;
/// Of that, what an attempt gets although the earlier ones have spent it all.
constexpr double kLeastShare = 1.0 / 32;
constexpr std::size_t kMostFinalists = 16;
/// Estimates of offloading are off by about this share, so a plan must gain more to be worth it.
constexpr double kResortGain = 0.1;

/// A rough survey passes over the layouts that cannot gain this share, and so reaches more meshes.
constexpr double kSurveyTolerance = 0.03;

using Resorts = std::vector<const SettingValue*>;

/// It is after many layouts, and none of them is the plan.
bool is_survey(const SearchOptions& options) {
  return options.ranking == Ranking::Frontier || (options.is_aside && options.ranking == Ranking::Distinct);
}

Leaders pool_for(const SearchOptions& options) {
  Leaders asked(options.ranking, options.top, options.is_narrow && is_survey(options) ? kSurveyTolerance : 0);
  if (asked.ranks_memory() || options.takes_any || options.is_aside) return asked;
  return {Ranking::Both, std::max(options.top, options.finalists)};
}

/// Unless the job or its framework leaves no other slices with tensor parallelism.
void drop_split_experts(std::vector<OpenSlice>& slices) {
  const auto splits_only_attention = [](const OpenSlice& slice) {
    return slice.spec.job.parallel.tp > 1 && slice.spec.job.parallel.etp == 1;
  };
  if (std::ranges::any_of(slices, splits_only_attention))
    std::erase_if(slices, [](const OpenSlice& slice) { return slice.spec.job.parallel.etp > 1; });
}

class Search {
 public:
  Search(const JobSpec& spec, const SearchOptions& options, SearchCache& cache)
      : spec_(spec),
        options_(options),
        open_(spec, options.without, options.tool_states),
        cache_(cache),
        ground_{options, cache.outlines, cache.effort, parameter_count(*spec.job.model), 0, options.slowest},
        leaders_(pool_for(options)) {}

  SearchResult run() && {
    cache_.effort = 0;
    cache_.move_to(spec_.job.cluster);
    std::vector<OpenSlice> usual = slices(Reach::Usual, /*times=*/options_.widens || !options_.takes_any);
    if (options_.ranking == Ranking::Leanest) {
      const std::vector<Resorts> all = resorts_for(usual);
      for (auto resorts = all.rbegin(); resorts != all.rend(); ++resorts)
        attempt(usual, *resorts, all.rend() - resorts);
    }
    attempt(usual, {});
    try_larger_shares(usual);
    if (options_.widens && options_.ranking != Ranking::Leanest) widen(usual);
    finish();
    result_.interrupted = options_.is_stopped();
    return std::move(result_);
  }

 private:
  std::vector<OpenSlice> slices(Reach reach, bool times) {
    const auto [entry, is_new] = cache_.slices.try_emplace({reach, times, options_.splits});
    if (is_new) {
      std::vector<JobSpec> wanted = slices_of(spec_, reach);
      std::erase_if(wanted, [&](const JobSpec& slice) {
        return !options_.splits.empty() && !options_.splits.contains(split_of(slice.job));
      });
      for (JobSpec& slice : opened_slices(wanted, open_, times, cache_.outlines, options_.threads)) {
        std::shared_ptr<LoadCache> loads = cache_.loads_of(slice.job);
        entry->second.push_back({std::move(slice), std::move(loads)});
      }
    }
    std::vector<OpenSlice> all = entry->second;
    for (const OpenSlice& slice : all) slice.loads->forget_payments();
    if (options_.is_narrow) drop_split_experts(all);
    if (reach == Reach::Usual && !all.empty())
      rollouts_ =
          rollout_choices(sample_of(all.front().spec, cache_.outlines).value(), open_, options_.threads);
    take_rollout(all, 0);
    return all;
  }

  /// States one of `rollouts_` in each slice, where there are any.
  void take_rollout(std::vector<OpenSlice>& slices, std::size_t index) {
    if (slices.empty()) return;
    for (OpenSlice& slice : slices) {
      if (index < rollouts_.size()) state_values(slice.spec, rollouts_[index]);
    }
    const std::optional<ResolvedSpec> sample = sample_of(slices.front().spec, cache_.outlines);
    if (sample && sample->job.rollout && !spec_.job.search) ground_.generation = generation_of(sample->job);
  }

  /// An engine that stays awake takes its share from the trainer, so each share has a best layout of its own.
  /// One that sleeps is given more as the layouts are finished.
  void try_larger_shares(std::vector<OpenSlice>& slices) {
    if (leaders_.list().empty() || leaders_.ranks_memory() || rollouts_.size() < 2) return;
    const Rollout rollout = resolve(*leaders_.list().front().spec).rollout.value_or(Rollout{});
    for (std::size_t i = 1; i < rollouts_.size() && !rollout.sleep && rollout.gpus == 0; ++i) {
      take_rollout(slices, i);
      attempt(slices, {}, static_cast<std::ptrdiff_t>(rollouts_.size() - 1 - i));
    }
    take_rollout(slices, 0);
  }

  /// It shares the effort that is left with the `further` attempts to come.
  void attempt(const std::vector<OpenSlice>& slices, const Resorts& resorts, std::ptrdiff_t further = 0) {
    const double all = kUsualEffort * options_.effort;
    ground_.most_effort =
        cache_.effort +
        std::llround(std::max((all - real(cache_.effort)) / real(further + 1), all * kLeastShare));
    if (options_.is_stopped() || (options_.takes_any && !leaders_.list().empty())) return;
    const TreeResult found = search_tree(slices, resorts, open_, ground_, leaders_);
    ++ground_.attempt;
    result_.considered += found.considered;
    result_.simulated += found.simulated;
    if (found.unexplored) unexplored_ = std::min(unexplored_.value_or(*found.unexplored), *found.unexplored);
  }

  /// Each value alone, and then the last of each key together.
  std::vector<Resorts> resorts_for(const std::vector<OpenSlice>& slices) {
    std::vector<Resorts> all;
    if (!options_.widens || slices.empty()) return all;
    const ResolvedSpec sample = sample_of(slices.front().spec, cache_.outlines).value();
    Resorts together;
    for (const SettingValue* value : open_.for_job(sample.job, SettingUse::Resort)) {
      JobSpec spec = slices.front().spec;
      spec.state(value->key, value->value);
      if (!spec.states<&Training::recompute>() && !sample_of(spec, cache_.outlines))
        spec.state<&Training::recompute>(Recompute::Full);
      if (!sample_of(spec, cache_.outlines)) continue;
      all.push_back({value});
      std::erase_if(together, [&](const SettingValue* other) { return other->key == value->key; });
      together.push_back(value);
    }
    if (together.size() > 1) all.push_back(together);
    return all;
  }

  /// Whether offloading could spare the best layout so far enough of its step. It takes the place of
  /// recomputation.
  bool calls_for_resorts() {
    if (leaders_.list().empty()) return true;
    if (leaders_.ranks_memory() || options_.takes_any || unexplored_) return false;
    const Estimate best = estimate(resolve(*leaders_.list().front().spec));
    ground_.slowest = best.step_time * (1 - kResortGain);
    return busiest_rank(best).time.recompute > best.step_time * kResortGain;
  }

  void widen(const std::vector<OpenSlice>& usual) {
    const bool has_plan = !leaders_.list().empty();
    if (!calls_for_resorts()) return;
    const std::vector<Resorts> all = resorts_for(usual);
    std::vector<OpenSlice> wide;
    if (!has_plan) {
      // The fastest dispatcher or kind of context parallelism need not be the smallest.
      wide = slices(Reach::Wide, /*times=*/false);
      attempt(wide, {});
      if (!calls_for_resorts()) return;
    }
    for (const Resorts& resorts : all) attempt(usual, resorts, &all.back() - &resorts);
    if (leaders_.list().empty() && !all.empty()) attempt(wide, all.back());
  }

  void finish() {
    std::vector<Contender> pool = leaders_.list();
    std::vector<Estimate> estimates(pool.size());
    for_each_index(pool.size(), options_.threads, [&](std::size_t i) {
      const bool is_finished = !options_.takes_any && !is_survey(options_) && i < kMostFinalists;
      estimates[i] = estimate(
          resolve(is_finished ? finished(*pool[i].spec, open_, rollouts_, options_) : *pool[i].spec));
      pool[i].score.pace = estimates[i].step_time / tokens_of(estimates[i].job);
      pool[i].score.memory = ranked_memory(estimates[i]);
    });
    if (unexplored_ && !pool.empty())
      result_.gap = std::max(0.0, 1 - *unexplored_ / leaders_.list().front().score.pace);
    Leaders asked(options_.ranking, options_.top);
    for (const Contender& contender : pool) asked.offer(contender);
    for (const Contender& leader : asked.list())
      result_.plans.push_back(
          std::move(estimates[std::ranges::find(pool, leader.spec, &Contender::spec) - pool.begin()]));
  }

  const JobSpec& spec_;
  const SearchOptions& options_;
  OpenSettings open_;
  SearchCache& cache_;
  SearchGround ground_;
  Leaders leaders_;
  std::vector<RolloutChoice> rollouts_;
  std::optional<Seconds> unexplored_;
  SearchResult result_;
};

}  // namespace

bool FitRule::accepts(const Job& job, const RankMemory& memory) const {
  const Bytes margin = allow_tight ? Bytes{} : memory_margin(job, memory);
  return memory.capacity - memory.device >= std::max(margin, kept_free(memory.capacity));
}

bool FitRule::accepts(const Estimate& estimate) const {
  return estimate.fits && std::ranges::all_of(estimate.ranks, [&](const RankEstimate& rank) {
           return accepts(estimate.job, rank.memory);
         });
}

std::shared_ptr<SearchCache> new_search_cache() { return std::make_shared<SearchCache>(); }

SearchResult search(const JobSpec& spec, const SearchOptions& options, SearchCache* cache) {
  if (spec.job.program) return search_program(spec, options);
  SearchCache own;
  return Search(spec, options, cache != nullptr ? *cache : own).run();
}

}  // namespace rankcast
