#include "plan/search/branch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "job/loader.h"
#include "job/methods/passes.h"
#include "plan/search/trials.h"

namespace rankcast {
namespace {

// The costs of the parts of a search, in the units of `Effort`.
constexpr double kEffortOfStep = 20;
constexpr double kEffortOfResolving = 5;
constexpr double kEffortOfPipelines = 100;  // of a stem
constexpr double kEffortOfChunk = 0.015;    // in a lower bound

/// The most that a step can gain without the overlaps of `with_overlaps`, and so from fewer and larger
/// collectives: the time in which a rank waits for its host, or for the traffic that they hide.
Seconds waiting_time(const Estimate& estimate) {
  Seconds most;
  for (const RankEstimate& rank : estimate.ranks) {
    Seconds waits = rank.time.host_bound;
    for (std::size_t axis = 0; axis < rank.time.by_axis.size(); ++axis) {
      const std::string& name = estimate.axes[axis];
      if (name != "tp" && name != "ep" && name != "etp") waits += rank.time.by_axis[axis];
    }
    most = std::max(most, waits);
  }
  return most;
}

class Grower {
 public:
  Grower(const Subtree& branch, const GrownStem& stem, const SearchGround& ground, Leaders leaders)
      : branch_(branch),
        stem_(stem),
        ground_(ground),
        options_(ground.options),
        rung_(stem.slice->ladder[branch.rung]),
        limit_(stem.slice->limit),
        slack_(stem.slice->slack()),
        leaders_(std::move(leaders)) {}

  Growth run() && {
    if (branch_.step == Subtree::Step::Open) {
      open();
    } else {
      take_members();
    }
    ground_.effort += std::llround(effort_ + trials_.effort());
    return std::move(growth_);
  }

 private:
  using Member = Subtree::Member;

  /// Under one layout.
  struct Bound {
    Seconds pace;
    Bytes memory;   // on the device
    Bytes passing;  // as in `LowerBound`
  };

  /// What the lower bounds leave of a member on this rung.
  struct Room {
    int fewest = 0;  // of the counts of recomputed layers that may fit; above `most` where none may
    int most = 0;
    Seconds pace;  // at `fewest`, or at the last count where none may fit
    Bytes memory;  // at `most`
  };

  [[nodiscard]] bool may_place(Seconds pace, Bytes memory) const {
    return ground_.is_fast_enough(pace * tokens_) && leaders_.might_take({pace, memory, branch_.bound.mesh});
  }

  void open() {
    Subtree next = branch_;
    next.step = Subtree::Step::Bound;
    const auto shardings = shardings_of(stem_.stem);
    growth_.considered = std::ssize(shardings) - 1;
    effort_ += 2 * kEffortOfResolving * real(std::ssize(shardings));
    for (; next.sharding_index < shardings.size(); ++next.sharding_index) {
      const auto& [sharding, job] = shardings[next.sharding_index];
      tokens_ = tokens_of(job);
      next.sharding = sharding;
      next.bound = branch_.bound;
      if (!options_.exhaustive)
        next.bound.memory = std::max(next.bound.memory, least_state(job, ground_.parameters));
      if (!limit_.allows_state(job, ground_.parameters)) continue;
      if (stem_.slice->loads != nullptr && !options_.takes_any) {
        const Prospects prospects(job, *stem_.slice->loads, ground_.generation);
        if (!limit_.allows(least_state(job, ground_.parameters) - slack_, prospects.outside())) continue;
        next.bound.pace = std::max(next.bound.pace, prospects.of_any_cut().time / tokens_);
      }
      next.least_memory = next.bound.memory;
      if (!may_place(next.bound.pace, next.bound.memory)) continue;
      if (!next.pipelines) {
        next.pipelines =
            std::make_shared<const std::vector<PipelineChoice>>(pipelines_of(stem_.stem, ground_.outlines));
        effort_ += kEffortOfPipelines;
      }
      growth_.branches.push_back(next);
    }
  }

  [[nodiscard]] const PipelineChoice& pipeline_of(const Member& member) const {
    return (*branch_.pipelines)[member.pipeline];
  }

  [[nodiscard]] JobSpec spec_of(const Member& member) const {
    JobSpec spec = base_;
    pipeline_of(member).state_in(spec);
    return spec;
  }

  [[nodiscard]] std::vector<Member> listed_members() const {
    std::vector<Member> members = branch_.members;
    const bool is_first = branch_.step == Subtree::Step::Bound && branch_.is_root();
    for (std::size_t i = 0; is_first && i < branch_.pipelines->size(); ++i)
      members.push_back({i, branch_.bound.pace});
    return members;
  }

  [[nodiscard]] bool has_doubtful_swap(const Job& job) const {
    return std::ranges::any_of(swaps_,
                               [&](const Swap& swap) { return is_warned_of(*base_.profile, job, swap.key); });
  }

  /// Whether the framework launches the member on this rung. The first cut of a schedule stands for the rest
  /// here, and each is checked again as it is simulated.
  bool is_valid(const Member& member) {
    const PipelineChoice& pipeline = pipeline_of(member);
    const std::pair group(pipeline.cut->schedule, pipeline.overlaps_ep);
    if (job_ && (branch_.step == Subtree::Step::Try || branch_.is_root() || group == valid_group_))
      return true;
    if (group == invalid_group_) return false;
    std::optional<Job> job = try_resolve(spec_of(member));
    effort_ += kEffortOfResolving;
    if (job && has_doubtful_swap(*job)) job.reset();
    (job ? valid_group_ : invalid_group_) = group;
    if (!job || job_) return job.has_value();
    job_ = std::move(job);
    tokens_ = tokens_of(*job_);
    if (stem_.slice->loads == nullptr) return true;
    least_pace_ = bounds_.emplace(*job_, *stem_.slice->loads, ground_.generation).of_any_cut().time / tokens_;
    outside_ = bounds_->outside();
    return true;
  }

  [[nodiscard]] Bound bound_of(const Member& member, int recomputed) const {
    if (!bounds_) return {member.pace, branch_.least_memory};
    const PipelineChoice& pipeline = pipeline_of(member);
    effort_ += kEffortOfChunk * real(8 + std::ssize(pipeline.cut->layers_per_stage));
    const LowerBound bound = bounds_->of(*pipeline.outline, pipeline.cut->layers_per_stage,
                                         rung_.partial ? std::optional(recomputed) : std::nullopt);
    return {std::max(member.pace, bound.time / tokens_), bound.memory + outside_, bound.passing};
  }

  /// If `freed` were free besides.
  [[nodiscard]] Room room_of(const Member& member, Bytes freed = {}) const {
    const Cut& cut = *pipeline_of(member).cut;
    const std::int64_t longest = cut.layers_per_stage.empty()
                                     ? ceil_div(job_->model->layers, job_->parallel.pp * cut.virtual_stages)
                                     : std::ranges::max(cut.layers_per_stage);
    const int lowest = rung_.partial ? 1 : 0;
    const int most = rung_.partial ? static_cast<int>(longest) - 1 : 0;
    if (most < lowest) return {lowest, most, member.pace, branch_.least_memory};
    const auto may_fit = [&](const Bound& bound) {
      return limit_.allows(bound.memory - outside_ - freed, outside_, bound.passing - freed);
    };
    const Bound leanest = bound_of(member, most);
    if (!may_fit(leanest)) return {most + 1, most, leanest.pace, leanest.memory};
    const auto counts = std::views::iota(lowest, most);
    const auto misses = [&](int count) { return !may_fit(bound_of(member, count)); };
    const int fewest =
        lowest + static_cast<int>(std::ranges::partition_point(counts, misses) - counts.begin());
    return {fewest, most, fewest == most ? leanest.pace : bound_of(member, fewest).pace, leanest.memory};
  }

  /// This branch at another step, without members.
  [[nodiscard]] Subtree continued(Subtree::Step step) const {
    Subtree next = branch_;
    next.step = step;
    next.bound.memory = branch_.least_memory;
    next.members = {};
    return next;
  }

  void take_members() {
    base_ = stem_.stem.spec();
    branch_.sharding.state_in(base_);
    rung_.state_in(base_);
    for (std::size_t bits = branch_.swaps; bits != 0; bits &= bits - 1)
      swaps_.emplace_back(stem_.slice->swaps[std::countr_zero(bits)]).state_in(base_);
    tried_ = continued(Subtree::Step::Try);
    tried_.bound.memory = {std::numeric_limits<std::int64_t>::max()};
    if (branch_.step == Subtree::Step::Bound && branch_.is_root()) --growth_.considered;
    for (const Member& member : listed_members()) {
      if (options_.is_stopped() || (options_.takes_any && !growth_.contenders.empty())) return;
      if (!leaders_.might_take({member.pace, branch_.bound.memory, branch_.bound.mesh})) continue;
      if (!is_valid(member)) {
        (swaps_.empty() ? climbers_ : swappers_).push_back(member);
      } else if (may_place(least_pace_, branch_.least_memory)) {
        branch_.step == Subtree::Step::Try ? try_counts(member) : add_bounded(member);
      } else {
        return;
      }
    }
    std::ranges::stable_sort(tried_.members, {}, &Member::pace);
    if (!rung_.children.empty()) tried_.bound.memory = branch_.least_memory;
    add_branch(std::move(tried_));
    climb();
  }

  void add_bounded(const Member& member) {
    const Room room = room_of(member);
    growth_.considered += rung_.partial ? room.most : 1;
    const bool may_fit = room.fewest <= room.most;
    if (may_fit && may_place(room.pace, room.memory)) {
      tried_.members.push_back({member.pipeline, room.pace});
      tried_.bound.memory = std::min(tried_.bound.memory, room.memory);
    } else {
      climbers_.push_back({member.pipeline, room.pace});
    }
    if (slack_ == Bytes{} || (may_fit && room.fewest <= 1)) return;
    if (const Room swapped = room_of(member, slack_); swapped.fewest < room.fewest)
      swappers_.push_back({member.pipeline, swapped.pace});
  }

  void add_branch(Subtree branch) {
    if (branch.members.empty()) return;
    branch.bound.pace = std::ranges::min(branch.members, {}, &Member::pace).pace;
    growth_.branches.push_back(std::move(branch));
  }

  /// A branch with swaps takes only further swaps, of later keys, so that each combination is reached once.
  void climb() {
    const auto go_on = [&](std::vector<Member>& members, std::size_t rung, std::size_t swaps) {
      std::erase_if(members,
                    [&](const Member& member) { return !may_place(member.pace, branch_.least_memory); });
      std::ranges::sort(members, {}, &Member::pipeline);
      if (members.empty()) return;
      Subtree next = continued(Subtree::Step::Bound);
      next.rung = rung;
      next.swaps = swaps;
      next.origin = 2 * branch_.origin + (branch_.step == Subtree::Step::Try ? 1 : 0);
      next.members = members;
      add_branch(std::move(next));
    };
    for (std::size_t i = 0; swaps_.empty() && i < rung_.children.size(); ++i)
      go_on(climbers_, rung_.children[i], 0);
    const std::vector<Swap>& all = stem_.slice->swaps;
    for (std::size_t i = std::bit_width(branch_.swaps); i < all.size(); ++i) {
      if (base_.stated.test(all[i].key) && (swaps_.empty() || swaps_.back().key != all[i].key))
        go_on(swappers_, branch_.rung, branch_.swaps | (std::size_t{1} << i));
    }
  }

  /// From the fewest recomputed layers up, until the rungs above can be of no use to the member.
  void try_counts(Member member) {
    const Room room = room_of(member);
    member.pace = room.pace;
    for (int count = room.fewest; count <= room.most; ++count) {
      const Bound bound = bound_of(member, count);
      member.pace = bound.pace;
      if (!may_place(bound.pace, room.memory)) break;
      if (may_place(bound.pace, bound.memory) && try_overlaps(member, count, bound) &&
          !leaders_.ranks_memory())
        return;
    }
    climbers_.push_back(member);
  }

  /// Hiding traffic nearly always pays, but it takes buffers and more calls, so a layout is also tried with
  /// its framework's own overlaps. Returns whether the first of the two fits.
  bool try_overlaps(const Member& member, int count, Bound bound) {
    JobSpec spec = spec_of(member);
    if (rung_.partial) spec.state<&Training::recompute_layers>(count);
    std::optional<Job> job = try_resolve(spec);
    if (!job) return false;
    std::vector<ResolvedSpec> variants{{std::move(spec), *std::move(job)}};
    if (std::optional<ResolvedSpec> overlapped = with_overlaps(variants.front()))
      variants.insert(variants.begin(), *std::move(overlapped));
    std::erase_if(variants, [&](const ResolvedSpec& one) {
      return !can_state(options_.tool_states, one.spec, one.job);
    });
    bool first_fits = false;
    for (std::size_t i = 0; i < variants.size() && may_place(bound.pace, bound.memory); ++i) {
      if (first_fits && keeps_overlaps(variants[i].job) && !leaders_.ranks_memory()) break;
      const std::optional<Estimate> result =
          trials_.simulated(variants[i].job, pipeline_of(member).outline->traits, screen(bound));
      const bool fits = result && (options_.ranking == Ranking::Leanest || options_.fit.accepts(*result));
      if (i == 0 && !fits) note_miss(member, result, bound);
      if (!result) continue;
      growth_.simulated += i == 0 ? 1 : 0;
      if (!options_.exhaustive)
        bound.pace = std::max(bound.pace, (result->step_time - waiting_time(*result)) / tokens_);
      first_fits = first_fits || (fits && i == 0);
      if (!fits || !ground_.is_fast_enough(result->step_time)) continue;
      leaders_.offer(growth_.contenders.emplace_back(
          Contender{{result->step_time / tokens_, ranked_memory(*result), branch_.bound.mesh},
                    branch_.stem,
                    {{ground_.attempt, branch_.sharding_index, member.pipeline},
                     {branch_.swaps, branch_.rung, static_cast<std::size_t>(count), i}},
                    std::make_shared<const JobSpec>(std::move(variants[i].spec))}));
    }
    return first_fits;
  }

  /// Swaps are for a member that would place, if only it fitted. `missed` is none where it was screened out.
  void note_miss(const Member& member, const std::optional<Estimate>& missed, const Bound& bound) {
    if (missed &&
        (missed->headroom + slack_ < Bytes{} || !may_place(missed->step_time / tokens_, bound.memory)))
      return;
    if (swappers_.empty() || swappers_.back().pipeline != member.pipeline)
      swappers_.push_back({member.pipeline, bound.pace});
  }

  /// A closer look at the memory pays only where it may rule the layout out.
  [[nodiscard]] Trials::Screen screen(Bound bound) const {
    if (options_.exhaustive || (!leaders_.ranks_memory() && bound.memory <= limit_.capacity() / 2)) return {};
    return [this, bound](const RankMemory& memory) {
      const Bytes state = memory.at_peak[MemoryKind::Parameters] + memory.at_peak[MemoryKind::Optimizer];
      const Bytes passing = has_steady_state(*job_) ? memory.reserved - state : Bytes{};
      return limit_.allows(memory.reserved, memory.device - memory.reserved, passing) &&
             leaders_.might_take({bound.pace, std::max(bound.memory, memory.device), branch_.bound.mesh});
    };
  }

  const Subtree& branch_;
  const GrownStem& stem_;
  const SearchGround& ground_;
  const SearchOptions& options_;
  const Rung& rung_;
  const MemoryLimit& limit_;
  Bytes slack_;
  Leaders leaders_;  // with what this step has found
  Growth growth_;
  mutable double effort_ = kEffortOfStep;

  JobSpec base_;            // all but the pipeline
  std::optional<Job> job_;  // of the first valid member
  double tokens_ = 0;
  Bytes outside_;
  std::optional<Prospects> bounds_;
  Seconds least_pace_;  // of any member
  std::optional<std::pair<ScheduleKind, std::optional<bool>>> valid_group_;
  std::optional<std::pair<ScheduleKind, std::optional<bool>>> invalid_group_;
  std::vector<Swap> swaps_;  // of this branch
  Trials trials_;

  // Where the members go from here.
  Subtree tried_;
  std::vector<Member> climbers_;
  std::vector<Member> swappers_;
};

}  // namespace

double tokens_of(const Job& job) { return real(job.training.global_batch) * item_tokens(job); }

Growth grow(const Subtree& branch, const GrownStem& stem, const SearchGround& ground,
            const Leaders& leaders) {
  return Grower(branch, stem, ground, leaders).run();
}

}  // namespace rankcast
