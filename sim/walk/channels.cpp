#include "sim/walk/channels.h"

#include <bit>
#include <map>
#include <tuple>

#include "sim/walk/links.h"

namespace rankcast {

Channels::Channels(const Setup& setup, const Workload& workload, const ExecutionPlan& execution)
    : classes_(workload.classes.size()),
      last_place_(static_cast<int>(std::bit_ceil(static_cast<unsigned>(execution.schedule.microbatches))) -
                  1),
      channels_(2 * execution.schedule.stage_of.size() + 2),
      ports_(execution.schedule.stage_of.size()) {
  const Schedule& schedule = execution.schedule;
  if (schedule.actions.size() == 1) return;
  hops_.reserve(channels_.size() * classes_);  // so that they stay in place
  // Most cuts between two stages carry the same.
  std::map<std::tuple<int, int, Bytes>, const Seconds*> priced;
  const auto hops_of = [&](const TensorIds& tensors, int from, int to) {
    const auto [entry, is_new] =
        priced.try_emplace({from, to, bytes_of(workload, tensors, 0)}, hops_.data() + hops_.size());
    for (int rank_class = 0; is_new && rank_class < classes_; ++rank_class)
      hops_.push_back(hop(setup, workload, tensors, from, to, rank_class).time);
    return entry->second;
  };
  for (std::size_t chunk = 0; chunk < schedule.stage_of.size(); ++chunk) {
    if ((chunk + 1) % schedule.chunks == 0 || schedule.stage_of[chunk] == schedule.stage_of[chunk + 1])
      continue;
    const int from = schedule.stage_of[chunk];
    const int to = schedule.stage_of[chunk + 1];
    const Border& cut = execution.borders[chunk % schedule.chunks];
    channels_[2 * chunk + 2] = {from, to, hops_of(cut.tensors, from, to)};
    if (workload.lowered->options.trains)
      channels_[2 * chunk + 3] = {to, from, hops_of(cut.gradients, from, to)};
  }
  const int entries = (last_place_ + 1) * classes_;
  ready_.assign(channels_.size() * entries, kEmpty);
  for (std::size_t i = 0; i < channels_.size(); ++i) channels_[i].ready = &ready_[i * entries];
  const auto open = [&](std::size_t index) {
    return channels_[index].from != kNone ? &channels_[index] : nullptr;
  };
  for (std::size_t chunk = 0; chunk < ports_.size(); ++chunk) {
    const Ports backward{open(2 * chunk + 3), open(2 * chunk + 1)};
    ports_[chunk] = {Ports{open(2 * chunk), open(2 * chunk + 2)}, backward, backward, Ports{}};
  }
}

std::vector<Channels::InFlight> Channels::in_flight(int first) {
  std::vector<InFlight> found;
  found.reserve(channels_.size() * classes_);
  for (const Channel& channel : channels_) {
    std::int64_t left = channel.in_flight;
    for (int later = 0; left > 0; ++later) {
      Seconds* const ready = message(channel, first + later, classes_);
      if (ready[0] == kEmpty) continue;
      --left;
      for (int rank_class = 0; rank_class < classes_; ++rank_class)
        found.push_back({&channel, later, rank_class, ready[rank_class], &ready[rank_class]});
    }
  }
  return found;
}

}  // namespace rankcast
