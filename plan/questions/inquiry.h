// The searches that answer one request, and what they have found so far.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "plan/planner.h"

namespace rankcast {

inline constexpr std::int64_t kMostGpusTried = 1 << 17;

/// A job whose size is settled, with what the searches for that size leave to the search for its plans.
struct SizedJob {
  JobDocument job;
  SequenceSplits splits;  // unless it is empty, no others fit
  std::shared_ptr<SearchCache> cache = new_search_cache();
};

class Inquiry {
 public:
  explicit Inquiry(const PlanRequest& asked, Planning so_far = {})
      : request(asked), result(std::move(so_far)) {}

  /// The job without the keys that the request frees.
  JobSpec opened(const JobDocument& job);

  /// A search whose layouts the report counts.
  SearchResult counted(const SizedJob& sized, const JobSpec& spec, SearchOptions options);

  /// The options of one of many searches for a single layout, with that share of the request's effort.
  [[nodiscard]] SearchOptions aside(Ranking ranking = Ranking::Fastest, double effort = 1.0 / 16) const;
  /// The plans of a search that the report does not count. There are none after an interruption.
  std::vector<Estimate> plans_of(const JobSpec& spec, const SearchOptions& options,
                                 SearchCache* cache = nullptr);

  /// A quick look is narrow, recomputes everything and offloads nothing.
  enum class Look : std::uint8_t { Quick, Thorough };
  /// Any layout that `plan` would accept. Nothing too where the job is invalid. `splits` is that of
  /// `SearchOptions`, and `pin` may state further keys.
  std::optional<Estimate> any_fit(const JobDocument& job, Look look, const SequenceSplits& splits = {},
                                  const std::function<void(JobSpec&)>& pin = {});

  void warn(const std::string& warning);

  const PlanRequest& request;
  Planning result;
};

/// Settles the open keys that only trade time for memory, which leaves far fewer layouts. Offloaded
/// activations can do better than recomputation, and may rule it out.
JobSpec leanest(JobSpec spec, bool recomputes = true);

/// The job as it was given, where that is a layout that its framework launches.
std::optional<Estimate> own_layout(const JobDocument& job);

JobDocument with_count(const JobDocument& job, const char* key, std::int64_t count);

inline std::vector<Override> on_gpus(std::int64_t gpus) { return {{"cluster.gpus", Node::integer(gpus)}}; }

[[noreturn]] void refuse_without_layouts(const JobSpec& spec);

}  // namespace rankcast
