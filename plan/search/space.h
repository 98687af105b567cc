// The layouts that a search tries, as a tree that is listed only where it is entered:
//
//   slice     tp, cp, ep, etp and the values of the job's `search` map
//   trunk     pp, zero and the engine: all that sets the state of a rank
//   stem      sequence parallelism, overlap.tp and the microbatch: the rest of what sets a layer's passes
//   layout    how the stem's state is sharded, and its pipeline: the schedule and the cut of the layers
//
// Keys are stated one after another, and a branch ends as soon as the framework would not launch it. A key
// that is still open then has the framework's default.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "job/spec.h"
#include "plan/search/cuts.h"
#include "plan/search/once.h"
#include "plan/settings.h"

namespace rankcast {

/// `Usual` keeps tp inside a node or NVLink domain, and leaves each context-parallel rank a long sequence.
enum class Reach : std::uint8_t { Usual, Wide };

/// The fewest tokens of a sequence that each reach leaves a context-parallel rank.
inline constexpr std::int64_t kUsualShortestShard = 1024;
inline constexpr std::int64_t kShortestShard = 64;

struct Trunk {
  JobSpec spec;
  Cut first;  // one that is valid
  Job job;    // under that cut
  Once<std::vector<Cut>> cuts;
};

struct Stem {
  std::shared_ptr<const Trunk> trunk;
  // Each is none where the search does not state it.
  std::optional<bool> sequence_parallel;
  std::optional<bool> overlaps_tp;
  std::optional<std::int64_t> micro_batch;  // in tokens, where the job has a budget of them

  /// With the trunk's first cut.
  [[nodiscard]] JobSpec spec() const;
};

struct ShardingChoice {
  std::optional<std::int64_t> group;
  std::optional<bool> reshards;

  void state_in(JobSpec& spec) const;
};

struct PipelineChoice {
  const Cut* cut = nullptr;
  std::optional<bool> overlaps_ep;
  const Outline* outline = nullptr;

  void state_in(JobSpec& spec) const;
};

/// The job under each setting of its `search` map and of the degrees that split a layer: tp, cp, ep and etp.
std::vector<JobSpec> slices_of(const JobSpec& spec, Reach reach);

/// Any valid layout of a slice.
std::optional<ResolvedSpec> sample_of(const JobSpec& slice, Outlines& outlines);

std::vector<std::shared_ptr<const Trunk>> trunks_of(const JobSpec& slice, Outlines& outlines);

/// The stem that holds the fewest activations. Its framework may not launch it.
Stem leanest_stem(const std::shared_ptr<const Trunk>& trunk);

struct StemRule {
  bool splits = false;     // the search has chosen a cp above 1, which a large microbatch would only undo
  bool is_narrow = false;  // sequence parallelism and overlap.tp are on wherever they can be
};

/// Visits each stem with one of its jobs, which shards over all ranks, always in the same order.
void for_each_stem(const std::shared_ptr<const Trunk>& trunk, StemRule rule,
                   const std::function<void(const Stem&, const Job&)>& visit);

/// The valid ones, each with its job under the trunk's first cut.
std::vector<std::pair<ShardingChoice, Job>> shardings_of(const Stem& stem);

/// Those of one schedule and one `overlaps_ep` stand together.
std::vector<PipelineChoice> pipelines_of(const Stem& stem, Outlines& outlines);

/// The job with each overlap of data-parallel and pipeline traffic on that it leaves open and can have.
/// Nothing where that is the job itself.
std::optional<ResolvedSpec> with_overlaps(const ResolvedSpec& plain);

/// Whether the overlaps of `with_overlaps` stay on wherever they fit. The simulator charges a pipeline for
/// the hidden transfers of one stage after another, but when Megatron interleaves it has all stages send at
/// once (align_param_gather and align_grad_reduce). So there a gain from exposing them is not to be trusted.
inline bool keeps_overlaps(const Job& job) { return job.parallel.schedule == ScheduleKind::Interleaved; }

/// Whether several ranks hold the same weights.
bool has_replicas(const Job& job);

}  // namespace rankcast
