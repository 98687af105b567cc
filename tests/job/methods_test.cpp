// Samples of varying length, and steps of several phases.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "job/estimate.h"
#include "job/jobs.h"
#include "job/methods/generation.h"
#include "job/methods/length_limit.h"
#include "job/methods/lengths.h"
#include "model/cache.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

constexpr std::string_view kOneGpu = "{gpu: h100, gpus: 1}";
constexpr std::string_view kOneNode = "{gpu: h100, gpus: 8}";
constexpr std::string_view kSmall = "qwen2.5-1.5b";

Job method_job(std::string_view training, std::string_view more = "", std::string_view cluster = kOneNode,
               std::string_view model = kSmall) {
  return load(
      yaml(fmt::format("model: {}\ncluster: {}\ntraining: {{{}}}\n{}\n", model, cluster, training, more)));
}

Estimate grpo(std::string_view training, std::string_view rollout, std::string_view more = "") {
  return estimate(method_job(
      fmt::format(
          "framework: verl, seq_len: 2048, global_batch: 512, micro_batch: 4, packing: padding_free, {}",
          training),
      fmt::format("rollout: {{prompt_len: 512, mean_prompt_len: 100, mean_completion_len: 300, {}}}\n{}",
                  rollout, more)));
}

const PhaseEstimate& phase(const Estimate& step, StepPhase name) {
  return step.phases.at(std::ranges::find(step.phases, name, &PhaseEstimate::phase) - step.phases.begin());
}

Bytes resident_weights(const Estimate& step) {
  return limiting_rank(step).memory.at_peak[MemoryKind::Parameters];
}

TEST(Lengths, AgreeWithDrawsFromTheirDistribution) {
  constexpr double kLimit = 1000;
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::lognormal_distribution<double> draw(6, 0.6);
  constexpr int kBatches = 20'000;
  double sum = 0;
  double squares = 0;
  double longest = 0;
  constexpr int kRun = 20;
  double record = 0;
  double outgrown = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    double most = 0;
    for (int row = 0; row < 8; ++row) {
      const double length = std::min(draw(random), kLimit);
      sum += length;
      squares += length * length;
      most = std::max(most, length);
    }
    longest += most;
    if (batch % kRun == 0) record = 0;
    if (batch % kRun == batch / kRun % kRun) most = kLimit;  // at each place in turn
    if (most > record && most < kLimit) outgrown += most;
    record = std::max(record, most);
  }
  const Lengths lengths(sum / (8 * kBatches), kLimit, 0.6);
  EXPECT_NEAR(lengths.longest_of(8), longest / kBatches, 5);
  EXPECT_NEAR(lengths.outgrown(8, kRun) / (outgrown * kRun / kBatches), 1, 0.08);
  EXPECT_NEAR(lengths.token_weighted(), squares / sum, 3);
}

TEST(RealData, TimeFollowsThePaddingAndTheVerdictTheLongestBatch) {
  const auto with = [](std::string_view data) {
    return estimate(method_job(fmt::format(
        "framework: transformers, attention: flash2, seq_len: 4096, micro_batch: 8, recompute: full, {}",
        data)));
  };
  const Estimate full = with("");
  const Estimate padded = with("mean_seq_len: 600, packing: max_length");
  const Estimate ragged = with("mean_seq_len: 600, packing: none");
  const Estimate joined = with("mean_seq_len: 600, packing: padding_free");
  EXPECT_DOUBLE_EQ(padded.step_time.value, full.step_time.value);
  EXPECT_LT(ragged.step_time, padded.step_time * 0.75);
  EXPECT_LT(joined.step_time, ragged.step_time * 0.75);
  for (const Estimate* each : {&padded, &ragged, &joined}) {
    EXPECT_EQ(each->peak_device, full.peak_device);
    EXPECT_NEAR(each->tokens_per_s.value_or(0) * each->step_time.value, 64 * 600, 1e-6);
  }
}

TEST(RealData, ABudgetOfTokensSetsTheMemory) {
  const Estimate rows =
      estimate(method_job("framework: transformers, seq_len: 2048, global_batch: 256, micro_batch: 4"));
  const Estimate budget =
      estimate(method_job("framework: transformers, seq_len: 2048, global_batch: 256, mean_seq_len: 700, "
                          "packing: padding_free, micro_batch_tokens: 8192"));
  EXPECT_EQ(budget.peak_allocated, rows.peak_allocated);
}

TEST(RealData, TheJobFitsUpToItsLengthLimit) {
  const auto at = [](std::int64_t length) {
    return estimate(method_job(
        fmt::format("framework: transformers, seq_len: {}, mean_seq_len: 500, micro_batch: 4", length), "",
        kOneGpu));
  };
  const std::int64_t limit = length_limit(at(16'384)).value_or(0);
  EXPECT_TRUE(at(limit).fits);
  EXPECT_FALSE(at(limit + 256).fits);
}

TEST(Methods, PhasesAndRanksAddUpToTheStepAndASavedJobRepeatsIt) {
  for (const std::string_view framework : {"transformers", "megatron", "ideal"}) {
    for (const std::string_view method : {"lm", "dpo", "orpo", "kto", "reward", "distill", "grpo", "ppo"}) {
      SCOPED_TRACE(fmt::format("{} under {}", method, framework));
      const std::string_view layout = framework == "transformers" ? "zero: 3" : "tp: 2, pp: 2";
      const Estimate step = estimate(method_job(
          fmt::format(
              "framework: {}, method: {}, seq_len: 1024, mean_seq_len: 400, global_batch: 64, micro_batch: 2",
              framework, method),
          fmt::format("parallel: {{{}}}", layout)));
      Seconds sum;
      Bytes most;
      for (const PhaseEstimate& each : step.phases) {
        EXPECT_GT(each.time, Seconds{});
        sum += each.time;
        most = std::max(most, each.peak_device);
      }
      EXPECT_NEAR(sum / step.step_time, 1, 1e-9);
      EXPECT_EQ(most, step.peak_device);
      for (const RankEstimate& rank : step.ranks)
        EXPECT_NEAR(
            (rank.time.compute + rank.time.reduce + rank.time.reshard + rank.time.bubble) / step.step_time, 1,
            1e-9);
      EXPECT_EQ(estimate(load(to_node(step.job))).step_time, step.step_time);
    }
  }
}

// At the GPU's peak a forward costs 2 FLOPs a weight and token, and an update 6.
TEST(Methods, CostTheirPassesUnderIdeal) {
  const auto time = [](std::string_view method, std::string_view more = "") {
    return estimate(
               method_job(
                   fmt::format("framework: ideal, method: {}, seq_len: 1024, global_batch: 4, micro_batch: 2",
                               method),
                   more, kOneGpu))
        .step_time;
  };
  const Seconds plain = time("lm");
  EXPECT_NEAR(time("orpo") / plain, 2, 1e-6);
  EXPECT_NEAR(time("dpo") / plain, 2 * 8.0 / 6, 1e-6);
  EXPECT_NEAR(time("dpo", "models: {reference: false}") / plain, 2, 1e-6);
  EXPECT_NEAR(time("kto") / plain, 12.0 / 6, 1e-6);
  EXPECT_NEAR(time("distill") / plain, 8.0 / 6, 1e-6);
}

TEST(Methods, AReferenceIsASecondCopyButForAdapters) {
  const auto weights = [](std::string_view training) {
    return resident_weights(
        estimate(method_job(fmt::format("framework: ideal, seq_len: 1024, {}", training), "", kOneGpu)));
  };
  EXPECT_EQ(weights("method: dpo"), weights("method: orpo") * 2);
  EXPECT_EQ(weights("method: dpo, lora: {rank: 8}"), weights("method: orpo, lora: {rank: 8}"));
}

TEST(Methods, ALargeTeacherDoesNotFitOneGpu) {
  constexpr std::string_view kStudent = "framework: transformers, method: distill, seq_len: 512";
  EXPECT_TRUE(estimate(method_job(kStudent, "", kOneGpu)).fits);
  const Estimate step = estimate(method_job(kStudent, "models: {teacher: {model: qwen2.5-72b}}", kOneGpu));
  EXPECT_GT(step.peak_allocated.real(), 2 * 72e9);
  EXPECT_EQ(step.verdict, Verdict::Oom);
}

TEST(Rollout, TheEngineTakesItsShareBesideWhatIsNotParked) {
  const Estimate plain = grpo("", "memory_share: 0.5");
  const Bytes capacity = limiting_rank(plain).memory.capacity;
  const auto generating = [](const Estimate& step) { return phase(step, StepPhase::Generate).peak_device; };
  EXPECT_NEAR((generating(grpo("", "memory_share: 0.75")) - generating(plain)) / capacity, 0.25, 1e-6);

  // fp32 weights and Adam's two moments, over eight ranks.
  const Estimate parked = grpo("offload_idle: [parameters, optimizer]", "memory_share: 0.5");
  EXPECT_NEAR((generating(plain) - generating(parked)).real() / real(plain.parameters), 12.0 / 8, 0.02);
  EXPECT_EQ(phase(parked, StepPhase::Update).peak_device, phase(plain, StepPhase::Update).peak_device);
  EXPECT_GT(parked.step_time, plain.step_time);
}

TEST(Rollout, AnEngineThatStaysAwakeWeighsOnTheUpdate) {
  const auto updating = [](const Estimate& step) { return phase(step, StepPhase::Update).peak_device; };
  const Estimate asleep = grpo("", "memory_share: 0.25");
  const Bytes added = updating(grpo("", "memory_share: 0.25, sleep: false")) - updating(asleep);
  EXPECT_NEAR(added / limiting_rank(asleep).memory.capacity, 0.25, 1e-6);
  const Estimate apart = grpo("", "memory_share: 0.25, sleep: false, gpus: 4");
  EXPECT_LE(updating(apart), updating(asleep));
  EXPECT_EQ(apart.gpus, 12);
}

TEST(Rollout, AShareThatCannotHoldTheWeightsDoesNotFit) {
  const Estimate step = grpo("", "memory_share: 0.02, tp: 1");
  EXPECT_FALSE(step.fits);
  EXPECT_THAT(limiting_rank(step).memory.peak_phase, mentions("memory_share"));
}

TEST(Rollout, TheEngineNeedsRoomForItsLongestSequence) {
  // 28 layers of one head's keys and values are 14 KiB a token on each of two GPUs.
  EXPECT_TRUE(grpo("", "memory_share: 0.1").fits);
  EXPECT_FALSE(grpo("", "memory_share: 0.1, max_len: 1000000").fits);
  EXPECT_EQ(grpo("", "max_len: 0").job.rollout.value_or(Rollout()).max_len, 131'072);
  for (const auto& [name, context] : {std::pair("qwen2-7b", "131072"),
                                      {"Qwen/Qwen2.5-7B-Instruct", "32768"},
                                      {"Qwen/Qwen3-4B", "40960"},
                                      {"Qwen/Qwen3-4B-Instruct-2507", "262144"}}) {
    const Job job =
        load_job(parse_document(fmt::format("{{model: {}, cluster: {{gpu: h100}}, training: {{method: grpo, "
                                            "seq_len: 1024}}, rollout: {{prompt_len: 512, max_len: 0}}}}",
                                            name),
                                {}),
                 {});
    EXPECT_EQ(std::to_string(job.rollout.value_or(Rollout()).max_len.value_or(0)), context) << name;
  }
}

TEST(Rollout, AWholeGatherForTheSyncHoldsAllTheWeights) {
  const auto syncing = [](const Estimate& step) {
    return phase(step, StepPhase::SyncWeights).peak_device.real();
  };
  const Estimate whole = grpo("", "layered_sync: false");
  EXPECT_NEAR(syncing(whole) - syncing(grpo("", "")), 4 * (real(whole.parameters) - 151'936.0 * 1536), 5e7);
}

TEST(Rollout, AnEntropyTermGivesTheLogitsTwoGradients) {
  const auto allocated = [](std::string_view training) {
    return grpo(training, "memory_share: 0.06").peak_allocated.real();
  };
  EXPECT_NEAR((allocated("entropy_bonus: true") - allocated("")) / (4 * 2048 * 151'936.0), 4, 1.2);
}

// Counted from LLaMA-Factory's trainers: the policy keeps its fp32 logits and their log-softmax, and the
// reference makes those and a copy. Under KTO it also keeps those of its first forward.
TEST(Methods, ATrainerThatWidensItsLogitsHoldsThoseOfBothModelsAtOnce) {
  for (const auto& [method, rows, bytes] : {std::tuple("dpo", 2, 20), {"kto", 1, 24}, {"orpo", 2, 12}}) {
    const auto peak = [&, name = method](int vocab) {
      const std::string job = fmt::format(
          "{{model: {{base: llama-3.2-1b, layers: 1, hidden: 64, vocab: {}}}, cluster: {{gpu: h100, gpus: "
          "2}}, training: "
          "{{framework: transformers, engine: deepspeed, method: {}, seq_len: 8192, loss_dtype: fp32}}}}",
          vocab, name);
      return estimate(load_job(parse_document(job, {}), {})).peak_allocated.real();
    };
    EXPECT_NEAR((peak(2 * 65536) - peak(65536)) / (65536.0 * 8192 * rows), bytes, 0.5) << method;
  }
}

TEST(Methods, OnlyDeepSpeedShardsATeacherAndAWholeLoadMustFit) {
  const auto with = [](std::string_view training) {
    return estimate(
        method_job(fmt::format("framework: transformers, method: distill, seq_len: 512, {}", training),
                   "parallel: {zero: 3}\nmodels: {teacher: {model: qwen2.5-72b}}"));
  };
  EXPECT_TRUE(with("engine: deepspeed").fits);
  EXPECT_FALSE(with("engine: fsdp").fits);
  EXPECT_FALSE(with("engine: deepspeed, startup: gpu").fits);
}

TEST(Rollout, EpochsRepeatOnlyTheUpdate) {
  const Estimate once = grpo("", "");
  const Estimate thrice = grpo("update_epochs: 3", "");
  EXPECT_NEAR((thrice.step_time - once.step_time) / (once.step_time - once.beside_update), 2, 1e-9);
}

TEST(Rollout, TheCacheHoldsKeysAndValues) {
  const auto a_token = [](std::string_view model, std::int64_t tp) {
    return cache_bytes(*load("", "", model).model, tp, 1000).value / 1000;
  };
  EXPECT_EQ(a_token("llama-3-8b", 1), 32 * 2 * 8 * 128 * 2);
  EXPECT_EQ(a_token("llama-3-8b", 16), 32 * 2 * 128 * 2);  // each GPU holds a whole head
  EXPECT_EQ(a_token("deepseek-v3", 8), 61 * (512 + 64) * 2);
}

// Milliseconds a token under vLLM: for H100 from silicon_sample.csv in ai-dynamo/aiconfigurator, and for A100
// from Qwen's speed benchmark.
TEST(Rollout, DecodingTakesWhatWasPublished) {
  struct Point {
    std::string_view model, gpu;
    int tp, running;
    double context, ms;
  };
  for (const auto& [model, gpu, tp, running, context, ms] :
       {Point{"qwen3-32b", "h100", 2, 8, 1536, 15.9}, Point{"qwen3-32b", "h100", 8, 32, 1536, 10.45},
        Point{"qwen2.5-7b", "a100-sxm-80gb", 1, 1, 1024, 11.87},
        Point{"qwen2.5-72b", "a100-sxm-80gb", 2, 1, 1024, 54.98}}) {
    const Job job = method_job("framework: verl, seq_len: 2048", fmt::format("rollout: {{tp: {}}}", tp),
                               fmt::format("{{gpu: {}, gpus: 8}}", gpu), model);
    EXPECT_NEAR(decode_step_time(job, running, context).value * 1e3 / ms, 1, 0.2) << model << " on " << tp;
  }
}

TEST(Methods, SayWhatHasNoEffectOrDoesNotLaunch) {
  const auto warnings = [](std::string_view training, std::string_view more) {
    return method_job(fmt::format("framework: transformers, seq_len: 1024, {}", training), more).warnings;
  };
  using testing::Contains;
  EXPECT_THAT(warnings("method: grpo", "rollout: {engine: transformers, sleep: true, memory_share: 0.5}"),
              testing::AllOf(Contains(mentions("sleep", "no effect")),
                             Contains(mentions("memory_share", "no effect"))));
  EXPECT_THAT(warnings("method: dpo, packing: padding_free, mean_seq_len: 300", ""),
              Contains(mentions("pads the rows")));
  EXPECT_THAT(warnings("method: dpo", "models: {reference: {parallel: {tp: 2}}}"),
              Contains(mentions("models.reference", "needs a fork", "tp = 2")));
  EXPECT_REFUSED(warnings("method: dpo, engine: ddp", "models: {reference: {parallel: {zero: 3}}}"),
                 "models.reference", "DDP shards nothing");
}

TEST(Methods, RefuseWhatTheyCannotMean) {
  EXPECT_REFUSED(method_job("seq_len: 512, mean_seq_len: 600"), "job.yaml:3", "above seq_len");
  EXPECT_REFUSED(method_job("seq_len: 512, micro_batch_tokens: 256"), "cannot hold a sequence");
  EXPECT_REFUSED(method_job("seq_len: 512", "rollout: {tp: 2}"), "job.yaml:4", "method = grpo");
  EXPECT_REFUSED(method_job("seq_len: 512, method: dpo", "models: {teacher: {model: llama-3-8b}}"),
                 "does not run a teacher");
  EXPECT_REFUSED(method_job("seq_len: 512, method: ppo", "models: {critic: false}"), "needs a critic");
  EXPECT_REFUSED(method_job("seq_len: 512, method: grpo", "rollout: {prompt_len: 512}"),
                 "leaves no completion");
  EXPECT_REFUSED(method_job("seq_len: 512, method: grpo", "rollout: {tp: 8}"), "heads = 12", "1, 2 or 4");
  EXPECT_REFUSED(method_job("seq_len: 512, method: distill", "models: {teacher: {parallel: {tp: 8}}}"),
                 "models.teacher", "tp = 8");
}

}  // namespace
}  // namespace rankcast::test
