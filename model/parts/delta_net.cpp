// The gated delta net, and Kimi delta attention, which has a decay for each channel of a key and not one for
// each head. The fused kernels are those of fla-org/flash-linear-attention (ops/gated_delta_rule/chunk.py and
// ops/kda/chunk.py), and the fallbacks those of transformers 5.17. A scan sees the queries and keys repeated
// for every value head.
#include "model/parts/mixers.h"

namespace rankcast {
namespace {

constexpr std::int64_t kDeltaChunk = 64;  // tokens
/// The backward's kernels read some tiles again, by the published timings on H200 and GB200.
constexpr double kBackwardRereads = 1.27;

struct DeltaSizes {
  double heads;  // of values
  double key;    // width of a head
  double value;
  double convolved;  // channels: queries, keys and values
  bool decays_by_channel;
};

std::int64_t convolved_channels(const DeltaNet& net) {
  return 2 * net.key_heads * net.key_dim + net.value_heads * net.value_dim;
}

/// The queries and keys are normalised. Then come a chunk's inverted triangle of key products, the corrected
/// keys and values, the states from chunk to chunk, and the output. The backward makes the corrections and
/// the states again. Each kernel reads its operands and writes its results once.
void price_fused_delta(const Builder& b, const DeltaSizes& sizes, StatedKernel& scan) {
  const auto [h, k, v, convolved, by_channel] = sizes;
  const double e = element_bytes(b);
  const double q = kDeltaChunk;
  const double states = k * v / q;  // elements for each token
  scan.kind = "scan";
  scan.traffic = h * e * (11 * k + 6 * v + 3 * q + 2 * states);
  scan.backward_traffic = kBackwardRereads * h * e * (26 * k + 14 * v + 2 * q + 4 * states);
  scan.saved = h * e * (2 * k + v + q);
  scan.scratch = e * convolved + h * e * (k + 2 * v + states);
  scan.backward_scratch = h * e * (3 * k + 3 * v + 2 * states);
  scan.launches = 8 * kTritonLaunch;
  scan.backward_launches = 10 * kTritonLaunch;
  if (!by_channel) return;
  // The decays are summed in fp32 and read by every kernel, and the queries have a triangle of their own. The
  // gradients of queries, keys and decays pass from kernel to kernel in fp32.
  scan.traffic += h * (28 * k + e * (5 * k + v + 2 * q));
  scan.backward_traffic += kBackwardRereads * h * (60 * k + 16 * q + e * q);
  // Within a block of 16 tokens, the backward reads a key and its decays once for each pair.
  scan.backward_traffic += h * 16 * (e + 4) * k;
  scan.saved += h * (4 * k + e * q);
  scan.backward_scratch += h * (16 * k + 4 * q);
}

/// A Python loop over the chunks, in fp32.
void price_eager_delta(const Builder& b, const DeltaSizes& sizes, StatedKernel& scan) {
  const auto [h, k, v, convolved, by_channel] = sizes;
  const double q = kDeltaChunk;
  const double chunks = real(scan.chunks);
  // Elements for each head: forms of the queries and keys, of the values and of a chunk's square, and the
  // state. Decays by channel make three of the squares as deep as a key, and the triangle is then inverted
  // row by row, with a copy of the rows before.
  const double kept = 8 * k + 3 * v + 5 * q + k * v / q + (by_channel ? 3 * q * k + q * q / 3 : 0);
  scan.saved = 4 * h * kept + element_bytes(b) * convolved;
  scan.scratch = 4 * h * (k + 2 * v);
  scan.backward_scratch = by_channel ? 4 * h * 2 * (q * k + k + v) : 2 * scan.scratch;
  scan.traffic = kBroadcastCost * 5 * scan.saved;
  // The gradient of each chunk's slices is a tensor of the whole sequence, filled and then added up.
  const double sliced = 3 * k + 2 * v + (by_channel ? k + q * k : q);
  scan.backward_traffic = 2 * scan.traffic + 16 * h * sliced * chunks;
  scan.launches = by_channel ? 433 + 20 * chunks : 54 + 9 * chunks;
  scan.backward_launches = by_channel ? 1174 + 63 * chunks : 77 + 37 * chunks;
}

StatedKernel delta_scan(const Builder& b, bool by_channel) {
  const DeltaNet& net = b.model.delta_net;
  const double h = real(net.value_heads);
  const double k = real(net.key_dim);
  const double v = real(net.value_dim);
  const double q = kDeltaChunk;
  StatedKernel scan{.name = "delta_net.scan",
                    .rule = by_channel ? "b.h,b.h->b.h" : "b.h->b.h",
                    .width = net.value_heads * net.value_dim,
                    .flops = h * (6 * k * v + 6 * q * k + 4 * q * v),
                    .backward_flops = h * (16 * k * v + 18 * q * k + 10 * q * v + 4 * q * q),
                    .chunks = ceil_div(b.options.span.seq_len, kDeltaChunk)};
  const DeltaSizes sizes{h, k, v, real(convolved_channels(net)), by_channel};
  (b.options.fused_mixers ? price_fused_delta : price_eager_delta)(b, sizes, scan);
  return scan;
}

/// Transformers runs the code around a scan in plain PyTorch, even with the scan's package and with Liger.
bool has_eager_gates(const Builder& b) {
  return !b.options.fused_mixers || !b.options.fused_norm || b.framework.transformers_modules;
}

/// A softplus that is spelt out in fp32 keeps three tensors and a mask.
TensorId eager_decays(Builder& b, TensorId gates) {
  const double channels = real(b.model.delta_net.value_heads * b.model.delta_net.key_dim);
  return run_kernel(b,
                    {.name = "delta_net.decays",
                     .rule = "bsh->bsh",
                     .width = b.shape_of(gates).back(),
                     .traffic = 64 * channels,
                     .backward_traffic = 82 * channels,
                     .saves = 0,
                     .saved = 13 * channels,
                     .launches = 10},
                    {gates});
}

/// An eager norm keeps the result, the gate and its activation in fp32, where a fused one keeps the first two
/// in 16 bits, and the normalised result before and after its scale: `eager_saved` more bytes a channel.
Branch delta_output(Builder& b, TensorId scanned, double eager_saved) {
  const TensorId y =
      with_weights(b, to_own_tokens(b, scanned), "delta_net.norm", b.model.delta_net.value_dim, Split::None);
  return mixer_output(b, gated_norm(b, y, "delta_net.norm", has_eager_gates(b) ? eager_saved : 0),
                      "delta_net.out", false);
}

}  // namespace

Branch delta_net(Builder& b, TensorId x) {
  const DeltaNet& net = b.model.delta_net;
  const std::int64_t convolved = convolved_channels(net);
  // Beside queries, keys and values: the output's gate, and for each head a decay and a rate of writing.
  TensorId all = mixer_input(b, x, "delta_net.in", convolved + net.value_heads * (net.value_dim + 2), false);
  all = with_weights(b, all, "delta_net.scan", convolved * net.conv + 2 * net.value_heads, Split::Columns);
  return delta_output(
      b, run_kernel(b, delta_scan(b, false), {convolve(b, to_whole_sequences(b, all), convolved)}), 12);
}

Branch kimi_delta(Builder& b, TensorId x) {
  const DeltaNet& net = b.model.delta_net;
  const std::int64_t convolved = convolved_channels(net);
  TensorId all = mixer_input(b, x, "delta_net.in", convolved + net.value_heads, false);
  all = with_weights(b, all, "delta_net.scan", convolved * net.conv + net.value_heads * (net.key_dim + 1),
                     Split::Columns);
  // The decays and the output's gate each pass through a latent as wide as a head, and are widened as one.
  const TensorId latents = b.linear(x, {"delta_net.gates_down", 2 * net.key_dim});
  TensorId gates =
      b.linear(b.column_input(first_channels(b, latents, net.key_dim)),
               {"delta_net.gates_up", net.value_heads * (net.key_dim + net.value_dim), Split::Columns});
  if (has_eager_gates(b)) gates = eager_decays(b, gates);
  return delta_output(b, run_kernel(b, delta_scan(b, true), {convolve(b, all, convolved), gates}), 14);
}

}  // namespace rankcast
