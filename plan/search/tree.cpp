// Every stem first gets a lower bound, from one lowering that it shares with its relatives. Then the branches
// with the lowest bounds take their next steps, in rounds: all in a round see the leaders as they stood when
// it began. So a stem is opened only if it may hold a plan, and no result depends on the number of threads.
#include "plan/search/tree.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "job/threads.h"

namespace rankcast {
namespace {

constexpr std::int64_t kEffortOfStem = 12;
constexpr std::int64_t kPatience = 4;
constexpr std::size_t kFirstRound = 2;
constexpr std::size_t kLargestRound = 24;
/// By `Subtree::Step`: the branches that a round takes for each unit of its size.
constexpr std::array<std::size_t, 3> kSharesOfRound{1, 16, 6};

class Tree {
 public:
  Tree(const OpenSettings& open, const SearchGround& ground, Leaders& leaders)
      : open_(open),
        ground_(ground),
        options_(ground.options),
        leaders_(leaders),
        by_memory_(ground.goes_by_memory()),
        allowance_(ground.most_effort - ground.effort) {}

  TreeResult run(std::span<const OpenSlice> slices, std::span<const SettingValue* const> resorts) && {
    std::vector<Sprouts> all(slices.size());
    std::atomic<std::size_t> done = 0;
    for_each_index(slices.size(), options_.threads, [&](std::size_t i) {
      if (!options_.is_stopped()) all[i] = sprout(slices[i], resorts, open_, ground_);
      report(0, ++done, slices.size());
    });
    for (Sprouts& sprouts : all) {
      result_.considered += sprouts.considered;
      ground_.effort += kEffortOfStem * sprouts.considered;
      for (std::size_t i = 0; i < sprouts.stems.size(); ++i) {
        push({.bound = sprouts.bounds[i], .stem = stems_.size()});
        stems_.push_back(std::move(sprouts.stems[i]));
      }
    }
    sprouted_ = ground_.effort;
    grow_all();
    return result_;
  }

 private:
  /// The stems and their growth each count as half of the work.
  void report(int half, std::size_t done, std::size_t all) const {
    if (options_.progress && ground_.attempt == 0)
      options_.progress((half + static_cast<double>(done) / static_cast<double>(all)) / 2);
  }

  /// The order of the heaps.
  [[nodiscard]] auto comes_later() const {
    return [this](const Subtree& a, const Subtree& b) {
      const auto order = [&](const Subtree& branch) {
        return std::tuple(by_memory_ ? branch.bound.memory : Bytes{}, branch.bound.pace, branch.bound.memory,
                          branch.stem, branch.sharding_index, branch.rung, branch.swaps, branch.origin);
      };
      return order(b) < order(a);
    };
  }

  void push(Subtree branch) {
    std::vector<Subtree>& queue = queues_.at(static_cast<std::size_t>(branch.step));
    queue.push_back(std::move(branch));
    std::ranges::push_heap(queue, comes_later());
  }

  [[nodiscard]] std::size_t waiting() const {
    return queues_[0].size() + queues_[1].size() + queues_[2].size();
  }

  /// The best branches at each step, the costliest step first. Bounds tighten from step to step, so a single
  /// order would open every stem before it simulated one layout, and have nothing to prune by meanwhile.
  std::vector<Subtree> next_round(std::size_t size) {
    std::vector<Subtree> round;
    for (std::size_t step = 0; step < queues_.size(); ++step) {
      std::vector<Subtree>& queue = queues_.at(step);
      const std::size_t end = round.size() + size * kSharesOfRound.at(step);
      for (; !queue.empty() && round.size() < end; queue.pop_back()) {
        std::ranges::pop_heap(queue, comes_later());
        if (leaders_.might_take(queue.back().bound)) round.push_back(std::move(queue.back()));
      }
    }
    return round;
  }

  /// Without a plan only a search on the side gives up, and later.
  [[nodiscard]] bool is_spent() const {
    if (options_.exhaustive || options_.takes_any) return false;
    const std::int64_t grown = ground_.effort - sprouted_;
    if (!options_.is_aside) return !leaders_.list().empty() && ground_.effort > ground_.most_effort;
    return grown > allowance_ * (leaders_.list().empty() ? kPatience : 1);
  }

  void grow_all() {
    std::size_t done = 0;
    for (std::size_t size = kFirstRound; waiting() > 0 && !options_.is_stopped();) {
      if (options_.takes_any && !leaders_.list().empty()) return;
      if (is_spent()) return note_unexplored();
      const std::vector<Subtree> round = next_round(size);
      std::vector<Growth> growths(round.size());
      for_each_index(round.size(), options_.threads, [&](std::size_t i) {
        growths[i] = grow(round[i], stems_[round[i].stem], ground_, leaders_);
      });
      for (Growth& growth : growths) {
        result_.considered += growth.considered;
        result_.simulated += growth.simulated;
        for (const Contender& contender : growth.contenders) leaders_.offer(contender);
        for (Subtree& branch : growth.branches) push(std::move(branch));
      }
      size = std::min(size + 1, kLargestRound);
      done += round.size();
      if (!leaders_.list().empty()) report(1, done, done + waiting());
    }
  }

  void note_unexplored() {
    for (const Subtree& branch : queues_ | std::views::join) {
      if (leaders_.might_take(branch.bound))
        result_.unexplored = std::min(result_.unexplored.value_or(branch.bound.pace), branch.bound.pace);
    }
  }

  const OpenSettings& open_;
  const SearchGround& ground_;
  const SearchOptions& options_;
  Leaders& leaders_;
  bool by_memory_;
  std::int64_t allowance_;     // a search on the side gets so little that it has all of it to grow its stems
  std::int64_t sprouted_ = 0;  // the effort when that began
  std::vector<GrownStem> stems_;
  std::array<std::vector<Subtree>, 3> queues_;  // heaps, by `Subtree::Step`
  TreeResult result_;
};

}  // namespace

TreeResult search_tree(std::span<const OpenSlice> slices, std::span<const SettingValue* const> resorts,
                       const OpenSettings& open, const SearchGround& ground, Leaders& leaders) {
  return Tree(open, ground, leaders).run(slices, resorts);
}

}  // namespace rankcast
