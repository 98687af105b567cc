#include "job/resolve/draft.h"

#include <algorithm>

#include "base/text.h"
#include "job/profile/profile.h"
#include "job/tool_default.h"

namespace rankcast {
namespace {

std::string listed_numbers(std::span<const std::int64_t> numbers) {
  std::vector<std::string> words;
  for (const std::int64_t number : numbers) words.push_back(std::to_string(number));
  return listed(words);
}

}  // namespace

void Draft::take_defaults(const ProfileVariant& variant) {
  const std::span<const Setting> table = settings();
  for (const JobKey key : variant.keys) {
    if (spec_->stated.test(key) || !table[key].applies_to(job)) continue;
    if (table[key].is_of_rollout() && !generates(job.training.method) && !spec_->job.rollout) continue;
    table[key].copy(*variant.values, job);
    give(key, spec_->profile->name());
  }
}

const Place& Draft::place_of(const std::vector<JobKey>& suspects) const {
  const auto stated = std::ranges::find_if(suspects, [&](JobKey key) { return spec_->stated.test(key); });
  return stated != suspects.end() ? spec_->origin->places[*stated] : spec_->origin->document;
}

void Draft::record_defaults() {
  const std::span<const Setting> table = settings();
  job.defaults.reserve(job.defaults.size() + table.size());
  for (JobKey key = 0; key < table.size(); ++key) {
    const Setting& setting = table[key];
    const Place& place = spec_->origin->places[key];
    if (spec_->stated.test(key) && is_tool_default(place) && key != key_of<&Training::framework>())
      job.defaults.push_back({setting.info.name, default_source(place), true});
    if (spec_->stated.test(key) || !setting.applies_to(job)) continue;
    if (!given_.test(key) && !setting.has_value(job)) continue;
    job.defaults.push_back(
        {setting.info.name, std::string(given_.test(key) ? sources_[key] : "the default")});
  }
}

std::string Divisors::text() const {
  constexpr std::size_t kFew = 8;
  std::vector<std::int64_t> all;
  for (std::int64_t divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0) continue;
    all.push_back(divisor);
    if (divisor != number / divisor) all.push_back(number / divisor);
  }
  std::ranges::sort(all);
  if (all.size() <= kFew) return listed_numbers(all);
  const auto above = std::ranges::upper_bound(all, wanted) - all.begin();
  const auto first = std::clamp<std::ptrdiff_t>(above - 2, 0, std::ssize(all) - 4);
  return listed_numbers(std::span(all).subspan(first, 4));
}

std::string Multiples::text() const {
  const std::int64_t below = wanted / step * step;
  if (below == 0) return std::to_string(step);
  if (below > std::numeric_limits<std::int64_t>::max() - step) return std::to_string(below);
  return listed_numbers(std::array{below, below + step});
}

}  // namespace rankcast
