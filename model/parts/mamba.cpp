// Mamba-1 and Mamba-2. The fused kernels are those of state-spaces/mamba (ops/selective_scan_interface.py and
// ops/triton/ssd_combined.py), and the fallbacks those of transformers 5.17.
#include <algorithm>

#include "model/parts/mixers.h"

namespace rankcast {
namespace {

/// Mamba-2's sizes under the letters of its paper.
struct ScanSizes {
  double heads;      // H
  double head_dim;   // P
  double groups;     // G
  double state;      // N
  double chunk;      // Q
  double convolved;  // channels: the values, and the two inputs of the state
};

/// Five kernels: the decays, each chunk's own state, the states passed along, the scores of a group, and the
/// output. The backward makes the states again.
void price_fused_ssd(const Builder& b, const ScanSizes& sizes, StatedKernel& scan) {
  const auto [h, p, g, n, q, convolved] = sizes;
  const double e = element_bytes(b);
  const double states = h * p * n / q;  // elements for each token
  const double scores = 4 * g * q;      // bytes, in fp32
  scan.kind = "scan";
  // Beyond each kernel's operands, every head reads its group's inputs and half of its scores from the cache,
  // which costs about half as much.
  const double inputs = e * g * n;
  const double cached = (h - g) * (e * n + q);
  scan.traffic = 3 * e * h * p + 4 * inputs + (8 + 2 * e) * states + 2 * scores + cached;
  scan.backward_traffic = 11 * e * h * p + 30 * inputs + (24 + 5 * e) * states + 8 * scores + 3 * cached;
  scan.scratch = e * convolved + (4 + e) * states + scores;
  // The states and their gradients exist in both precisions at once, beside the convolution's result, its
  // gradient and the scan's result. A kernel that includes the norm holds that one's result and gradient too.
  const double results = e * h * p * (b.framework.mamba_norm_in_kernel ? 3 : 1);
  scan.backward_scratch = 2 * e * convolved + (8 + 2 * e) * states + scores + results;
  scan.launches = 5 * kTritonLaunch;
  scan.backward_launches = 14 * kTritonLaunch + 19;
  // Ranks beyond the number of groups hold copies of a group's inputs.
  scan.saved = 2 * e * n * std::max(0.0, real(b.split.tp * b.split.cp) - g);
}

/// Products of broadcast fp32 tensors, each summed over one dimension afterwards.
void price_eager_ssd(const Builder& b, const ScanSizes& sizes, StatedKernel& scan) {
  const auto [h, p, g, n, q, convolved] = sizes;
  const double between_chunks = p * n * real(scan.chunks + 1) / q;
  const double products = 4 * h * (q * n + q * p + 2 * p * n + between_chunks);
  // For each head: the state's two inputs and one decayed; three squares of a chunk; the values four times;
  // and the states before and after they are passed along.
  const double states = p * n / q * real(scan.chunks + 1) / real(scan.chunks);
  scan.saved = 4 * h * (3 * n + 3 * q + 4 * p + 2 * states) + element_bytes(b) * convolved;
  scan.scratch = 4 * h * std::max({q * n, q * p, p * n, between_chunks});
  scan.backward_scratch = 2 * scan.scratch;  // the gradients of both factors, before they are summed
  scan.traffic = kBroadcastCost * (2 * products + 3 * scan.saved);
  scan.backward_traffic = 2 * scan.traffic;
  scan.launches = 70;
  scan.backward_launches = 103;
}

StatedKernel ssd_scan(const Builder& b, std::int64_t convolved) {
  const Mamba& mamba = b.model.mamba;
  const ScanSizes sizes{real(mamba.heads),  real(mamba.width / mamba.heads),
                        real(mamba.groups), real(mamba.state),
                        real(mamba.chunk),  real(convolved)};
  const double across = real(mamba.width) * sizes.state;
  const double within = sizes.chunk * (real(mamba.width) + sizes.groups * sizes.state);
  // The forward skips the blocks above a chunk's diagonal where it weighs the values.
  StatedKernel scan{.name = "mamba.scan",
                    .rule = "b.h->b.h",
                    .width = mamba.width,
                    .flops = 4 * across + 2 * within - sizes.chunk * real(mamba.width),
                    .backward_flops = 10 * across + 6 * within,
                    .chunks = ceil_div(b.options.span.seq_len, mamba.chunk)};
  (b.options.fused_mixers ? price_fused_ssd : price_eager_ssd)(b, sizes, scan);
  return scan;
}

StatedKernel selective_scan(const Builder& b) {
  const Mamba& mamba = b.model.mamba;
  const double e = element_bytes(b);
  const double width = real(mamba.width);
  const double states = width * real(mamba.state);
  StatedKernel scan{.name = "mamba.scan",
                    .rule = "b.h,b.h,b.h,b..->b.h",
                    .width = mamba.width,
                    .flops = 7 * states,
                    .backward_flops = 14 * states};
  if (b.options.fused_mixers) {
    // Each channel's block of threads reads the state's two inputs for itself.
    scan.kind = "scan";
    scan.traffic = e * (5 * width + 2 * states);
    scan.backward_traffic = 3 * scan.traffic;
    // The result before its gate, and the values and the gate transposed so that tokens are adjacent.
    scan.saved = 3 * e * width;
    return scan;
  }
  // A Python loop over the tokens keeps each one's decay, input and state in fp32, and the state once more.
  const double tokens = real(b.options.span.seq_len);
  scan.saved = (12 + e) * states + (8 + 3 * e) * width;
  scan.scratch = 4 * states;
  scan.backward_scratch = 12 * states;
  scan.traffic = kBroadcastCost * 4 * scan.saved;
  // The gradient of each token's two slices is a tensor of the whole sequence, filled and then added up.
  scan.backward_traffic = 2 * scan.traffic + 32 * states * tokens;
  scan.launches = 4 * tokens;
  scan.backward_launches = 18 * tokens;
  return scan;
}

}  // namespace

Branch mamba1(Builder& b, TensorId x) {
  const Mamba& mamba = b.model.mamba;
  // For each channel: the taps, a decay for each element of the state, the step's bias and a skip.
  const std::int64_t vectors = mamba.conv + (mamba.conv_bias ? 1 : 0) + mamba.state + 2;
  const TensorId both = with_weights(b, mixer_input(b, x, "mamba.in", 2 * mamba.width, mamba.bias),
                                     "mamba.scan", vectors * mamba.width, Split::Columns);
  const double traffic = 2 * element_bytes(b) * real(mamba.width);
  const TensorId values = run_kernel(b,
                                     {.name = "mamba.conv",
                                      .rule = "b.h->b.h",
                                      .width = mamba.width,
                                      .traffic = traffic,
                                      .backward_traffic = 2 * traffic},
                                     {both});
  TensorId inputs = b.linear(values, {"mamba.inputs", mamba.step_rank + 2 * mamba.state, Split::Rows});
  inputs = b.annotate(inputs, {b.axes.dp});
  if (mamba.norm) inputs = b.norm(inputs, "mamba.norm");
  const TensorId step =
      b.linear(first_channels(b, inputs, mamba.step_rank), {"mamba.step", mamba.width, Split::Columns});
  return mixer_output(b, run_kernel(b, selective_scan(b), {both, values, step, inputs}), "mamba.out",
                      mamba.bias);
}

Branch mamba2(Builder& b, TensorId x) {
  const Mamba& mamba = b.model.mamba;
  const std::int64_t convolved = mamba.width + 2 * mamba.groups * mamba.state;
  // The taps, and for each head a decay, the step's bias and a skip.
  const std::int64_t weights =
      convolved * (mamba.conv + (mamba.conv_bias ? 1 : 0)) + 3 * mamba.heads + (mamba.norm ? mamba.width : 0);
  TensorId all = mixer_input(b, x, "mamba.in", mamba.width + convolved + mamba.heads, mamba.bias);
  all = to_whole_sequences(b, with_weights(b, all, "mamba.scan", weights, Split::Columns));
  const TensorId scanned =
      to_own_tokens(b, run_kernel(b, ssd_scan(b, convolved), {convolve(b, all, convolved)}));

  // Eager code keeps the result, the gate, its activation, their product and its norm in fp32. Megatron
  // copies the gate.
  const bool is_inside = b.options.fused_mixers && b.framework.mamba_norm_in_kernel;
  const double fused_saved = is_inside ? 0 : element_bytes(b);
  const TensorId y = gated_norm(b, scanned, "mamba.norm", b.options.fused_mixers ? fused_saved : 18);
  if (is_inside) b.program.ops.back().checkpoint = kNeverKept;
  return mixer_output(b, y, "mamba.out", mamba.bias);
}

}  // namespace rankcast
