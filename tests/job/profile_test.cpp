// Framework profiles: the presets' defaults and rules, and a user's own file.
#include "job/estimate.h"
#include "job/jobs.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

bool is_stock(std::string_view training, std::string_view parallel, std::string_view model = kDense) {
  return try_resolve(read_job(job_file(training, parallel, model), {})).has_value();
}

TEST(Presets, EachLaunchesItsOwnDefaults) {
  EXPECT_GE(framework_presets().size(), 14U);
  for (const FrameworkPreset& preset : framework_presets()) {
    EXPECT_FALSE(preset.description.empty());
    EXPECT_TRUE(is_stock("framework: " + preset.name, "")) << preset.name;
    EXPECT_TRUE(is_stock("framework: " + preset.name, "", kExperts)) << preset.name;
  }
}

TEST(Presets, IdealKeepsSixteenBytesAndHidesNothing) {
  const Job job = load("framework: ideal, precision: fp16, grad_accum: 4", "tp: 2, pp: 2, vpp: 2");
  EXPECT_TRUE(job.behaviour.is_nominal());
  EXPECT_EQ(job.training.grad_dtype, DType::Fp16);
  EXPECT_EQ(job.training.grad_reduce_dtype, DType::Fp16);
  EXPECT_TRUE(job.training.master_weights);
  EXPECT_EQ(job.parallel.zero, 0);
  EXPECT_FALSE(job.parallel.sequence_parallel || job.parallel.overlap.pp || job.parallel.overlap.grad_reduce);
}

TEST(Presets, MegatronFollowsPrecisionGpuAndSchedule) {
  EXPECT_EQ(load("").training.grad_reduce_dtype, DType::Fp32);
  EXPECT_EQ(load("precision: fp16").training.grad_dtype, DType::Fp16);
  EXPECT_EQ(load("grad_reduce_dtype: bf16").training.grad_dtype, DType::Bf16);
  EXPECT_FALSE(load("precision: fp32").training.master_weights);
  EXPECT_EQ(load("").training.attention, AttentionKernel::Cudnn);
  EXPECT_EQ(load("", "", kDense, "{gpu: a100-sxm-80gb}").training.attention, AttentionKernel::Flash2);
  EXPECT_EQ(load("", "", kDense, "{gpu: mi300x}").training.attention, AttentionKernel::Flash2);
  EXPECT_EQ(load("framework: megatron-legacy").training.attention, AttentionKernel::FusedSoftmax);
  EXPECT_FALSE(load("grad_accum: 4", "pp: 4").parallel.overlap.pp);
  EXPECT_TRUE(load("grad_accum: 4", "pp: 4, vpp: 2").parallel.overlap.pp);

  const Parallel experts = load("", "tp: 2, ep: 4", kExperts).parallel;
  EXPECT_EQ(experts.etp, 2);
  EXPECT_TRUE(experts.sequence_parallel);
}

TEST(Presets, FsdpKeepsFp32Shards) {
  const Job fsdp = load("framework: fsdp");
  EXPECT_EQ(fsdp.parallel.zero, 3);
  EXPECT_EQ(fsdp.training.grad_dtype, DType::Fp32);
  EXPECT_EQ(fsdp.training.grad_reduce_dtype, DType::Bf16);
  EXPECT_TRUE(fsdp.parallel.overlap.grad_reduce && fsdp.parallel.overlap.param_gather);

  const Job titan = load("framework: torchtitan", "tp: 2");
  EXPECT_EQ(titan.training.grad_reduce_dtype, DType::Fp32);
  EXPECT_TRUE(titan.parallel.sequence_parallel);
  EXPECT_THAT(titan.training.framework_chain, ElementsAre("torchtitan", "fsdp"));

  const Training tune = load("framework: torchtune").training;
  EXPECT_FALSE(tune.master_weights);
  EXPECT_EQ(tune.optimizer_state_dtype, DType::Bf16);
}

TEST(Presets, TransformersHasAnEngineForEachStage) {
  const auto engine = [](std::string_view zero) {
    return load("framework: transformers", zero).training.engine;
  };
  EXPECT_EQ(engine(""), Engine::Ddp);
  EXPECT_EQ(engine("zero: 2"), Engine::DeepSpeed);
  EXPECT_EQ(engine("zero: 3"), Engine::Fsdp);
  EXPECT_EQ(load("framework: transformers, engine: fsdp").parallel.zero, 3);
  EXPECT_EQ(load("framework: transformers, engine: deepspeed", "zero: 3").training.grad_dtype, DType::Bf16);
  EXPECT_REFUSED(load("framework: transformers, engine: ddp", "zero: 3"), "engine = ddp and zero = 3");
}

TEST(Presets, RefuseWhatCannotLaunch) {
  EXPECT_REFUSED(load("framework: torchtitan", "tp: 16"),
                 "job.yaml:4: torchtitan refuses kv_heads = 8 and tp = 16");
  EXPECT_REFUSED(load("framework: megatron-deepspeed", "pp: 4, zero: 2"), "zero = 2 and pp = 4",
                 "use zero = 1");
  EXPECT_REFUSED(load("", "tp: 2, sequence_parallel: false", kExperts), "use sequence_parallel = true");
  EXPECT_REFUSED(load("framework: deepspeed, offload: parameters", "zero: 2"), "offload = [parameters]");
  EXPECT_TRUE(is_stock("", "tp: 16"));
}

TEST(Presets, MegatronSplitsAWindowAsTransformerEngineCan) {
  // Both models have 8 key-value heads.
  EXPECT_EQ(load("", "cp: 4", kDense).parallel.cp_comm, CpComm::Ring);
  EXPECT_EQ(load("", "tp: 2, cp: 4", "mistral-7b").parallel.cp_comm, CpComm::AllToAll);
  EXPECT_EQ(load("", "tp: 4, cp: 4", "mistral-7b").parallel.cp_comm, CpComm::AllGather);
  EXPECT_REFUSED(load("", "cp: 4, cp_comm: ring", "mistral-7b"), "sliding_window = 4096");
  EXPECT_REFUSED(load("", "tp: 4, cp: 8, cp_comm: all_to_all"), "kv_heads = 8", "tp = 4");
  EXPECT_REFUSED(load("", "cp: 2, cp_comm: all_gather", "gpt-oss-20b"), "sinks");
  EXPECT_EQ(load("", "", "gpt-oss-20b", "{gpu: a100-sxm-80gb}").training.attention, AttentionKernel::Cudnn);
}

TEST(Presets, EveryReplicaHoldsAllExperts) {
  // On 32 GPUs, ep = 8 leaves 4 copies of each expert.
  for (const std::string_view framework : {"megatron", "torchtitan"}) {
    const std::string training = fmt::format("framework: {}", framework);
    EXPECT_TRUE(is_stock(training, "ep: 8, zero: 3, shard_group: 8", kExperts));
    EXPECT_REFUSED(load(training, "ep: 8, zero: 3, shard_group: 4", kExperts), "expert_dp = 4",
                   "replicas = 8");
  }
}

TEST(Presets, MegatronRefusesWhatItsValidationDoes) {
  constexpr std::string_view kPaired = "ep: 8, moe_dispatcher: all_to_all, overlap: {ep: true}";
  EXPECT_TRUE(is_stock("", kPaired, kExperts));
  EXPECT_REFUSED(load("", kPaired, "{base: mixtral-8x7b, mtp_layers: 2}"), "mtp_layers = 2");
  EXPECT_FALSE(is_stock("recompute_modules: moe", kPaired, kExperts));
  EXPECT_REFUSED(load("optimizer: sgd, offload: optimizer"), "only Adam");
  EXPECT_REFUSED(load("precision: fp8, fp8_recipe: blockwise, fp8_weights: true, offload: optimizer"),
                 "delayed scaling");
  EXPECT_REFUSED(load("", "moe_dispatcher: deepep", kExperts), "raise ep");
}

TEST(Presets, WhatOnlyTheExportedReleaseStopsAtIsEstimatedButNeverProposed) {
  constexpr std::string_view kTraining = "framework: torchtitan-0.2, grad_accum: 2";
  EXPECT_THAT(load(kTraining, "pp: 2", "qwen3-8b").warnings, Contains(mentions("another release", "Qwen3")));
  EXPECT_FALSE(is_stock(kTraining, "pp: 2", "qwen3-8b"));
  EXPECT_TRUE(is_stock(kTraining, "pp: 2", kDense));
}

TEST(Presets, TorchtitanRecomputesOnlyEveryNthLayer) {
  std::vector<int> taken;
  for (int layers = 1; layers <= 32; ++layers) {
    if (is_stock(fmt::format("framework: torchtitan, recompute: full, recompute_layers: {}", layers), ""))
      taken.push_back(layers);
  }
  // The values of 32 / N, rounded down.
  EXPECT_THAT(taken, ElementsAre(1, 2, 3, 4, 5, 6, 8, 10, 16, 32));
  // Every second layer makes only 3 of a first chunk of 7.
  constexpr std::string_view kHalf =
      "framework: torchtitan, grad_accum: 4, recompute: full, recompute_layers: 4";
  EXPECT_TRUE(is_stock(kHalf, "pp: 4, layers_per_stage: [8, 9, 8, 7]"));
  EXPECT_FALSE(is_stock(kHalf, "pp: 4, layers_per_stage: [7, 9, 8, 8]"));
}

TEST(Presets, OnlyMegatronsOwnScriptsWarnOfTheFusedLoss) {
  EXPECT_THAT(load("fused_loss: true").warnings, Contains(mentions("0.19")));
  EXPECT_THAT(load("fused_loss: native").warnings, Not(Contains(mentions("0.19"))));
  EXPECT_THAT(load("framework: megatron-bridge, fused_loss: true").warnings, Not(Contains(mentions("0.19"))));
}

TEST(Presets, WhatNeedsAForkIsAWarningAndIsNeverProposed) {
  constexpr std::string_view kZeroBubble = "pp: 4, schedule: zb-h1";
  EXPECT_THAT(load("", kZeroBubble).warnings,
              Contains(mentions("megatron needs a fork for schedule = zb-h1")));
  EXPECT_FALSE(is_stock("", kZeroBubble));
  EXPECT_TRUE(is_stock("framework: generic", kZeroBubble));
  EXPECT_FALSE(is_stock("framework: fsdp", "tp: 2"));
  EXPECT_FALSE(is_stock("framework: megatron-legacy", "pp: 2, layers_per_stage: [15, 17]"));
}

TEST(Presets, EachInterleavesTheCountsThatItsFrameworkDoes) {
  const auto counts = [](std::string_view framework) {
    std::vector<int> taken;
    for (int count = 3; count <= 15; ++count) {
      if (is_stock(fmt::format("framework: {}, grad_accum: {}", framework, count), "pp: 4, vpp: 2"))
        taken.push_back(count);
    }
    return taken;
  };
  EXPECT_THAT(counts("megatron-legacy"), ElementsAre(4, 8, 12));
  EXPECT_THAT(counts("torchtitan"), ElementsAre(3, 4, 5, 6, 7, 8, 10, 12, 15));
  // 9 is 5 + 4 and 14 is 5 + 5 + 4, but 13 would be 5 + 4 + 4.
  EXPECT_THAT(counts("megatron"), ElementsAre(4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15));
  EXPECT_EQ(counts("generic").size(), 13U);
}

TEST(Presets, OnlyBridgeTrainsThePredictionModulesOfAConfig) {
  constexpr std::string_view kConfig = "{model_type: deepseek_v3, num_nextn_predict_layers: 1}";
  const Job bridge = load("framework: megatron-bridge", "", kConfig);
  EXPECT_EQ(bridge.model->mtp_layers, 1);
  EXPECT_THAT(bridge.warnings, Not(Contains(mentions("left out"))));
  EXPECT_EQ(load("framework: megatron", "", kConfig).model->mtp_layers, 0);
  EXPECT_EQ(
      load("framework: nemo", "", fmt::format("{{base: {}, mtp_layers: 0}}", kConfig)).model->mtp_layers, 0);
}

Bytes resting_bytes(const Job& job) { return estimate(job).ranks.front().memory.resident.total(); }

TEST(Presets, LegacyMegatronKeepsOneRanksSquareOfScores) {
  Job job = load("framework: megatron-legacy, micro_batch: 2", "tp: 4");
  const Bytes with_buffer = resting_bytes(job);
  job.behaviour.keeps_score_buffer = false;
  const std::int64_t length = job.training.seq_len;
  EXPECT_EQ(with_buffer - resting_bytes(job), bytes_of(DType::Bf16, 2 * (32 / 4) * length * length));
}

TEST(Presets, TorchtuneShardsTheScalesOfAQuantizedBase) {
  const auto weights_on = [](std::string_view cluster) {
    const Job job = load("framework: torchtune, lora: {rank: 8, base_dtype: nf4}", "", kDense, cluster);
    return estimate(job).ranks.front().memory.resident[MemoryKind::Parameters];
  };
  EXPECT_NEAR(weights_on("{gpu: h100, gpus: 2}") / weights_on("{gpu: h100, gpus: 8}"), 4, 0.01);
}

TEST(Presets, GoByOtherNamesToo) { EXPECT_EQ(load("framework: HF").training.framework, "transformers"); }

TEST(Presets, SayWhenNoRunsStandBehindThem) {
  EXPECT_THAT(load("framework: fms-fsdp").warnings, Contains(mentions("no measured runs")));
}

class OwnProfile : public testing::Test {
 protected:
  [[nodiscard]] Job load_with(std::string_view profile, std::string_view parallel = "") const {
    scratch_.write("ours.yaml", profile);
    return load_job(job_file("framework: ours.yaml", parallel), scratch_.folder());
  }

 private:
  Scratch scratch_;
};

TEST_F(OwnProfile, InheritsAndOverridesItsBase) {
  constexpr std::string_view kProfile = R"(
base: megatron
defaults: {attention: flash3, zero: 1, micro_batch: 2}
variants:
  - when: {tp: {above: 2}, generation: 90}
    defaults: {overlap: {grad_reduce: true}}
    behaviour: {vocab_multiple: 64}
refuses:
  - {when: {tp: {above: gpus_per_node}}, reason: our network is too slow, remedy: keep tp inside a node}
)";
  const Job job = load_with(kProfile);
  EXPECT_THAT(job.training.framework_chain, ElementsAre("ours", "megatron"));
  EXPECT_EQ(job.training.attention, AttentionKernel::Flash3);
  EXPECT_EQ(job.training.grad_dtype, DType::Fp32);
  EXPECT_EQ(job.training.global_batch, 2 * 32);
  EXPECT_EQ(job.behaviour.vocab_multiple, 128);
  EXPECT_EQ(text_of(load(to_node(job))), text_of(job));

  const Job wide = load_with(kProfile, "tp: 4, zero: 0");
  EXPECT_EQ(wide.behaviour.vocab_multiple, 64);
  EXPECT_TRUE(wide.parallel.overlap.grad_reduce);
  EXPECT_EQ(wide.parallel.zero, 0);

  EXPECT_REFUSED(
      load_with(kProfile, "tp: 16"),
      "ours refuses tp = 16 and gpus_per_node = 8: our network is too slow; keep tp inside a node");
}

TEST_F(OwnProfile, KeepsOrDropsTheRulesOfItsBase) {
  EXPECT_REFUSED(load_with("base: torchtitan", "tp: 16"), "kv_heads");
  EXPECT_EQ(load_with("base: torchtitan\ninherits_rules: false", "tp: 16").parallel.tp, 16);
  EXPECT_THAT(load_with("base: ideal\nwarns: [{when: {dp: 32}, reason: a, remedy: b}]").warnings,
              Contains("ours with dp = 32: a; b"));
}

TEST_F(OwnProfile, TestsDivisibilityByAProduct) {
  constexpr std::string_view kProfile =
      "base: ideal\nrefuses: [{when: {dp: {no_multiple_of: 2 * tp}}, reason: a, remedy: b}]";
  EXPECT_EQ(load_with(kProfile, "tp: 4").parallel.dp, 8);
  EXPECT_REFUSED(load_with(kProfile, "tp: 8"), "dp = 4 and tp = 8");
  EXPECT_REFUSED(load_with("warns: [{when: {dp: 2 * pt}, reason: a, remedy: b}]"), "2 * pt");
}

TEST_F(OwnProfile, IsCheckedWhole) {
  EXPECT_REFUSED(load_with("base: ours.yaml"), "circle");
  EXPECT_REFUSED(load_with("base: megatron\ndefaults: {zerro: 1}"), "ours.yaml:2", "did you mean zero?");
  EXPECT_REFUSED(load_with("variants: [{when: {generaton: 90}}]"), "did you mean generation?");
  EXPECT_REFUSED(load_with("variants: [{when: {schedule: zigzag}}]"), "zigzag");
  EXPECT_REFUSED(load_with("variants: [{when: {tp: 64}, behaviour: {ideel: true}}]"), "ideel");
  EXPECT_REFUSED(load_with("variants: [{when: {tp: 2}, defaults: {pp: 2}}]"), "before variants");
  EXPECT_REFUSED(load_with("behaviour: {shard_bandwidth: 0}"), "shard_bandwidth = 0", "above 0");
  EXPECT_REFUSED(load_with("refuses: [{when: {tp: 2}, reason: no}]"), "remedy");
}

}  // namespace
}  // namespace rankcast::test
