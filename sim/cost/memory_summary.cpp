#include "sim/cost/memory_summary.h"

#include <algorithm>

#include "base/values.h"

namespace rankcast {
namespace {

constexpr double kMostBytes = 0x1p61;

/// The largest tensor that a layer makes. Without layers, every size is usual.
Bytes usual_limit(const Lowered& lowered, const Counts& counts) {
  Bytes largest;
  for (BlockId block = 0; block < std::ssize(lowered.program.blocks); ++block) {
    if (!lowered.program.blocks[block].is_layer) continue;
    for (const MemoryEvent& event : lowered.events[section_of(block, Phase::Forward)])
      largest = std::max(largest, counts.sizes[event.storage]);
  }
  return largest > Bytes{} ? largest : Bytes{kLargestCount};
}

/// FSDP1 works on the buffers of its side streams. FSDP2 copies out of and into buffers of the compute
/// stream, so a gathered unit is in both pools. Either way a gradient's shard is born on the stream that
/// reduces it. The one buffer into which updated weights are gathered is too large for any cached block.
EnumSet<Pool> pools_of(const LoweringOptions& options, const Tensor& tensor, Phase born, bool is_large) {
  EnumSet<Pool> pools;
  const bool is_sharded = options.sharding.zero >= 2;
  if (tensor.on_disk) return pools;
  if (tensor.on_host) {
    pools.insert(Pool::Host);
    if (tensor.outside_allocator) pools.insert(Pool::Paged);
  } else if (tensor.outside_allocator) {
    pools.insert(Pool::Driver);
  } else if (born == Phase::Gather || (born == Phase::Prepare && tensor.role == Role::Resharded)) {
    pools.insert(Pool::Gather);
  } else if (is_sharded &&
             (born == Phase::AllocGrads || (born == Phase::Pack && !options.policy.unpacks_weights))) {
    pools.insert(Pool::Reduce);
  }
  const bool is_persistent = is_state(tensor.role) && tensor.birth == Birth::Resident;
  if (!is_persistent && (pools.empty() || (born == Phase::Gather && options.policy.unpacks_weights))) {
    pools.insert(Pool::Main);
    pools.insert(is_large ? Pool::Large : Pool::Usual);
  }
  return pools;
}

/// Where a layer is gathered and reduced module by module, only one module's weights and gradients are whole
/// at a time.
std::int64_t pieces_of(const LoweringOptions& options, const Program& program, const Tensor& tensor,
                       Phase born) {
  const bool is_whole_unit =
      born == Phase::Gather || (tensor.role == Role::Gradient && tensor.parameter != kNone);
  return options.sharding.zero == 3 && is_whole_unit && program.blocks[tensor.block].is_layer
             ? options.policy.gathers_a_layer
             : 1;
}

void add_to_pool(MemorySummary& summary, Pool pool, Bytes change) {
  const auto index = static_cast<std::size_t>(pool);
  summary.pool_net[index] += change;
  summary.pool_peak[index] = std::max(summary.pool_peak[index], summary.pool_net[index]);
}

}  // namespace

bool MemorySummary::append(const MemorySummary& next, std::int64_t times) {
  if (times == 0) return false;
  const Bytes growth = std::max(next.net_total, *std::ranges::max_element(next.pool_net));
  if (net_total.real() + growth.real() * real(times - 1) + next.peak.real() > kMostBytes)
    fail({}, "a rank would hold more than 2^61 bytes; use a smaller job");
  const std::int64_t before_peak = next.net_total > Bytes{} ? times - 1 : 0;
  const Bytes next_peak = net_total + next.net_total * before_peak + next.peak;
  const bool higher = next_peak > peak;
  if (higher) {
    peak = next_peak;
    at_peak = net;
    at_peak.add(next.net, before_peak).add(next.at_peak);
    peak_section = next.peak_section;
  }
  net.add(next.net, times);
  net_total += next.net_total * times;
  for (std::size_t pool = 0; pool < kPools; ++pool) {
    if (next.pool_net[pool] == Bytes{} && next.pool_peak[pool] == Bytes{}) continue;
    const Bytes highest_start = pool_net[pool] + std::max(next.pool_net[pool], Bytes{}) * (times - 1);
    pool_peak[pool] = std::max(pool_peak[pool], highest_start + next.pool_peak[pool]);
    pool_net[pool] += next.pool_net[pool] * times;
  }
  return higher;
}

MemoryLedger::MemoryLedger(const Lowered& lowered, const Counts& counts, std::int64_t rounding)
    : sections_(lowered.sections()), offloaded_share_(lowered.options.offloaded_share) {
  const Bytes usual = usual_limit(lowered, counts);
  std::vector<Phase> born(counts.sizes.size(), Phase::Forward);
  for (const MemoryEvent& event : lowered.events.values) {
    if (event.change == MemoryEvent::Change::Allocate) born[event.storage] = event.phase;
  }
  entries_.reserve(counts.sizes.size());
  for (TensorId id = 0; id < std::ssize(counts.sizes); ++id) {
    const Tensor& tensor = lowered.program.tensors[id];
    const Bytes held = counts.sizes[id] / pieces_of(lowered.options, lowered.program, tensor, born[id]);
    const Bytes size = {round_up(held.value, rounding)};
    entries_.push_back({tensor.on_host || tensor.outside_allocator ? Bytes{} : size, size,
                        lowered.storages.kinds[id],
                        pools_of(lowered.options, tensor, born[id], counts.sizes[id] > usual)});
  }
  for (const MemoryEvent& event : lowered.events.values)
    apply(event, sections_[section_of(event.block, event.phase)]);
}

void MemoryLedger::apply(const MemoryEvent& event, MemorySummary& summary) const {
  using enum MemoryEvent::Change;
  Entry entry = entries_[event.storage];
  const std::int64_t sign = event.sign();
  if (event.change == Evict || event.change == Reload) {
    entry.size = scaled(entry.size, offloaded_share_);
    entry.on_gpu = scaled(entry.on_gpu, offloaded_share_);
    add_to_pool(summary, Pool::Host, entry.size * -sign);
  }
  for (std::uint32_t pools = entry.pools.bits; pools != 0; pools &= pools - 1) {
    add_to_pool(summary, static_cast<Pool>(std::countr_zero(pools)), entry.size * sign);
  }
  summary.net[entry.kind] += entry.on_gpu * sign;
  summary.net_total += entry.on_gpu * sign;
  if (summary.net_total <= summary.peak) return;
  summary.peak = summary.net_total;
  summary.at_peak = summary.net;
  summary.peak_section = section_of(event.block, event.phase);
}

}  // namespace rankcast
