// Kernel prices against closed forms, published timings and the cliffs that users meet.
#include "cluster/kernels.h"

#include <gtest/gtest.h>

#include <cmath>

#include "clusters.h"

namespace rankcast {
namespace {

Gemm gemm(std::int64_t m, std::int64_t n, std::int64_t k, DType dtype = DType::Bf16) {
  return {.dtype = dtype, .m = m, .n = n, .k = k, .traffic = bytes_of(dtype, (m * k) + (k * n) + (m * n))};
}

FusedAttention causal(AttentionKernel kernel, std::int64_t seq, std::int64_t head_dim = 128) {
  return {.kernel = kernel,
          .batch = 2,
          .heads = 32,
          .kv_heads = 8,
          .queries = seq,
          .keys = seq,
          .head_dim = head_dim,
          .value_dim = head_dim,
          .scored_share = 0.5};
}

double teraflops(const Gpu& gpu, const Kernel& kernel) {
  return flops_of(kernel).value / isolated_time(gpu, kernel).value / 1e12;
}

TEST(Kernels, CountUsefulFlops) {
  EXPECT_EQ(flops_of(gemm(3, 5, 7)).value, 2 * 3 * 5 * 7);
  FusedAttention latent = causal(AttentionKernel::Cudnn, 100, 192);
  latent.value_dim = 128;
  EXPECT_EQ(flops_of(latent).value, 2.0 * 32 * 100 * 100 * (192 + 128));
  latent.backward = true;
  EXPECT_EQ(flops_of(latent).value, 2 * 2.0 * 32 * 100 * 100 * (192 + 128));
}

TEST(Kernels, IdealTimeIsFlopsOverThePeakOfTheirType) {
  const Gpu a100 = gpu_named("a100-sxm-80gb");
  const double flops = 2.0 * 512 * 1024 * 4096;
  EXPECT_DOUBLE_EQ(ideal_time(a100, gemm(512, 1024, 4096)).value, flops / 312e12);
  EXPECT_DOUBLE_EQ(ideal_time(a100, gemm(512, 1024, 4096, DType::Tf32)).value, flops / 156e12);
  EXPECT_DOUBLE_EQ(ideal_time(a100, gemm(512, 1024, 4096, DType::Fp32)).value, flops / 19.5e12);
  EXPECT_DOUBLE_EQ(ideal_time(a100, gemm(512, 1024, 4096, DType::Fp8)).value, flops / 312e12);
  EXPECT_EQ(ideal_time(a100, Streaming{.traffic = kGiB}), Seconds{});
}

// The best shapes of Stas Bekman's ml-engineering benchmark.
TEST(Kernels, LargeMatmulsComeNearTheBestPublishedRates) {
  EXPECT_NEAR(teraflops(gpu_named("a100-sxm-80gb"), gemm(8192, 8192, 8192)), 271, 0.08 * 271);
  EXPECT_NEAR(teraflops(gpu_named("h100"), gemm(8192, 8192, 8192)), 795, 0.08 * 795);
  EXPECT_NEAR(teraflops(gpu_named("h100"), gemm(8192, 8192, 8192, DType::Fp8)), 1403, 0.08 * 1403);
}

TEST(Kernels, OneTileMoreThanAWaveCostsAnotherWave) {
  Gpu gpu = gpu_named("h100");
  gpu.gemm = {.small_tile = 10, .partial_wave = 1};  // only the largest tiles are worth using
  // 12 x 11 tiles of 256 x 128 fill the 132 multiprocessors exactly.
  constexpr std::int64_t kRows = std::int64_t{12} * 256;
  constexpr std::int64_t kColumns = std::int64_t{11} * 128;
  const auto time = [&](std::int64_t columns) { return isolated_time(gpu, gemm(kRows, columns, 16384)); };
  EXPECT_NEAR(time(kColumns + 8) / time(kColumns), 2, 0.05);
}

TEST(Kernels, UnalignedRowsFallOffTheFastKernels) {
  const Gpu h100 = gpu_named("h100");
  const double aligned = teraflops(h100, gemm(8192, 50304, 768));
  EXPECT_LT(teraflops(h100, gemm(8192, 50257, 768)), aligned / 3);
  EXPECT_LT(teraflops(h100, gemm(8192, 50312, 768, DType::Fp8)),
            teraflops(h100, gemm(8192, 50304, 768, DType::Fp8)) / 2);
  EXPECT_GT(teraflops(h100, gemm(8191, 50304, 768)), 0.99 * aligned);

  Gemm weight_gradient = gemm(4096, 4096, 8191);
  weight_gradient.transposed = true;
  EXPECT_GT(teraflops(h100, weight_gradient), 0.99 * teraflops(h100, gemm(4096, 4096, 8192)));
}

// bench/gpu/mixers.py timed it on an H100: 16 heads on 8,192 causal tokens. `sdpa` takes it under a mask.
TEST(Kernels, PyTorchsMemoryEfficientAttentionTakesAsLongAsMeasured) {
  for (const auto& [head_dim, forward_ms, backward_ms] :
       {std::tuple(64, 1.25, 3.96), {128, 1.74, 5.70}, {256, 3.79, 40.3}, {512, 9.60, 81.9}}) {
    FusedAttention attention = causal(AttentionKernel::Flash1, 8192, head_dim);
    attention.batch = 1;
    attention.heads = attention.kv_heads = 16;
    EXPECT_NEAR(1e3 * isolated_time(gpu_named("h100"), attention).value / forward_ms, 1, 0.3) << head_dim;
    attention.backward = true;
    EXPECT_NEAR(1e3 * isolated_time(gpu_named("h100"), attention).value / backward_ms, 1, 0.1) << head_dim;
  }
}

// FlashAttention-3, arXiv:2407.08608: about 340 TFLOP/s for version 2 and 640 for version 3 at 16k, causal.
TEST(Kernels, AttentionFollowsItsKernelLengthAndHeadSize) {
  const Gpu h100 = gpu_named("h100");
  EXPECT_NEAR(teraflops(h100, causal(AttentionKernel::Flash2, 16384)), 340, 0.1 * 340);
  const double flash3 = teraflops(h100, causal(AttentionKernel::Flash3, 16384));
  EXPECT_NEAR(flash3, 640, 0.1 * 640);
  EXPECT_LT(teraflops(h100, causal(AttentionKernel::Flash3, 512)), flash3 / 2);
  EXPECT_LT(teraflops(h100, causal(AttentionKernel::Flash3, 16384, 64)), 0.8 * flash3);
}

TEST(Kernels, StreamingIsBoundByBandwidthOrByTheLaunch) {
  const Gpu h100 = gpu_named("h100");
  EXPECT_NEAR(kGiB.real() / isolated_time(h100, Streaming{.traffic = kGiB}).value, 2900e9, 150e9);
  EXPECT_NEAR(isolated_time(h100, Streaming{.traffic = kKiB}).value, 2.5e-6, 1e-6);
}

TEST(Kernels, EveryKernelOnEveryGpuIsSlowerThanIdealAndSlowerStillWhenSustained) {
  std::vector<Kernel> kernels;
  for (const auto& [name, dtype] : names_of(DType{})) {
    kernels.insert(kernels.end(), {gemm(1, 1, 1, dtype), gemm(4096, 4096, 4096, dtype),
                                   Streaming{Access::Scattered, dtype, kMiB, Flops{1e12}}});
    for (const auto& kind : names_of(AttentionKernel{})) {
      FusedAttention attention = causal(kind.value, 4096, 80);
      attention.dtype = dtype;
      kernels.emplace_back(attention);
      attention.backward = true;
      kernels.emplace_back(attention);
    }
  }
  for (const std::string& name : gpu_presets()) {
    const Gpu gpu = gpu_named(name);
    for (const Kernel& kernel : kernels) {
      ASSERT_GT(isolated_time(gpu, kernel), ideal_time(gpu, kernel)) << name;
      ASSERT_TRUE(std::isfinite(sustained_time(gpu, kernel).value)) << name;
    }
    EXPECT_GT(sustained_time(gpu, gemm(4096, 4096, 4096)), isolated_time(gpu, gemm(4096, 4096, 4096)))
        << name;
    EXPECT_EQ(sustained_time(gpu, gemm(0, 8, 8)), Seconds{}) << name;
  }
}

}  // namespace
}  // namespace rankcast
