// Ranges, margins and the words for what stands behind them, under calibrations with made-up evidence.
#include "job/confidence.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/document.h"
#include "job/calibration/backing.h"
#include "job/calibration/file.h"
#include "job/loader.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

constexpr std::string_view kDenseNode =
    "model: llama-3.2-1b, cluster: {gpu: h100}, training: {seq_len: 4096}";
constexpr std::string_view kOnH100 = "framework: megatron, gpu: h100-sxm-80gb, family: h100";

Estimate estimate_under(std::string_view job, std::string_view calibration) {
  return estimate(
      load_job(parse_document(fmt::format("{{{}, calibration: {{{}}}}}", job, calibration), {}), {}));
}

/// A complete calibration with five dense runs on eight H100s from each of these suites.
std::string published_by(std::initializer_list<std::string_view> suites) {
  std::string groups;
  for (const std::string_view suite : suites)
    groups += fmt::format("{{suite: {}, {}, gpus: 8, timed: 5, sized: 5}}, ", suite, kOnH100);
  return fmt::format("complete: true, evidence: [{}]", groups);
}

Backing backing_in(const Estimate& result) { return backing_of(result).value_or(Backing{}); }

TEST(Confidence, NoveltyFallsWithSourcesAndNotWithSuitesOfOne) {
  const auto novelty = [](std::initializer_list<std::string_view> suites) {
    return time_exposure(estimate_under(kDenseNode, published_by(suites)), OwnReach::Nothing)[Term::NewGpu];
  };
  EXPECT_DOUBLE_EQ(novelty({}), 1);
  EXPECT_DOUBLE_EQ(novelty({"a-dense"}), 1 / std::sqrt(3));
  EXPECT_DOUBLE_EQ(novelty({"a-dense", "a-more"}), 1 / std::sqrt(3));
  EXPECT_DOUBLE_EQ(novelty({"a-dense", "b", "a-more", "c", "d"}), 1.0 / 3);
}

TEST(Confidence, TheMarginCoversPaddingUntilTheLengthsAreStated) {
  for (const auto& [model, tp] : {std::pair("llama-3.1-8b", 1),
                                  {"llama-3.1-8b", 4},
                                  {"gemma-3-4b", 1},
                                  {"qwen3.5-9b", 1},
                                  {"deepseek-v2-lite", 1}}) {
    SCOPED_TRACE(fmt::format("{}, tp {}", model, tp));
    const auto with = [name = model, ranks = tp](std::string_view lengths) {
      return estimate_under(
          fmt::format("model: {0}, cluster: {{gpu: h200, gpus: {1}}}, parallel: {{tp: {1}}}, training: "
                      "{{framework: transformers, "
                      "seq_len: 4096, micro_batch: 2, fused_loss: true, lora: {{rank: 16}}, {2}}}",
                      name, ranks, lengths),
          "");
    };
    const Estimate open = with("");
    const Estimate full = with("mean_seq_len: 4096");
    const Bytes for_padding = with("mean_seq_len: 1000").peak_allocated - full.peak_allocated;
    EXPECT_GT(for_padding, kMiB * 256);
    EXPECT_EQ(open.peak_allocated, full.peak_allocated);
    EXPECT_NEAR((open.memory_margin - full.memory_margin) / for_padding, 1, 0.1);
  }
}

TEST(Confidence, TheMarginCoversALossThatTheCompilerDoesNotReach) {
  const auto with = [](bool compile) {
    return estimate_under(
        fmt::format(
            "model: llama-3.2-1b, cluster: {{gpu: h100, gpus: 1}}, training: {{framework: transformers, "
            "seq_len: 16384, recompute: full, lora: {{rank: 8}}, compile: {}}}",
            compile),
        "");
  };
  const Bytes saved = with(false).peak_allocated - with(true).peak_allocated;
  EXPECT_GT(saved, kGiB * 11);
  EXPECT_GT(with(true).memory_margin, saved);
}

TEST(Confidence, ACalibrationWarnsOfAPrecisionThatItDidNotRun) {
  const auto warnings = [](std::string_view precision) {
    return estimate_under(
               fmt::format(
                   "model: llama-3.2-1b, cluster: {{gpu: h100}}, training: {{seq_len: 4096, precision: {}}}",
                   precision),
               fmt::format("evidence: [{{suite: site, {}, gpus: 8, timed: 5, sized: 5}}], "
                           "runs: {{missed: {{time: 0, memory: 0}}, moved: {{time: 0.5, memory: 0}}}}",
                           kOnH100))
        .warnings;
  };
  EXPECT_THAT(warnings("bf16"), testing::IsEmpty());
  EXPECT_THAT(warnings("fp8"), testing::Contains(mentions("unlike this job in precision")));
}

TEST(Confidence, EachStepAwayFromTheRunsWidensTheRangeAndIsNamed) {
  const std::string evidence = published_by({"a", "b"});
  const Estimate near = estimate_under(kDenseNode, evidence);
  EXPECT_EQ(backing_in(near).words, "10 runs of megatron on h100-sxm-80gb, from 2 sources");
  for (const auto& [job, words] :
       {std::pair("model: llama-3.2-1b, cluster: {gpu: l40s, gpus: 1}, training: {seq_len: 4096}",
                  "no run on this GPU; 10 runs of megatron on other GPUs"),
        {"model: llama-3.2-1b, cluster: {gpu: h100}, training: {seq_len: 4096, precision: fp8}",
         "no run of megatron on h100-sxm-80gb with fp8"},
        {"model: llama-3.2-1b, cluster: {gpu: h100}, training: {seq_len: 4096, framework: torchtitan}",
         "no run of torchtitan"},
        {"model: mixtral-8x7b, cluster: {gpu: h100}, training: {seq_len: 4096}", "with experts"},
        {"model: llama-3.2-1b, cluster: {gpu: h100, gpus: 512}, training: {seq_len: 4096}",
         "none on more than 8 GPUs"}}) {
    const Estimate far = estimate_under(job, evidence);
    EXPECT_GT(half_width(far.step_time_range), half_width(near.step_time_range)) << job;
    EXPECT_THAT(backing_in(far).words, mentions(words));
  }
}

TEST(Confidence, TheRunThatIsAskedForGivesTheRangeThatWasPromised) {
  constexpr std::string_view kJob =
      "model: llama-3.2-1b, cluster: {gpu: l40s, nodes: 8, network: {kind: slingshot, nics_per_node: 1}},"
      " training: {seq_len: 1024}";
  const Estimate before = estimate_under(kJob, "");
  const NextRun next = backing_in(before).next_run.value_or(NextRun{});
  ASSERT_EQ(next.gpus, 2 * before.job.cluster->gpus_per_node) << "only two nodes meet the network";
  const Estimate after = estimate_under(
      kJob, fmt::format(
                "evidence: [{{suite: mine, framework: megatron, gpu: l40s, family: l40s, network: slingshot, "
                "gpus: {}, timed: 1}}]",
                next.gpus));
  EXPECT_NEAR(half_width(after.step_time_range), half_width(next.range), 0.01);
  EXPECT_LT(half_width(next.range), 0.9 * half_width(before.step_time_range));
  EXPECT_THAT(backing_in(after).words, mentions("1 run of your own"));
}

TEST(Confidence, TheMarginFollowsTheStatedSizes) {
  const Estimate result = estimate_under(
      kDenseNode,
      "complete: true, errors: {memory: {every_job: 0.03, new_framework: 0.04, allocator: 0, new_setup: 0}}");
  EXPECT_NEAR(result.memory_margin / kGiB, std::hypot(0.05 * (result.peak_reserved / kGiB), 1), 1e-6);
}

TEST(Confidence, ALearnedRouterWidensTheMarginAndAStatedImbalanceDoesNot) {
  const auto margin = [](std::string_view imbalance) {
    const std::string job = fmt::format(
        "model: mixtral-8x7b, cluster: {{gpu: h100}}, parallel: {{ep: 8}}, training: {{seq_len: 4096, "
        "moe_imbalance: {}}}",
        imbalance);
    return memory_margin(estimate_under(job, "").job,
                         {.allocated = 60 * kGiB, .reserved = 60 * kGiB, .capacity = 80 * kGiB});
  };
  EXPECT_GT(margin("learned"), margin("1.2"));
  EXPECT_EQ(margin("1.2"), margin("1"));
}

TEST(Confidence, MemoryThatRestsNeedsLessMarginThanMemoryThatPasses) {
  const Job job = estimate_under(kDenseNode, "").job;
  const auto margin = [&](MemoryKind kind) {
    RankMemory memory{.allocated = 60 * kGiB, .reserved = 60 * kGiB, .capacity = 80 * kGiB};
    memory.at_peak[kind] = memory.allocated;
    return memory_margin(job, memory);
  };
  EXPECT_LT(margin(MemoryKind::Optimizer), margin(MemoryKind::Activations));
}

TEST(Confidence, EvidenceAndErrorsAreWrittenAndReadBack) {
  const auto read = [](const std::string& text) { return read_calibration(parse_document(text, {})); };
  const auto stated = read(fmt::format(
      "{{errors: {{time: {{experts: 0.5}}}}, evidence: [{{suite: 'a: b', {}, precision: fp8, method: grpo,"
      " with: [lora, experts], network: efa, gpus: 16, timed: 2, sized: 1, weight: 0.15}}]}}",
      kOnH100));
  const auto again = read(to_yaml(*stated, "title"));
  EXPECT_EQ(again->groups, stated->groups);
  EXPECT_EQ(again->error_sizes(), stated->error_sizes());
  EXPECT_EQ(again->error_sizes().time[Term::Experts], 0.5);
  EXPECT_REFUSED(read("errors: {time: {expert: 1}}"), "experts");
}

}  // namespace
}  // namespace rankcast::test
