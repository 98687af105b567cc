// Pipelines are tried from the shallowest, for as long as depth pays. At each depth every mesh is explored,
// and the most promising annotations are tuned. Nothing depends on the number of threads.
#include "plan/program/search.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/values.h"
#include "job/loader.h"
#include "job/threads.h"
#include "plan/program/explorer.h"
#include "plan/program/norms.h"
#include "plan/program/solver.h"
#include "plan/search/freedom.h"
#include "plan/settings.h"

namespace rankcast::program_plan {
namespace {

constexpr std::size_t kMostPlannedOps = 20'000;
constexpr std::size_t kTunedAtEachDepth = 3;
constexpr std::size_t kMostTunedAtLast = 12;
/// A deeper pipeline is tried while the best of this depth takes at most so much of the best step.
constexpr double kWorthDeepening = 1.1;
/// A third axis is more to set up, so its plan must take less than this much of the best step with two.
constexpr double kWorthAnAxis = 0.99;

/// A fault in the file is refused here, in the file's own terms.
Job as_written(const JobSpec& spec) {
  JobSpec whole = spec;
  if (!whole.states<&Parallel::layers_per_stage>() && whole.job.parallel.pp > 1)
    whole.state<&Parallel::layers_per_stage>({});
  Job job = resolve(whole);
  if (const std::size_t ops = read_forward(job).ops.size(); ops > kMostPlannedOps) {
    fail(job.program->place(), "the program has {} ops, and plan takes {}; write repeated layers with repeat",
         format_count(static_cast<std::int64_t>(ops)), format_count(kMostPlannedOps));
  }
  return job;
}

/// Returns what the user has to know of it, if there are any.
std::optional<std::string> fuse_norms(Job& job) {
  FusedNorms fused = with_fused_norms(*job.program, read_forward(job));
  if (fused.names.empty()) return std::nullopt;
  job.program = std::make_shared<const Node>(std::move(fused.file));
  return fmt::format(
      "the plan needs fused norms: the program writes {} out in several kernels, so use torch.nn.RMSNorm or "
      "the "
      "package liger-kernel there; --without fused_norm plans the program as it is",
      fused.names.size() == 1 ? excerpt(fused.names.front())
                              : excerpt(fused.names.front()) + " and its like");
}

/// The job's program with its loops' entries, unsplit.
std::unique_ptr<Microbatched> unsplit(Job job, std::int64_t count) {
  job.program = std::make_shared<const Node>(with_loop_entries(*job.program));
  Program program = read_forward(job);
  for (Tensor& tensor : program.tensors) tensor.layout.dims = {};
  return std::make_unique<Microbatched>(job.program, std::move(program), count);
}

/// Of what a plan keeps as it is written.
std::vector<std::string> warnings_of(const Program& program) {
  std::vector<std::string> warnings;
  if (std::ranges::any_of(program.ops, [](const Op& op) { return op.time > Seconds{}; })) {
    warnings.emplace_back(
        "an op's measured time is kept however the plan splits the op; measure it again under the plan, or "
        "leave it out");
  }
  return warnings;
}

class ProgramSearch {
 public:
  explicit ProgramSearch(const SearchOptions& options) : options_(options) {}

  SearchResult run(JobSpec stated) && {
    stated.job.program = std::make_shared<const Node>(respelt(*stated.job.program));
    std::ranges::for_each(options_.without, check_left_out);
    const std::vector<JobSpec> listed = listed_settings(stated);
    Job job = as_written(listed.front());
    const auto names_norms = [](const Node& name) { return same_word(as_text(name), "fused_norm"); };
    const auto on_norms = std::ranges::any_of(options_.without, names_norms) ? std::nullopt : fuse_norms(job);
    const std::unique_ptr<Microbatched> written =
        unsplit(std::move(job), std::max<std::int64_t>(1, stated.job.training.grad_accum));
    for (const JobSpec& spec : listed) deepen(spec, *written);
    tune_best(0, std::min(options_.top + 1, kMostTunedAtLast));
    for (const JobSpec& spec : listed) try_last_resorts(spec, *written);
    SearchResult result = ranked();
    std::vector<std::string> warnings = warnings_of(written->program());
    if (on_norms) warnings.push_back(*on_norms);
    for (Estimate& plan : result.plans) {
      plan.warnings.insert(plan.warnings.end(), warnings.begin(), warnings.end());
      if (plan.gpus == plan.job.cluster->ranks()) continue;
      plan.warnings.push_back(
          fmt::format("the program's own meshes use {} of the {} GPUs; leave them out to plan for all",
                      plan.gpus, plan.job.cluster->ranks()));
    }
    return result;
  }

 private:
  [[nodiscard]] bool is_stopped() const { return options_.is_stopped(); }

  /// Those from `first` on, the best first.
  [[nodiscard]] std::vector<const Candidate*> standings(std::size_t first) const {
    std::vector<const Candidate*> order;
    for (std::size_t i = first; i < candidates_.size(); ++i) order.push_back(&candidates_[i]);
    std::ranges::stable_sort(order, {},
                             [](const Candidate* candidate) { return candidate->tuner->best()->badness(); });
    return order;
  }

  [[nodiscard]] const Trial* best_from(std::size_t first) const {
    return first < candidates_.size() ? standings(first).front()->tuner->best() : nullptr;
  }

  [[nodiscard]] bool is_done() const {
    return is_stopped() || (options_.takes_any && !candidates_.empty() && best_from(0)->fits);
  }

  void explore_all(const JobSpec& spec, const Microbatched& written, const std::vector<MeshShape>& shapes) {
    std::vector<std::vector<Candidate>> found(is_done() ? 0 : shapes.size());
    for_each_index(found.size(), options_.threads,
                   [&](std::size_t i) { found[i] = explore(spec, written, shapes[i], options_); });
    for (std::vector<Candidate>& each : found) std::ranges::move(each, std::back_inserter(candidates_));
  }

  void tune_best(std::size_t first, std::size_t most) {
    if (is_done()) return;
    const std::vector<const Candidate*> order = standings(first);
    for_each_index(options_.exhaustive ? order.size() : std::min(most, order.size()), options_.threads,
                   [&](std::size_t i) { order[i]->tuner->tune(); });
  }

  void deepen(JobSpec spec, const Microbatched& written) {
    const std::size_t start = candidates_.size();
    const std::vector<std::int64_t> depths = depths_for(spec, written.program());
    for (std::size_t index = 0; index < depths.size(); ++index) {
      spec.state<&Parallel::pp>(depths[index]);
      const std::size_t first = candidates_.size();
      explore_all(spec, written, shapes_for(spec, depths[index]));
      tune_best(first, kTunedAtEachDepth);
      if (options_.progress)
        options_.progress(static_cast<double>(index + 1) / static_cast<double>(depths.size() + 1));
      const Trial* const here = best_from(first);
      const Trial* const best = best_from(start);
      if (here != nullptr && !options_.exhaustive && best->fits &&
          (!here->fits || here->time > best->time * kWorthDeepening))
        break;
    }
    if (candidates_.size() > start) add_an_axis(std::move(spec), written, *standings(start).front());
  }

  /// Settings such as offloading are slow, so each is tried only while nothing fits.
  void try_last_resorts(const JobSpec& spec, const Microbatched& written) {
    if (!options_.widens || candidates_.empty()) return;
    for (const SettingValue* value : open_values(spec, resolve(best_from(0)->spec), options_)) {
      if (value->use != SettingUse::Resort || best_from(0)->fits) continue;
      JobSpec resorting = spec;
      resorting.state(value->key, value->value);
      deepen(std::move(resorting), written);
    }
  }

  /// Where two axes beat one, three may beat two.
  void add_an_axis(JobSpec spec, const Microbatched& written, const Candidate& leader) {
    if (leader.shape.size() != 2) return;
    const std::size_t first = candidates_.size();
    spec.state<&Parallel::pp>(leader.tuner->best()->spec.job.parallel.pp);
    const Trial flatter = *leader.tuner->best();
    explore_all(spec, written, refinements_of(leader.shape));
    tune_best(first, 2);
    const auto gains_little = [&](const Candidate& candidate) {
      const Trial& best = *candidate.tuner->best();
      return flatter.fits && !(best.fits && best.time < flatter.time * kWorthAnAxis);
    };
    candidates_.erase(std::remove_if(candidates_.begin() + static_cast<std::ptrdiff_t>(first),
                                     candidates_.end(), gains_little),
                      candidates_.end());
  }

  /// Settings that make no difference to a program count once.
  [[nodiscard]] SearchResult ranked() const {
    SearchResult result{.interrupted = is_stopped()};
    Leaders leaders(options_.ranking, options_.top);
    std::vector<const Trial*> offered;
    std::set<std::pair<Seconds, Bytes>> seen;
    for (const Candidate& candidate : candidates_) {
      for (const Trial* trial : candidate.tuner->trials()) {
        ++result.simulated;
        if (!trial->fits && options_.ranking != Ranking::Leanest) continue;
        if (trial->time > options_.slowest.value_or(trial->time) ||
            !seen.emplace(trial->time, trial->memory).second)
          continue;
        leaders.offer({{trial->time, trial->memory, trial->mesh}, offered.size()});
        offered.push_back(trial);
      }
    }
    result.considered = result.simulated;
    for (const Contender& leader : leaders.list())
      result.plans.push_back(estimate(resolve(offered[leader.family]->spec)));
    return result;
  }

  const SearchOptions& options_;
  std::vector<Candidate> candidates_;
};

}  // namespace
}  // namespace rankcast::program_plan

namespace rankcast {

SearchResult search_program(const JobSpec& spec, const SearchOptions& options) {
  return program_plan::ProgramSearch(options).run(spec);
}

MeshKey program_mesh_key(const Job& job) {
  MeshKey key{job.parallel.pp, job.parallel.zero == 3 ? 1 : 0};
  const std::vector<NamedAxis> axes = split_axes_of(*job.program);
  for (std::size_t i = 0; i < axes.size() && i + 2 < key.size(); ++i) key.at(i + 2) = axes[i].size;
  return key;
}

}  // namespace rankcast
