#include "plan/questions/advised.h"

#include <algorithm>

#include "job/loader.h"
#include "plan/search/freedom.h"
#include "plan/settings.h"

namespace rankcast {
namespace {

/// Whether a search of `open` could have come to the advice.
bool is_within_search(const Advice& advice, const JobDocument& job, const JobSpec& open,
                      const SearchOptions& options) {
  const auto is_fixed = [&](const Override& change) {
    const std::optional<JobKey> key = find_setting(change.key);
    return key && open.stated.test(*key);
  };
  if (advice.kind != AdviceKind::Setting || std::ranges::any_of(advice.changes, is_fixed) ||
      !options.fit.accepts(advice.estimate))
    return false;
  const JobDocument advised = changed(job, advice.changes);
  const JobSpec spec = read_job(advised.document, advised.folder);
  const std::optional<Job> launched = try_resolve(spec);
  if (!launched || !can_state(options.tool_states, spec, *launched)) return false;
  return std::ranges::none_of(offered_values(*launched), [&](const SettingValue* value) {
    return !open.stated.test(value->key) && spec.stated.test(value->key) && value->is_in(*launched) &&
           is_left_out(*value, options.without);
  });
}

}  // namespace

std::optional<Estimate> better_by_advice(const JobDocument& job, const JobSpec& open,
                                         const SearchOptions& options, std::optional<Seconds> to_beat) {
  std::optional<Estimate> own = open.job.model ? own_layout(job) : std::nullopt;
  if (!own) return std::nullopt;
  std::vector<Advice> all = own->verdict == Verdict::Fits ? advise_for_speed(job, *own, options.tool_states)
                                                          : advise_to_fit(job, *own, options.tool_states);
  all.push_back({.estimate = *std::move(own)});
  std::optional<Estimate> best;
  for (Advice& advice : all) {
    if (to_beat && advice.estimate.step_time >= *to_beat) continue;
    if (!is_within_search(advice, job, open, options)) continue;
    to_beat = advice.estimate.step_time;
    const JobDocument advised = changed(job, advice.changes);
    best = estimate(load_job(advised.document, advised.folder));  // with its defaults and warnings
  }
  return best;
}

}  // namespace rankcast
