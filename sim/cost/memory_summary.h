// What a stretch of work does to memory: its net effect and its peak. Summaries compose exactly.
#pragma once

#include <array>
#include <cstdint>

#include "sim/cost/counts.h"
#include "sim/memory_kind.h"

namespace rankcast {

/// Beside the kinds, bytes are followed in pools, each with a peak of its own.
/// A cached block serves only the stream that allocated it.
enum class Pool : std::uint8_t {
  Host,    // offloaded, and so not among the kinds
  Driver,  // taken from the driver past the allocator, and not among the kinds either
  Paged,   // the same, but the driver moves it to the host when the GPU is full
  Gather,  // gathered weights: on a stream of their own, or in one outsized buffer
  Reduce,  // on the stream that reduces gradients
  Main,    // passing tensors of the compute stream, which are the next two together
  Large,   // larger than any that a layer makes, so that they cannot reuse its blocks
  Usual,
};
inline constexpr std::size_t kPools = 8;

using BytesByPool = std::array<Bytes, kPools>;

struct MemorySummary {
  BytesByKind net;
  BytesByKind at_peak;  // above the level at entry
  Bytes net_total;
  Bytes peak;
  BytesByPool pool_net{};
  BytesByPool pool_peak{};
  SectionId peak_section = kNone;

  [[nodiscard]] Bytes peak_of(Pool pool) const { return pool_peak[static_cast<std::size_t>(pool)]; }
  /// Appends `next` some times. Returns whether the peak now lies in one of them: in the last if `next`
  /// grows, and else in the first.
  bool append(const MemorySummary& next, std::int64_t times = 1);
};

/// How each storage of one rank counts.
class MemoryLedger {
 public:
  /// Sizes are rounded up to a multiple of `rounding` bytes.
  MemoryLedger(const Lowered& lowered, const Counts& counts, std::int64_t rounding);

  void apply(const MemoryEvent& event, MemorySummary& summary) const;
  /// With the allocator's rounding; nothing for a tensor on the host.
  [[nodiscard]] Bytes allocated(TensorId storage) const { return entries_[storage].on_gpu; }
  [[nodiscard]] const MemorySummary& section(SectionId id) const { return sections_[id]; }

 private:
  struct Entry {
    Bytes on_gpu;
    Bytes size;
    MemoryKind kind = MemoryKind::Temporary;
    EnumSet<Pool> pools;
  };

  std::vector<Entry> entries_;  // by tensor
  std::vector<MemorySummary> sections_;
  double offloaded_share_;
};

}  // namespace rankcast
