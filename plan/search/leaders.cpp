#include "plan/search/leaders.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "plan/program/search.h"

namespace rankcast {

MeshKey mesh_key(const Job& job) {
  if (job.program) return program_mesh_key(job);
  const Parallel& parallel = job.parallel;
  return {parallel.tp, parallel.cp, parallel.pp, parallel.ep, parallel.zero == 3 ? 1 : 0};
}

Bytes ranked_memory(const Estimate& estimate) {
  if (estimate.host_shortfall == Bytes{}) return estimate.peak_device;
  return estimate.peak_device + std::max(estimate.headroom, Bytes{}) + estimate.host_shortfall;
}

bool Leaders::is_better(const Contender& a, const Contender& b) const {
  const auto order = [&](const Contender& c) {
    return std::tuple(ranking_ == Ranking::Leanest ? c.score.memory : Bytes{}, c.score.pace, c.score.memory,
                      c.family, c.address);
  };
  return order(a) < order(b);
}

bool Leaders::displaces(const Standing& better, const Standing& worse) const {
  if (ranking_ == Ranking::Frontier) return better.memory <= worse.memory;
  return ranking_ == Ranking::Distinct && better.mesh == worse.mesh;
}

bool Leaders::has_place(std::size_t ahead, const MeshKey& mesh) const {
  if (ahead < top_) return true;
  std::size_t meshes = 0;
  for (std::size_t i = 0; i < ahead; ++i) {
    const MeshKey& own = list_[i].score.mesh;
    if (own == mesh) return false;
    const auto is_alike = [&](const Contender& c) { return c.score.mesh == own; };
    if (std::ranges::none_of(std::span(list_).first(i), is_alike)) ++meshes;
  }
  return meshes < top_;
}

bool Leaders::might_take(const Standing& bound) const {
  if (ranking_ == Ranking::Leanest) return list_.size() < top_ || bound.memory <= list_.back().score.memory;
  const auto faster = std::ranges::partition_point(
      list_, [&](const Contender& c) { return c.score.pace < bound.pace * (1 + tolerance_); });
  if (ranking_ == Ranking::Both) return has_place(faster - list_.begin(), bound.mesh);
  if (ranking_ != Ranking::Frontier && std::cmp_greater_equal(faster - list_.begin(), top_)) return false;
  return std::none_of(std::make_reverse_iterator(faster), list_.rend(),
                      [&](const Contender& c) { return displaces(c.score, bound); });
}

void Leaders::offer(const Contender& contender) {
  const auto variant = std::ranges::find_if(list_, [&](const Contender& c) {
    return c.family == contender.family && c.address.layout == contender.address.layout;
  });
  if (variant != list_.end() && !ranks_memory()) {
    if (!is_better(contender, *variant)) return;
    list_.erase(variant);
  }
  auto place =
      std::ranges::partition_point(list_, [&](const Contender& c) { return is_better(c, contender); });
  if (std::any_of(list_.begin(), place,
                  [&](const Contender& c) { return displaces(c.score, contender.score); }))
    return;
  place = list_.insert(place, contender);
  if (ranking_ == Ranking::Both) {
    for (std::size_t i = list_.size(); i-- > top_;) {
      if (!has_place(i, list_[i].score.mesh)) list_.erase(list_.begin() + static_cast<std::ptrdiff_t>(i));
    }
    return;
  }
  list_.erase(std::remove_if(place + 1, list_.end(),
                             [&](const Contender& c) { return displaces(contender.score, c.score); }),
              list_.end());
  if (ranking_ != Ranking::Frontier && list_.size() > top_) list_.pop_back();
}

}  // namespace rankcast
