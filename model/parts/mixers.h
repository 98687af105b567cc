// The parts beyond plain attention and MLPs, and the words in which they are written. Their activations are
// [batch, sequence, channels], with the heads laid side by side in the channels.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "model/parts/parts.h"

namespace rankcast {

// stated_kernel.cpp
/// A kernel, or a stretch of eager code, whose cost does not follow from its operands. Amounts are for one
/// token, over all heads.
struct StatedKernel {
  std::string_view kind = "custom";  // a row of graph/ops.cpp
  std::string_view name;
  std::string_view rule;   // of the inputs and the one result
  std::int64_t width = 0;  // of the result
  double flops = 0;
  double backward_flops = 0;
  double useful_share = 1;
  double traffic = 0;  // bytes read and written
  double backward_traffic = 0;
  Saves saves = kSavesInputs;
  double saved = 0;    // bytes kept for the backward, beyond the operands
  double scratch = 0;  // bytes that exist only while it runs
  double backward_scratch = 0;
  double launches = 1;
  double backward_launches = 0;  // 0: as many
  std::int64_t chunks = 1;       // of a sequence, which a scan visits one after the other
};

/// What a fallback's bytes count for. PyTorch's kernels on broadcast operands and its reductions reach little
/// more than half of the bandwidth on an H100.
inline constexpr double kBroadcastCost = 1.8;
/// The host's work to launch a Triton kernel through its tuner, in launches of PyTorch's own. Mamba-2's five
/// take 0.30 ms where the sequence is too short to keep the GPU busy.
inline constexpr double kTritonLaunch = 3;

TensorId run_kernel(Builder& b, const StatedKernel& kernel, std::initializer_list<TensorId> inputs);
/// Gives the kernel that reads `x` weights that are no matrix: taps, decays, the scale of a norm. With
/// `Split::Columns` each rank holds those of its own heads.
TensorId with_weights(Builder& b, TensorId x, std::string_view name, std::int64_t count, Split split);
/// The first `width` channels, over the same storage.
TensorId first_channels(Builder& b, TensorId x, std::int64_t width);
/// Stands for a tensor that another layer made and still holds, so it takes no memory.
TensorId borrowed(Builder& b, std::string_view name, const TensorType& type, const DimsMapping& dims);
/// Bytes of an activation's element.
double element_bytes(const Builder& b);

/// Under context parallelism a scan runs between two all-to-alls, on whole sequences of fewer heads.
TensorId to_whole_sequences(Builder& b, TensorId x);
TensorId to_own_tokens(Builder& b, TensorId x);
/// A depthwise convolution along the sequence, over `channels` of those of `x`. Its result counts among what
/// the scan after it saves or has as scratch.
TensorId convolve(Builder& b, TensorId x, std::int64_t channels);
/// A norm and a gate on a scan's result, with `saved` more bytes kept for each channel.
TensorId gated_norm(Builder& b, TensorId x, std::string_view name, double saved);
TensorId mixer_input(Builder& b, TensorId x, std::string_view name, std::int64_t features, bool bias);
Branch mixer_output(Builder& b, TensorId x, std::string_view name, bool bias);

// mamba.cpp
Branch mamba1(Builder& b, TensorId x);
Branch mamba2(Builder& b, TensorId x);

// delta_net.cpp
Branch delta_net(Builder& b, TensorId x);
Branch kimi_delta(Builder& b, TensorId x);

// short_conv.cpp
Branch short_conv(Builder& b, TensorId x);

// sparse_attention.cpp
/// The mean number of entries that a query reads, where there is one for every `ratio` tokens before it and
/// it takes at most `most`.
double mean_entries(const AttentionSpan& span, std::int64_t ratio, std::int64_t most);
/// The chosen entries for each query, from the indexer's queries and keys.
TensorId choose_entries(Builder& b, TensorId queries, TensorId keys, std::int64_t ratio);
Branch sparse_attention(Builder& b, TensorId x, LayerKind kind);

// compressed_attention.cpp
Branch compressed_attention(Builder& b, TensorId x, LayerKind kind);

// hyper_connections.cpp
/// What a branch reads, and the weights with which its result goes back into the streams.
struct StreamMix {
  TensorId input = kNone;
  TensorId weights = kNone;
};

TensorId open_streams(Builder& b, TensorId x);
StreamMix read_streams(Builder& b, TensorId streams);
TensorId write_streams(Builder& b, TensorId streams, TensorId weights, TensorId branch);
TensorId close_streams(Builder& b, TensorId streams);

// layer_inputs.cpp
TensorId embed_layer_inputs(Builder& b, TensorId x, TensorId tokens);
TensorId add_layer_input(Builder& b, TensorId x);

}  // namespace rankcast
