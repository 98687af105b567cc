// The best layouts found so far, and whether another could still join them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/units.h"
#include "job/estimate.h"
#include "job/spec.h"

namespace rankcast {

enum class Ranking : std::uint8_t {
  Fastest,   // the strict top
  Distinct,  // the same, with only the fastest of the variants of one mesh
  Both,      // each layout that either of those two takes
  Frontier,  // every layout that no other beats in both time and memory
  Leanest,   // by memory
};

/// Layouts with equal degrees, and weights that are either all whole or all sharded, are variants of one.
using MeshKey = std::array<std::int64_t, 5>;

MeshKey mesh_key(const Job& job);

/// Of a layout that was simulated, or the lower bound under those that were not.
struct Standing {
  Seconds pace;  // a step's time over its tokens
  Bytes memory;
  MeshKey mesh{};
};

/// The peak on a GPU. Where the host is short, the GPU's capacity and all that is too much on both.
Bytes ranked_memory(const Estimate& estimate);

/// Where a job lies within its family.
struct Address {
  std::array<std::size_t, 3> layout{};   // the attempt, the sharding and the pipeline
  std::array<std::size_t, 4> variant{};  // the swaps, the rung, the recomputed layers and the overlaps
  friend auto operator<=>(const Address&, const Address&) = default;
};

struct Contender {
  Standing score;
  // These two break ties, so that no result depends on timing.
  std::size_t family = 0;  // of a model's layouts, the stem
  Address address;
  std::shared_ptr<const JobSpec> spec;
};

/// A ranking by time lists each layout once, as its fastest variant. What it holds does not depend on the
/// order in which contenders are offered.
class Leaders {
 public:
  /// With a `tolerance`, a layout is worth a look only if it may be faster by that share.
  Leaders(Ranking ranking, std::size_t top, double tolerance = 0)
      : ranking_(ranking), top_(top), tolerance_(tolerance) {}

  /// False only if no layout with this score or a worse one could be among the leaders at the end.
  [[nodiscard]] bool might_take(const Standing& bound) const;
  void offer(const Contender& contender);

  [[nodiscard]] bool ranks_memory() const {
    return ranking_ == Ranking::Frontier || ranking_ == Ranking::Leanest;
  }

  /// Best first.
  [[nodiscard]] const std::vector<Contender>& list() const { return list_; }
  /// Whether the first comes before the second in this ranking.
  [[nodiscard]] bool is_better(const Contender& a, const Contender& b) const;

 private:
  /// Whether `worse`, which ranks behind `better`, has no place beside it.
  [[nodiscard]] bool displaces(const Standing& better, const Standing& worse) const;

  /// Of a ranking by both: whether a layout of `mesh` has a place behind the first `ahead` of the list.
  [[nodiscard]] bool has_place(std::size_t ahead, const MeshKey& mesh) const;

  Ranking ranking_;
  std::size_t top_;
  double tolerance_;
  std::vector<Contender> list_;
};

}  // namespace rankcast
