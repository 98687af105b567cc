// The best layouts of one job, with the settings that suit them. Every plan is a full simulation, a layout is
// dropped only where a lower bound proves that it cannot place, and nothing depends on the number of threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "job/estimate.h"
#include "job/spec.h"
#include "job/threads.h"
#include "plan/search/leaders.h"
#include "plan/statable.h"

namespace rankcast {

/// What counts as fitting.
struct FitRule {
  bool allow_tight = false;  // also a peak that lies below the capacity by less than its own error
  Bytes headroom;            // to stay free on every GPU
  double headroom_share = 0;

  [[nodiscard]] Bytes kept_free(Bytes capacity) const {
    return std::max(headroom, scaled(capacity, headroom_share));
  }
  /// It never accepts more memory where it refuses less.
  [[nodiscard]] bool accepts(const Job& job, const RankMemory& memory) const;
  [[nodiscard]] bool accepts(const Estimate& estimate) const;
};

/// The degrees that split one sequence among ranks.
struct SequenceSplit {
  std::int64_t tp = 1;
  std::int64_t cp = 1;

  [[nodiscard]] std::int64_t ranks() const { return tp * cp; }
  friend auto operator<=>(const SequenceSplit&, const SequenceSplit&) = default;
};
using SequenceSplits = std::set<SequenceSplit>;

inline SequenceSplit split_of(const Job& job) { return {job.parallel.tp, job.parallel.cp}; }

struct SearchOptions {
  Ranking ranking = Ranking::Fastest;  // `Leanest` takes layouts whether or not they fit
  std::size_t top = 5;
  /// The fewest layouts, and the fewest meshes, that are finished. Finishing can change their order.
  std::size_t finalists = 5;
  FitRule fit;
  std::vector<Node> without;       // packages and settings that no plan may use
  StateTest tool_states;           // only what it accepts is planned
  std::optional<Seconds> slowest;  // of a step: slower layouts are of no interest
  SequenceSplits splits;           // unless it is empty, the only ones that are searched
  bool exhaustive = false;
  /// The work after which a search that has a plan ends, in units of the usual limit. See
  /// `SearchResult::gap`.
  double effort = 1;
  bool is_aside = false;  // one of many for a question, whose runners-up are of no interest
  /// A rough search: sequence parallelism and overlap.tp are on, and etp is 1, wherever they can be.
  bool is_narrow = false;
  bool takes_any = false;  // the search ends at the first layout that fits
  bool widens = true;      // the wide reach and offloading are searched too, where they are called for
  ThreadLimit threads;
  const std::atomic<bool>* stop = nullptr;     // once set, the search returns what it has
  std::function<void(double share)> progress;  // called from any thread

  [[nodiscard]] bool is_stopped() const { return stop != nullptr && stop->load(); }
};

struct SearchResult {
  std::vector<Estimate> plans;  // best first
  std::int64_t considered = 0;  // valid layouts; a branch that a bound rules out whole counts as one
  std::int64_t simulated = 0;
  /// Where the search ran out of effort: the share of the best plan's step that no layout left can save more
  /// than. 0 where that plan is proven the best, though its runners-up may not be.
  std::optional<double> gap;
  bool interrupted = false;
};

/// What one search of a job leaves to the next: its slices and their lowerings. It changes no result of a
/// search that ends by its bounds.
struct SearchCache;
std::shared_ptr<SearchCache> new_search_cache();

/// Over what the job leaves open. The searches that share a cache, one after another, must have the same job
/// but for its cluster, and the same `without` and `tool_states`. They gain most if each has more nodes than
/// the last.
SearchResult search(const JobSpec& spec, const SearchOptions& options, SearchCache* cache = nullptr);

}  // namespace rankcast
