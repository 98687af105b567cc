#include "job/calibration/backing.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "job/calibration/calibration.h"
#include "job/confidence.h"

namespace rankcast {
namespace {

constexpr double kWideRange = 0.15;
constexpr double kWorthALargerRun = 0.9;  // it must leave at most this share of the error without it
constexpr std::int64_t kFewRunsBehind = 10;

struct RunTally {
  std::int64_t runs = 0;
  std::int64_t sources = 0;
  std::int64_t most_gpus = 0;
};

RunTally tally_runs(std::span<const RunGroup> groups, const std::function<bool(const JobKind&)>& counts) {
  RunTally tally;
  std::string_view source;
  for (const RunGroup& group : groups) {
    if (group.timed == 0 || !counts(group.kind)) continue;
    if (tally.runs == 0 || source_of(group.suite) != source) ++tally.sources;
    source = source_of(group.suite);
    tally.runs += group.timed;
    tally.most_gpus = std::max(tally.most_gpus, group.gpus);
  }
  return tally;
}

std::string number_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

/// " with grpo, experts and fp8"; empty for dense training in 16 bits.
std::string trait_phrase(const JobKind& kind) {
  std::vector<std::string> traits;
  if (kind.method != Method::Lm) traits.emplace_back(name_of(kind.method));
  for (const auto& [name, feature] : names_of(Feature{})) {
    if (kind.has(feature)) traits.emplace_back(name);
  }
  if (kind.precision != DType::Bf16) traits.emplace_back(name_of(kind.precision));
  return traits.empty() ? "" : " with " + listed(traits, "and");
}

std::string kind_phrase(const JobKind& kind) {
  return fmt::format("of {} on {}{}", excerpt(kind.framework), excerpt(kind.gpu), trait_phrase(kind));
}

/// For a job of whose kind there is no run: what is missing, and what comes nearest.
std::string nearest_runs(const Job& job, const JobKind& kind, std::span<const RunGroup> groups) {
  const auto count = [&](const std::function<bool(const JobKind&)>& counts) {
    return tally_runs(groups, counts).runs;
  };
  std::string missing = "no run " + kind_phrase(kind);
  if (count([&](const JobKind& other) { return other.gpu == kind.gpu; }) == 0) {
    missing = "no run on this GPU";
  } else if (count([&](const JobKind& other) { return other.method == kind.method; }) == 0) {
    missing = fmt::format("no run with {}", name_of(kind.method));
  }
  for (const std::string& framework : job.training.framework_chain) {
    const auto is_alike = [&](const JobKind& other) {
      return other.framework == framework && other.method == kind.method && other.features == kind.features &&
             other.precision == kind.precision;
    };
    const std::string of = excerpt(framework);
    const auto nearest = std::to_array<std::pair<std::int64_t, std::string>>({
        {count([&](const JobKind& other) { return is_alike(other) && other.gpu == kind.gpu; }),
         fmt::format("its base {}{}", of, trait_phrase(kind))},
        {count(is_alike), fmt::format("{}{} on other GPUs", of, trait_phrase(kind))},
        {count([&](const JobKind& other) { return other.framework == framework; }), "other jobs under " + of},
    });
    for (const auto& [runs, words] : nearest) {
      if (runs > 0) return fmt::format("{}; {} of {}", missing, number_of(runs, "run"), words);
    }
  }
  return missing;
}

std::string backing_words(const Job& job, const Backing& backing) {
  const JobKind kind = job_kind(job);
  if (!job.model) return "no run of a program, only benchmarks of its kernels and collectives";
  if (backing.runs + backing.own_runs == 0)
    return nearest_runs(job, kind, calibration_in_force(job).published_groups());
  std::string words;
  if (backing.own_runs > 0) {
    words = fmt::format("{} of your own {}", number_of(backing.own_runs, "run"), kind_phrase(kind));
    if (backing.runs > 0) words += fmt::format(", and {} published", format_count(backing.runs));
  } else {
    words =
        fmt::format("{}{} {}, from {}", backing.runs < kFewRunsBehind ? "only " : "",
                    number_of(backing.runs, "run"), kind_phrase(kind), number_of(backing.sources, "source"));
  }
  if (job.cluster->ranks() > 2 * backing.most_gpus)
    words += fmt::format("; none on more than {}", number_of(backing.most_gpus, "GPU"));
  return words;
}

/// The smallest run that no larger one clearly beats.
std::optional<NextRun> next_run_for(const Estimate& estimate) {
  const Cluster& cluster = *estimate.job.cluster;
  const std::int64_t all = cluster.ranks();
  const std::int64_t node = std::min<std::int64_t>(all, cluster.gpus_per_node);
  const bool crosses = !network_crossed(estimate.job).empty();
  const std::int64_t across =
      crosses ? std::min<std::int64_t>(all, 2 * std::int64_t{cluster.intra_node.domain_gpus}) : node;
  std::optional<NextRun> best;
  for (auto [reach, gpus] :
       {std::pair(OwnReach::Node, node), {OwnReach::Network, across}, {OwnReach::Scale, all}}) {
    if (gpus == all) reach = OwnReach::Scale;
    const std::array<Seconds, 2> range = step_time_range(estimate, std::max(reach, own_reach(estimate.job)));
    const bool is_better =
        half_width(range) < kWorthALargerRun * half_width(best ? best->range : estimate.step_time_range);
    // Running the whole job is no short cut, so it is named only where nothing smaller helps.
    if (is_better && (!best || reach != OwnReach::Scale || gpus == across)) best = NextRun{gpus, range};
  }
  if (!best) return best;
  best->words = "20 steps of this job";
  if (best->gpus < all) {
    best->words += fmt::format(" on {}, with fewer layers if need be",
                               best->gpus == node ? "one node" : number_of(best->gpus / node, "node"));
  }
  return best;
}

}  // namespace

double half_width(const std::array<Seconds, 2>& range) {
  return (range[1] - range[0]) / (range[1] + range[0]);
}

std::optional<Backing> backing_of(const Estimate& estimate) {
  const Job& job = estimate.job;
  if (job.behaviour.is_nominal() || estimate.step_time == Seconds{}) return std::nullopt;
  const Calibration& calibration = calibration_in_force(job);
  const JobKind kind = job_kind(job);
  const auto is_same = [&](const JobKind& other) { return job.model && other == kind; };
  const RunTally published = tally_runs(calibration.published_groups(), is_same);
  const RunTally own = tally_runs(calibration.own_groups(), is_same);
  Backing backing{published.runs, published.sources, own.runs, std::max(published.most_gpus, own.most_gpus)};
  backing.words = backing_words(job, backing);
  if (job.model && estimate.fits && half_width(estimate.step_time_range) > kWideRange)
    backing.next_run = next_run_for(estimate);
  return backing;
}

}  // namespace rankcast
