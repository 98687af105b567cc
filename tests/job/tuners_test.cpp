// Other tuners and heads, quantization-aware training, and models that are spread or kept apart.
#include <gtest/gtest.h>

#include <fstream>

#include "base/values.h"
#include "job/estimate.h"
#include "job/jobs.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

Estimate tuned(std::string_view training, std::string_view more = "", int gpus = 1) {
  return estimate(load(yaml(
      fmt::format("model: llama-3-8b\ncluster: {{gpu: h100, gpus: {}}}\ntraining: {{seq_len: 1024, {}}}\n{}",
                  gpus, training, more))));
}

Bytes held(const Estimate& result, MemoryKind kind) { return limiting_rank(result).memory.resident[kind]; }

// tests/oracle/tuners.py takes the figures.
TEST(Tuners, PeakAsPyTorchsTrackerDoes) {
  std::ifstream fixture(RANKCAST_SOURCE_DIR "/tests/oracle/tuners.jsonl");
  int cases = 0;
  for (std::string line; std::getline(fixture, line); ++cases) {
    const Node record = parse_document(line, Place::in("tuners.jsonl"), Syntax::Json);
    const Estimate result = estimate(load(*record.find("job")));
    const Bytes unseen = result.job.cluster->gpu().blas_workspace * 2;  // fake tensors call no cuBLAS
    EXPECT_NEAR((result.peak_allocated - unseen).real() / as_number(*record.find("peak_bytes")), 1, 0.05)
        << record.find("name")->scalar();
  }
  EXPECT_GE(cases, 12);
}

TEST(Tuners, FrozenLayersRunNoBackwardUnlessTheInputAsksForOne) {
  const auto step = [](std::string_view keys) {
    return tuned(fmt::format("framework: ideal, micro_batch: 8, grad_accum: 16, {}", keys)).step_time;
  };
  const std::string last = "trained_layers: 1, frozen: [embedding, head], input_gradient: ";
  // A forward is one part, and the gradients of inputs and of weights are one each.
  EXPECT_NEAR(step(last + "false") / step("mode: eval"), 1.15, 0.1);
  EXPECT_NEAR(step(last + "true") / step("mode: eval"), 2.1, 0.2);
}

TEST(Tuners, AShareOfTheOptimizerStaysOnTheGpu) {
  const Bytes whole = held(tuned("framework: megatron"), MemoryKind::Optimizer);
  const Estimate part = tuned("framework: megatron, offload: [optimizer], offload_share: 0.75");
  EXPECT_NEAR(held(part, MemoryKind::Optimizer) / whole, 0.25, 1e-6);
}

TEST(Tuners, ADeviceMapSavesMemoryAndNoTime) {
  constexpr std::string_view kLora =
      "framework: transformers, lora: {rank: 8}, micro_batch: 4, grad_accum: 8";
  const Estimate one = tuned(kLora);
  const Estimate two = tuned(fmt::format("{}, device_map: true", kLora), "parallel: {pp: 2}", 2);
  EXPECT_NEAR(two.step_time / one.step_time, 1, 0.05);
  // As infer_auto_device_map gives for this model on two GPUs.
  EXPECT_EQ(two.job.parallel.layers_per_stage, (std::vector{14, 18}));
  EXPECT_TRUE(two.job.warnings.empty());
}

TEST(Tuners, ATeacherOnItsOwnGpusIsJudgedThere) {
  const auto with = [](std::string_view teacher) {
    return tuned("framework: automodel, method: distill, grad_accum: 8",
                 fmt::format("models: {{teacher: {}}}", teacher), 8);
  };
  const Estimate apart = with("{model: llama-3-70b, gpus: 4}");
  EXPECT_EQ(apart.gpus, 12);
  EXPECT_EQ(apart.verdict, Verdict::Fits);
  EXPECT_LT(apart.phases.back().peak_device + 16 * kGiB,
            with("{model: llama-3-70b}").phases.back().peak_device);
  EXPECT_FALSE(with("{model: llama-3-70b, gpus: 1}").fits);
}

TEST(Tuners, AreRefusedWhereTheyAreNotModelled) {
  EXPECT_REFUSED(tuned("trained_layers: 33"), "above the model's 32");
  EXPECT_REFUSED(tuned("precision: fp8, fake_quant: {weights: int4}"), "not quantized yet");
  EXPECT_REFUSED(load("lora: {rank: 8, targets: all, dora: true}", "", kExperts), "on experts");
  EXPECT_REFUSED(load("device_map: true", "pp: 2, zero: 0", "llama-3.2-1b"), "tied head");
}

}  // namespace
}  // namespace rankcast::test
