// What a kernel costs on a GPU.
#pragma once

#include <cstdint>
#include <variant>

#include "base/dtype.h"
#include "base/names.h"
#include "base/units.h"

namespace rankcast {

struct Gpu;

/// (m x k) by (k x n), `batch` times. Converting inputs to fp8 is a kernel of its own.
struct Gemm {
  DType dtype = DType::Bf16;
  std::int64_t batch = 1;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Bytes traffic;  // both operands and the result
  /// The left operand is stored as (k x m), as in a weight gradient. Only the lengths of stored rows need
  /// alignment, so a count of tokens never does.
  bool transposed = false;
  friend bool operator==(const Gemm&, const Gemm&) = default;
};

/// `Sdpa` is PyTorch's scaled_dot_product_attention, which picks one of those before it. The last two keep
/// the score matrix, and are matmuls and a softmax rather than one kernel.
enum class AttentionKernel : std::uint8_t { Flash1, Flash2, Flash3, Cudnn, Sdpa, FusedSoftmax, Unfused };

constexpr auto names_of(AttentionKernel /*tag*/) {
  using enum AttentionKernel;
  return std::to_array<Named<AttentionKernel>>({{"flash1", Flash1},
                                                {"flash2", Flash2},
                                                {"flash3", Flash3},
                                                {"cudnn", Cudnn},
                                                {"sdpa", Sdpa},
                                                {"fused_softmax", FusedSoftmax},
                                                {"unfused", Unfused},
                                                {"eager", Unfused}});
}

constexpr bool keeps_scores(AttentionKernel kernel) { return kernel >= AttentionKernel::FusedSoftmax; }

struct FusedAttention {
  AttentionKernel kernel = AttentionKernel::Flash2;
  DType dtype = DType::Bf16;
  bool backward = false;
  std::int64_t batch = 1;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t queries = 0;
  std::int64_t keys = 0;
  std::int64_t head_dim = 0;
  std::int64_t value_dim = 0;
  double scored_share = 1;  // of the queries x keys rectangle
  friend bool operator==(const FusedAttention&, const FusedAttention&) = default;
};

/// How a memory-bound kernel goes through its data, which sets the share of the bandwidth that it reaches.
enum class Access : std::uint8_t {
  Elementwise,
  Rows,
  RowsBackward,
  Scattered,
  Chunked,   // a scan: small matmuls on each chunk of a sequence, and a state passed from chunk to chunk
  Gathered,  // sparse attention: matmuls on keys that are picked by index
  GatheredBackward,
};

/// A kernel that is bound by memory traffic, or by its FLOPs where a custom op states some.
struct Streaming {
  Access access = Access::Elementwise;
  DType dtype = DType::Bf16;
  Bytes traffic;
  Flops flops;
  std::int64_t chunks = 0;  // that a scan visits one after the other
  friend bool operator==(const Streaming&, const Streaming&) = default;
};

using Kernel = std::variant<Gemm, FusedAttention, Streaming>;

/// The useful FLOPs. Attention's backward counts twice its forward: rebuilding the scores is not useful work.
Flops flops_of(const Kernel& kernel);

/// The kernel's FLOPs at the dense peak.
Seconds ideal_time(const Gpu& gpu, const Kernel& kernel);

/// Timed alone, as a kernel benchmark does.
Seconds isolated_time(const Gpu& gpu, const Kernel& kernel);

/// In a training step, at the clocks that the GPU sustains.
Seconds sustained_time(const Gpu& gpu, const Kernel& kernel);

}  // namespace rankcast
