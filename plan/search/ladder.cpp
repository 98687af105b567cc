#include "plan/search/ladder.h"

#include <array>

#include "job/loader.h"

namespace rankcast {
namespace {

class LadderBuilder {
 public:
  LadderBuilder(const ResolvedSpec& sample, const OpenSettings& open, Rungs rungs)
      : sample_(sample),
        values_(open.for_job(sample.job, SettingUse::Memory)),
        rungs_(rungs),
        chose_graphs_(open.is_open(key_of<&Training::cuda_graphs>()) &&
                      !sample.job.training.cuda_graphs.empty()) {}

  Ladder build() && {
    std::optional<std::size_t> root = add_recomputation(std::nullopt, nullptr);
    for (const SettingValue* value : values_) {
      if (value->key == key_of<&Training::loss_chunks>()) root = add_recomputation(root, value);
    }
    if (ladder_.empty()) ladder_.emplace_back();
    return std::move(ladder_);
  }

 private:
  /// Returns the new rung, or its parent where it cannot be launched.
  std::optional<std::size_t> add(std::optional<std::size_t> parent, Rung rung) {
    const auto is_launched = [&] {
      JobSpec spec = sample_.spec;
      rung.state_in(spec);
      return try_resolve(spec).has_value();
    };
    if (!is_launched()) {
      rung.drops_graphs = chose_graphs_;
      if (!chose_graphs_ || !is_launched()) return parent;
    }
    if (parent) ladder_[*parent].children.push_back(ladder_.size());
    ladder_.push_back(std::move(rung));
    return ladder_.size() - 1;
  }

  /// Returns the first of the new rungs, or `parent` where there are none.
  std::optional<std::size_t> add_recomputation(std::optional<std::size_t> parent,
                                               const SettingValue* chunks) {
    using enum Recompute;
    const JobSpec& spec = sample_.spec;
    const std::size_t first = ladder_.size();
    const auto chain = [&](std::optional<std::size_t> from,
                           std::initializer_list<std::optional<Recompute>> modes) {
      for (const std::optional<Recompute> mode : modes) {
        if (rungs_ == Rungs::All && mode.value_or(spec.job.training.recompute) == Full && trains(spec.job) &&
            !spec.states<&Training::recompute_layers>())
          from = add(from, {.recompute = mode, .loss_chunks = chunks, .partial = true});
        from = add(from, {.recompute = mode, .loss_chunks = chunks});
      }
      return from;
    };
    const bool is_open = trains(spec.job) && !spec.states<&Training::recompute>();
    if (is_open && rungs_ == Rungs::Leanest && chain(parent, {Full}) != parent) return first;
    if (!is_open) {
      chain(parent, {std::nullopt});
    } else if (const auto root = spec.states<&Training::recompute_layers>() ? parent : chain(parent, {None});
               root == parent) {
      chain(parent, {Op, Full});
    } else {
      std::optional<std::size_t> last = root;
      for (const SettingValue* value : values_) {
        if (value->key == key_of<&Training::recompute_modules>())
          last = add(last, {.recompute = None, .modules = value, .loss_chunks = chunks});
      }
      chain(keeps_scores(sample_.job.training.attention) ? chain(root, {Selective}) : root, {Op});
      chain(root, {Full});
    }
    return ladder_.size() > first ? std::optional(first) : parent;
  }

  const ResolvedSpec& sample_;
  std::vector<const SettingValue*> values_;
  Rungs rungs_;
  bool chose_graphs_;
  Ladder ladder_;
};

}  // namespace

void Rung::state_in(JobSpec& spec) const {
  if (recompute) spec.state<&Training::recompute>(*recompute);
  if (drops_graphs) spec.forget<&Training::cuda_graphs>();
  if (partial) spec.state<&Training::recompute_layers>(1);
  state_values(spec, std::array{modules, loss_chunks});
}

Ladder ladder_of(const ResolvedSpec& sample, const OpenSettings& open, Rungs rungs) {
  return LadderBuilder(sample, open, rungs).build();
}

std::vector<Swap> swaps_of(const ResolvedSpec& sample, const OpenSettings& open) {
  std::vector<Swap> swaps;
  for (const JobKey key : timed_keys()) {
    if (!open.is_open(key) || !sample.spec.stated.test(key)) continue;
    swaps.push_back({key});
    for (const SettingValue* value : open.for_job(sample.job)) {
      if (value->key == key && value->use != SettingUse::Finish && !value->is_in(sample.job))
        swaps.push_back({key, value});
    }
  }
  return swaps;
}

}  // namespace rankcast
