// Physical models of matmul, attention and memory-bound kernels. docs/hardware-costs.md gives their errors.
#include "cluster/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "cluster/gpu.h"

namespace rankcast {
namespace {

/// The larger of two bounds, and a little more where they are close.
double soft_max(double a, double b) {
  const double larger = std::max(a, b);
  if (larger <= 0) return 0;
  const double ratio = std::min(a, b) / larger;
  return larger * std::cbrt(1 + (ratio * ratio * ratio));
}

/// The type in which the GPU does arithmetic on `dtype`: the next wider one where it lacks that.
DType arithmetic_type(const Gpu& gpu, DType dtype) {
  if (gpu.peak(dtype).value > 0) return dtype;
  const bool narrow =
      dtype == DType::Fp8 || dtype == DType::Fp4 || dtype == DType::Nf4 || dtype == DType::Int8;
  return narrow && gpu.peaks.fp16.value > 0 ? DType::Fp16 : DType::Fp32;
}

FlopsPerSecond rate_for(const Gpu& gpu, DType dtype) {
  const FlopsPerSecond rate = gpu.peak(arithmetic_type(gpu, dtype));
  return dtype == DType::Fp64 ? rate / 2 : rate;
}

double seconds_to_move(const Gpu& gpu, double bytes, double share) {
  return bytes / (gpu.memory_bandwidth.value * share);
}

/// Tensor cores run at the power limit, so a lower one lowers their clock. Memory and idle circuits draw
/// their share of the rated power at any clock, and memory-bound kernels keep their speed.
Sustained under_power_limit(const Gpu& gpu) {
  constexpr double kFixedShare = 0.25;
  constexpr double kLowestLimit = 0.3;  // nvidia-smi takes 200 W of an H100's 700, and 100 W of an A100's 400
  Sustained speed = gpu.sustained;
  if (gpu.power >= gpu.rated_power) return speed;
  const double limit = std::max(gpu.power / gpu.rated_power, kLowestLimit);
  const double clock = std::pow((limit - kFixedShare) / (1 - kFixedShare), speed.power_exponent);
  for (double* const share : {&speed.matmul, &speed.fp8_matmul, &speed.fp4_matmul, &speed.attention})
    *share *= clock;
  return speed;
}

// ---- Matmuls ----

/// CUDA cores keep up with their operands more easily than tensor cores do, whatever the tile or the rows.
GemmModel fp32_model(const GemmModel& tensor_cores) {
  return {.efficiency = 0.85,
          .tile_overhead = 20,
          .small_tile = 0.1,
          .partial_wave = 0.5,
          .bandwidth_share = tensor_cores.bandwidth_share,
          .launch_us = tensor_cores.launch_us};
}

/// The fast kernels load rows in pieces of 16 bytes, and the next best in pairs of elements.
double aligned_speed(const GemmModel& model, const Gemm& gemm, DType type) {
  const std::int64_t lengths = gemm.n | (gemm.transposed ? gemm.m : gemm.k);
  if (lengths % (32 / bytes_of(type, 2).value) == 0) return 1;
  return lengths % 2 == 0 ? model.even_rows : model.odd_rows;
}

/// Rows that straddle cache lines keep the tensor cores waiting (arXiv:2401.14489). Each halving of the
/// alignment from 128 bytes to 16 costs a third of the loss.
double ragged_speed(const GemmModel& model, const Gemm& gemm, DType type) {
  const auto row =
      static_cast<std::uint64_t>(bytes_of(type, gemm.n | (gemm.transposed ? gemm.m : gemm.k)).value);
  const int halvings = 7 - std::clamp(std::countr_zero(row), 4, 7);
  return 1 - ((1 - model.ragged_rows) * halvings / 3);
}

/// The output elements that the fastest tiling pays for, idle multiprocessors and small tiles included.
double tiled_elements(const Gpu& gpu, const GemmModel& model, const Gemm& gemm) {
  // An a x b tile does ab / (a + b) multiplications for each element that it loads. Against the largest tile
  // that is a product of 3/4 and 1/2, so two powers serve all tiles.
  const double three_quarters = std::exp2(model.small_tile * std::log2(0.75));
  const double half = std::exp2(-model.small_tile);
  struct Tile {
    double rows, columns, speed;
  };
  const std::array<Tile, 7> tiles{{{256, 128, 1},
                                   {128, 256, 1},
                                   {128, 128, three_quarters},
                                   {128, 64, half},
                                   {64, 128, half},
                                   {64, 64, three_quarters * half},
                                   {32, 32, three_quarters * half * half}}};
  double least = std::numeric_limits<double>::infinity();
  for (const Tile& tile : tiles) {
    const double count =
        real(gemm.batch) * std::ceil(real(gemm.m) / tile.rows) * std::ceil(real(gemm.n) / tile.columns);
    const double waves = count / gpu.multiprocessors;
    const double paid = std::lerp(waves, std::ceil(waves), model.partial_wave);
    least = std::min(least, paid * tile.rows * tile.columns / tile.speed);
  }
  return least * gpu.multiprocessors;
}

/// fp4 runs the tiles of fp8. Starting and finishing one takes as long, which is more of its quicker steps.
GemmModel model_of(const Gpu& gpu, DType type) {
  if (type == DType::Fp32) return fp32_model(gpu.gemm);
  GemmModel model = type == DType::Fp8 || type == DType::Fp4 ? gpu.fp8_gemm : gpu.gemm;
  if (type == DType::Fp4) model.tile_overhead *= gpu.peaks.fp4 / rate_for(gpu, DType::Fp8);
  return model;
}

/// CUDA cores draw less power than tensor cores, and so are taken to lose half as much of their clock.
double matmul_share(const Sustained& speed, DType type) {
  if (type == DType::Fp32) return (1 + speed.matmul) / 2;
  if (type == DType::Fp4) return speed.fp4_matmul;
  return type == DType::Fp8 ? speed.fp8_matmul : speed.matmul;
}

Seconds time_of(const Gpu& gpu, const Gemm& gemm, const Sustained& speed) {
  if (gemm.batch <= 0 || gemm.m <= 0 || gemm.n <= 0 || gemm.k <= 0) return {};
  const DType type = arithmetic_type(gpu, gemm.dtype);
  const GemmModel model = model_of(gpu, type);
  const double clock = matmul_share(speed, type);
  const double rate =
      rate_for(gpu, gemm.dtype).value * model.efficiency * clock * ragged_speed(model, gemm, type);
  const double compute = 2 * tiled_elements(gpu, model, gemm) * (real(gemm.k) + model.tile_overhead) / rate;
  const double memory = seconds_to_move(gpu, gemm.traffic.real(), model.bandwidth_share * speed.streaming);
  return microseconds(model.launch_us) +
         Seconds{soft_max(compute, memory) / aligned_speed(model, gemm, type)};
}

// ---- Attention ----

constexpr double kQueryBlock = 128;
constexpr double kBackwardWork = 2.5;  // five matmuls against two: it rebuilds the scores
constexpr double kAttentionBandwidthShare = 0.85;
constexpr double kWideHeadBackward = 0.9;  // above 128 the tiles shrink to fit shared memory
/// Of the first generation only PyTorch's memory-efficient kernel takes such heads. It then sums the
/// gradients of keys and values in global memory, and not in registers (kOutputInRF in
/// mem_eff_attention/kernel_backward.h).
constexpr double kFirstWideHeadBackward = 0.27;

const AttentionModel& model_of(const Gpu& gpu, AttentionKernel kernel) {
  switch (kernel) {
    case AttentionKernel::Flash2:
      return gpu.flash2;
    case AttentionKernel::Flash3:
      return gpu.flash3;
    case AttentionKernel::Cudnn:
      return gpu.cudnn;
    default:
      return gpu.flash1;
  }
}

double value_dim(const FusedAttention& attention) {
  return real(attention.value_dim > 0 ? attention.value_dim : attention.head_dim);
}

/// Kernels are compiled for head sizes in steps of 32, and those of the first generation for powers of two.
double padded_head(const FusedAttention& attention) {
  const auto pad = [&](double size) {
    const bool doubles = attention.kernel == AttentionKernel::Flash1;
    return doubles ? std::exp2(std::ceil(std::log2(size))) : 32 * std::ceil(size / 32);
  };
  return (pad(real(attention.head_dim)) + pad(value_dim(attention))) / 2;
}

double attention_rate(const Gpu& gpu, const AttentionModel& model, const FusedAttention& attention) {
  const bool fp8 = arithmetic_type(gpu, attention.dtype) == DType::Fp8;
  const double peak = rate_for(gpu, fp8 ? DType::Fp16 : attention.dtype).value;
  // On CUDA cores the two matmuls are so slow that the softmax between them hardly counts.
  if (arithmetic_type(gpu, attention.dtype) == DType::Fp32) return peak * fp32_model(gpu.gemm).efficiency;
  const double head = padded_head(attention);
  // The softmax costs the same at any head size, so it weighs more beside narrow matmuls.
  const double width = 1 / (1 + ((1 / model.narrow_head) - 1) * std::max(0.0, (128 / head) - 1));
  if (!attention.backward) return peak * width * model.forward * (fp8 ? model.fp8_forward : 1);
  if (head > 128 && attention.kernel == AttentionKernel::Flash1)
    return peak * model.backward * kFirstWideHeadBackward;
  if (head > 128) return peak * model.backward * kWideHeadBackward * (fp8 ? model.fp8_wide_backward : 1);
  return peak * width * model.backward * (fp8 ? model.fp8_backward : 1);
}

Seconds time_of(const Gpu& gpu, const FusedAttention& attention, const Sustained& speed) {
  if (flops_of(attention).value <= 0) return {};
  const AttentionModel& model = model_of(gpu, attention.kernel);
  const double passes = attention.backward ? kBackwardWork : 1;
  const double overhead = attention.backward ? model.backward_overhead : model.forward_overhead;
  const double keys = real(attention.keys);
  const double query_rows = real(attention.batch) * real(attention.heads);

  // Too few blocks leave the GPU waiting for the longest, which under a mask is twice the mean.
  const double blocks = query_rows * std::ceil(real(attention.queries) / kQueryBlock);
  const double mean_keys = keys * attention.scored_share;
  const double walked = soft_max(blocks * (mean_keys + overhead),
                                 gpu.multiprocessors * (std::min(keys, 2 * mean_keys) + overhead));
  const double compute = passes * 4 * kQueryBlock * padded_head(attention) * walked /
                         (attention_rate(gpu, model, attention) * speed.attention);

  const double rows =
      (query_rows * real(attention.queries)) + (real(attention.batch) * real(attention.kv_heads) * keys);
  const double bytes =
      rows * (real(attention.head_dim) + value_dim(attention)) * bytes_of(attention.dtype).real();
  const double memory = seconds_to_move(gpu, passes * bytes, kAttentionBandwidthShare * speed.streaming);
  return microseconds(model.launch_us) + Seconds{std::max(compute, memory)};
}

// ---- Memory-bound kernels ----

double bandwidth_share(const StreamingModel& model, Access access) {
  switch (access) {
    case Access::Rows:
    case Access::Chunked:
      return model.rows;
    case Access::RowsBackward:
      return model.rows_backward;
    case Access::Scattered:
      return model.scattered;
    default:
      return model.elementwise;
  }
}

/// A scan's tiles are small, so each multiprocessor waits for its loads and then multiplies. The memory
/// bounds those loads on H100 and H200, and the count of multiprocessors on H20 and GB200.
Seconds scan_time(const Gpu& gpu, const Streaming& kernel, Seconds memory, Seconds compute) {
  constexpr double kBytesPerSecondEach = 27e9;
  constexpr double kMicrosecondsAChunk = 1.7;  // sets the time where there are too few heads to fill the GPU
  const Seconds loads{kernel.traffic.real() / (kBytesPerSecondEach * gpu.multiprocessors)};
  return std::max(std::max(memory, loads) + compute, microseconds(kMicrosecondsAChunk * real(kernel.chunks)));
}

/// The share of the dense peak. FlashMLA's sparse forward reaches 640 TFLOP/s on H800 and 1,450 on B200.
/// TileLang's backward reaches 100 to 115 on Hopper, of which a fifth rebuilds the scores.
double peak_share(const Gpu& gpu, Access access) {
  if (access == Access::Gathered) return 0.645;
  return access == Access::GatheredBackward ? 0.087 : gpu.gemm.efficiency;
}

Seconds time_of(const Gpu& gpu, const Streaming& kernel, const Sustained& speed) {
  if (kernel.traffic.value <= 0 && kernel.flops.value <= 0) return {};
  const double share = bandwidth_share(gpu.streaming, kernel.access) * speed.streaming;
  const double memory = seconds_to_move(gpu, kernel.traffic.real(), share);
  const Seconds compute =
      kernel.flops / (rate_for(gpu, kernel.dtype) * peak_share(gpu, kernel.access) * speed.matmul);
  return microseconds(gpu.streaming.launch_us) + (kernel.access == Access::Chunked
                                                      ? scan_time(gpu, kernel, Seconds{memory}, compute)
                                                      : std::max(Seconds{memory}, compute));
}

Flops useful_flops(const Gemm& gemm) {
  return {2 * real(gemm.batch) * real(gemm.m) * real(gemm.n) * real(gemm.k)};
}

Flops useful_flops(const FusedAttention& attention) {
  const double scores = real(attention.batch) * real(attention.heads) * real(attention.queries) *
                        real(attention.keys) * attention.scored_share;
  return {(attention.backward ? 4 : 2) * scores * (real(attention.head_dim) + value_dim(attention))};
}

Flops useful_flops(const Streaming& kernel) { return kernel.flops; }

}  // namespace

Flops flops_of(const Kernel& kernel) {
  return std::visit([](const auto& k) { return useful_flops(k); }, kernel);
}

Seconds ideal_time(const Gpu& gpu, const Kernel& kernel) {
  return std::visit([&](const auto& k) { return useful_flops(k) / rate_for(gpu, k.dtype); }, kernel);
}

Seconds isolated_time(const Gpu& gpu, const Kernel& kernel) {
  return std::visit([&](const auto& k) { return time_of(gpu, k, Sustained{}); }, kernel);
}

Seconds sustained_time(const Gpu& gpu, const Kernel& kernel) {
  return std::visit([&](const auto& k) { return time_of(gpu, k, under_power_limit(gpu)); }, kernel);
}

}  // namespace rankcast
