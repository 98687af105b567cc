// What is built on the search and the simulator: sizing, comparing, advice and the whole run.
#include "plan/planner.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "plan/offers.h"
#include "plan/sizing.h"
#include "plans.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Planning plan_one(const JobDocument& job, const PlanRequest& request = {}) {
  return plan(std::array{VariedJob{.job = job}}, request);
}

JobDocument with(const JobDocument& job, const std::string& key, std::int64_t value) {
  return changed(job, std::array{Override{key, Node::integer(value)}});
}

Variation values(const std::string& key, std::initializer_list<const char*> words) {
  Variation variation{key};
  for (const char* word : words) variation.values.push_back(Node::plain(word));
  return variation;
}

/// There is one layout, which holds these lengths.
LayoutFinder only(const SizeTest& holds) {
  return [=](std::int64_t length) { return holds(length) ? std::optional(holds) : std::nullopt; };
}

TEST(Sizing, FindsTheEdge) {
  const Cluster cluster = *job_of(stated(kTinyModel, "gpu: h100", "seq_len: 128")).cluster;
  EXPECT_EQ(fewest_gpus(cluster, 1, 4096, [](std::int64_t gpus) { return gpus >= 3; }), 4);
  EXPECT_EQ(fewest_gpus(cluster, 1, 4096, [](std::int64_t gpus) { return gpus >= 100; }), 104);
  EXPECT_EQ(fewest_gpus(cluster, 1, 4096, [](std::int64_t /*gpus*/) { return false; }), std::nullopt);
  EXPECT_EQ(longest_sequence(8, 0, only([](std::int64_t length) { return length <= 3000; })), 2944);
  EXPECT_EQ(longest_sequence(8, 0, only([](std::int64_t length) { return length <= 100'000; })), 97 * 1024);
  EXPECT_EQ(largest_micro_batch(24, [](std::int64_t size) { return size <= 11; }), 8);
  EXPECT_EQ(largest_micro_batch(std::nullopt, [](std::int64_t size) { return size <= 11; }), 11);
}

// Each made-up layout splits only the multiples of one divisor, and holds lengths up to a limit of its own.
TEST(Sizing, FindsTheLongestSequenceThatBruteForceFinds) {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    const std::int64_t gpus = std::uniform_int_distribution<std::int64_t>(1, 120)(random);
    const std::int64_t most = round % 2 == 0 ? 12'000 : 600'000;
    std::vector<SizeTest> layouts;
    for (std::int64_t pieces = 1; pieces <= 2 * gpus; ++pieces) {
      if (2 * gpus % pieces != 0 || random() % 2 != 0) continue;
      const std::int64_t limit = std::uniform_int_distribution<std::int64_t>(1, most)(random);
      layouts.emplace_back([=](std::int64_t length) { return length % pieces == 0 && length <= limit; });
    }
    const auto find = [&](std::int64_t length) {
      const auto first = std::ranges::find_if(layouts, [&](const SizeTest& holds) { return holds(length); });
      return first != layouts.end() ? std::optional(*first) : std::nullopt;
    };
    std::optional<std::int64_t> longest;
    for (std::int64_t length = 128; length <= most; length += length < 8192 ? 128 : 1024) {
      if (find(length)) longest = length;
    }
    ASSERT_EQ(longest_sequence(gpus, 0, find), longest) << "round " << round;
  }
}

TEST(Sizing, LooksPastLengthsThatAreTooShortToSplit) {
  EXPECT_EQ(longest_sequence(256, 16384,
                             only([](std::int64_t length) { return length >= 16384 && length <= 50'000; })),
            48 * 1024);
}

TEST(Planner, NoLongerSequenceHasAPlanOnThreeGpus) {
  const JobDocument job = stated(kTinyModel, "gpu: {base: h100, memory: 8 GiB}, gpus: 3", "global_batch: 3");
  const SearchOptions on_gpu{.without = {Node::plain("offload")}};
  const std::int64_t longest =
      plan_one(job, {.search = on_gpu, .largest = Largest::SeqLen}).plans.at(0).estimate.job.training.seq_len;
  for (std::int64_t length = round_up(longest + 1, 1024); length <= longest + 8192; length += 1024)
    EXPECT_TRUE(search(spec_of(with(job, "seq_len", length)), on_gpu).plans.empty()) << length;
}

TEST(Planner, TheLongestSequenceIsFoundWhereFullRecomputationIsRefused) {
  const JobDocument job = stated("{base: mixtral-8x7b, layers: 2}", "gpu: h100, gpus: 2", "global_batch: 4",
                                 "parallel: {ep: 2, overlap: {ep: true}}");
  const std::int64_t longest =
      plan_one(job, {.largest = Largest::SeqLen}).plans.at(0).estimate.job.training.seq_len;
  EXPECT_TRUE(search(spec_of(with(job, "seq_len", longest + 1024)), {}).plans.empty());
}

TEST(Planner, NoLargerMicroBatchHasAPlan) {
  const JobDocument job =
      stated(kTinyModel, "gpu: {base: h100, memory: 8 GiB}, gpus: 4", "seq_len: 8192", "parallel: {cp: 1}");
  const std::int64_t largest =
      plan_one(job, {.largest = Largest::MicroBatch}).plans.at(0).estimate.job.training.micro_batch;
  EXPECT_FALSE(plan_one(with(job, "micro_batch", largest)).plans.empty());
  for (std::int64_t size = largest + 1; size <= largest + 3; ++size) {
    const JobDocument larger = with(with(job, "micro_batch", size), "global_batch", 4 * size);
    EXPECT_TRUE(search(spec_of(larger), {}).plans.empty()) << size;
  }
}

TEST(Planner, TheClosestMissIsNoFurtherOverThanTheJobItself) {
  for (const char* engine : {"fsdp", "deepspeed"}) {
    const JobDocument job = stated(
        "llama-3-8b", "gpu: rtx-4090, gpus: 2, host_memory: 64 GiB",
        fmt::format("framework: transformers, engine: {}, seq_len: 4096, global_batch: 2, recompute: full",
                    engine),
        "parallel: {zero: 3}");
    const Planning planning = plan_one(job, {.free = {Node::plain("all")}});
    EXPECT_LE(overflow(planning.closest_miss.value()), overflow(estimate(job_of(job)))) << engine;
  }
}

TEST(Planner, OffersAreTiedByWhatRanksThem) {
  const NamedJob job{"", stated(kTinyModel, "gpu: h100, gpus: 1", "seq_len: 1024, global_batch: 8")};
  const std::vector<VariedJob> offers =
      vary({&job, 1}, std::array{values("cluster.price_per_gpu_hour", {"2", "2.06", "4"})});
  const std::vector<Plan> plans = plan(offers, {.objective = Objective::Cost}).plans;
  EXPECT_TRUE(plans.at(1).tied_with_best);
  EXPECT_FALSE(plans.at(2).tied_with_best);  // though it is just as fast
}

TEST(Planner, WhereNothingFitsItSaysWhatWould) {
  const JobDocument job = stated("llama-3-8b", "gpu: rtx-4090, gpus: 1",
                                 "framework: transformers, seq_len: 1024, global_batch: 32");
  EXPECT_EQ(plan_one(job).plans.at(0).estimate.job.parallel.zero, 3);  // which alone offloads weights
  const Planning planning = plan_one(job, {.search = {.without = {Node::plain("offload")}}});
  EXPECT_TRUE(planning.plans.empty());
  EXPECT_LT(planning.closest_miss.value_or(Estimate{}).headroom, Bytes{});
  std::vector<AdviceKind> kinds;
  for (const Advice& remedy : planning.remedies) {
    kinds.push_back(remedy.kind);
    EXPECT_EQ(remedy.kind == AdviceKind::Training, remedy.estimate.job.training.lora.has_value());
    EXPECT_FALSE(plan_one(changed(job, remedy.changes)).plans.empty());
  }
  EXPECT_THAT(kinds, ::testing::IsSupersetOf({AdviceKind::Hardware, AdviceKind::Training}));
}

TEST(Planner, TheLongestSequenceIsTheLastThatFits) {
  const JobDocument job = stated("llama-3.2-1b", "gpu: h100, gpus: 1", "global_batch: 1");
  const std::int64_t longest =
      plan_one(job, {.largest = Largest::SeqLen}).plans.at(0).estimate.job.training.seq_len;
  EXPECT_TRUE(plan_one(with(job, "seq_len", longest + 1024)).plans.empty());
}

// On three GPUs offloaded activations do better than recomputation, and on eight only one kind of cp fits.
TEST(Planner, TheLongestSequenceHasAPlanAndNoLongerOneDoes) {
  for (const std::int64_t gpus : {3, 8}) {
    const JobDocument job =
        stated("llama-3-8b", fmt::format("gpu: h100, gpus: {}", gpus), fmt::format("global_batch: {}", gpus));
    const std::int64_t longest =
        plan_one(job, {.largest = Largest::SeqLen}).plans.at(0).estimate.job.training.seq_len;
    const std::int64_t longer = round_up(longest + 1, 1024 * gpus);
    EXPECT_TRUE(search(spec_of(with(job, "seq_len", longer)), {}).plans.empty()) << gpus;
  }
}

// Most pairs of tp and cp drop out on the way, and the last search does not see them.
TEST(Planner, ThePlansOfTheLongestSequenceAreThoseOfThatLength) {
  constexpr std::string_view kExperts =
      "{base: qwen3-30b-a3b, layers: 4, hidden: 1024, heads: 8, moe: {experts: 4, top_k: 2, ffn_hidden: "
      "8192}}";
  for (const auto& [model, gpus] : {std::pair(kTinyModel, 6), {kTinyModel, 8}, {kExperts, 4}}) {
    const JobDocument job = stated(model, fmt::format("gpu: {{base: h100, memory: 12 GiB}}, gpus: {}", gpus),
                                   fmt::format("global_batch: {}", gpus));
    const auto steps = [](const Planning& planning) {
      std::vector<double> times;
      times.reserve(planning.plans.size());
      for (const Plan& each : planning.plans) times.push_back(each.estimate.step_time.value);
      return times;
    };
    const Planning longest = plan_one(job, {.largest = Largest::SeqLen});
    const std::int64_t length = longest.plans.at(0).estimate.job.training.seq_len;
    EXPECT_EQ(steps(longest), steps(plan_one(with(job, "seq_len", length)))) << model << gpus;
    for (const int more : {1024, 2048, 3072})
      EXPECT_TRUE(search(spec_of(with(job, "seq_len", length + more)), {}).plans.empty()) << model << gpus;
  }
}

TEST(Planner, TheLongestSequenceIsFoundWhereShortOnesAreInvalid) {
  for (const auto& [training, rest] :
       {std::pair("mean_seq_len: 3000", ""),
        {"method: grpo", "rollout: {prompt_len: 2048, engine: transformers}"}}) {
    const JobDocument job =
        stated(kTinyModel, "gpu: h100, gpus: 1",
               fmt::format("framework: transformers, global_batch: 8, {}", training), rest);
    EXPECT_GT(plan_one(job, {.largest = Largest::SeqLen}).plans.at(0).estimate.job.training.seq_len, 4096);
  }
}

TEST(Planner, TheDeadlineTakesNoNodeTooMany) {
  const JobDocument job = stated(kTinyModel, "gpu: h100", "seq_len: 1024, global_batch: 960, tokens: 1T",
                                 "parallel: {tp: 1, pp: 1, zero: 1}");
  const Plan best = plan_one(job, {.deadline = kDay}).plans.at(0);
  EXPECT_LE(best.run.totals.value().wall_time, kDay);
  for (std::int64_t gpus = 8; gpus < best.estimate.gpus; gpus += 8) {
    if (960 % gpus != 0) continue;
    EXPECT_GT(plan_one(with(job, "gpus", gpus)).plans.at(0).run.totals.value().wall_time, kDay);
  }
  EXPECT_TRUE(plan_one(job, {.deadline = Seconds{60}}).plans.empty());
}

TEST(Planner, RanksByTimeOrByCost) {
  const NamedJob job{
      "", stated(kTinyModel, "gpu: h100, price_per_gpu_hour: 2", "seq_len: 1024, global_batch: 256")};
  const std::vector<VariedJob> sizes = vary({&job, 1}, std::array{values("cluster.gpus", {"1", "4"})});
  const std::vector<Plan> by_time = plan(sizes, {}).plans;
  ASSERT_EQ(by_time.size(), 2);
  EXPECT_EQ(by_time[0].source, "4 GPUs");
  EXPECT_NEAR(by_time[0].scaling_efficiency.value_or(0),
              by_time[1].estimate.step_time / by_time[0].estimate.step_time / 4, 1e-12);
  EXPECT_EQ(plan(sizes, {.objective = Objective::Cost}).plans.at(0).source, "1 GPU");
}

TEST(Planner, RecommendsTheSaferOfTiedPlans) {
  const auto plan_with = [](double time, double slowest, std::int64_t spare_gib, bool is_tied = true) {
    Estimate estimate{.job = job_of(stated(kTinyModel, "gpu: h100", "seq_len: 1024")),
                      .tokens_per_s = 1 / time};
    estimate.step_time = {time};
    estimate.step_time_range = {Seconds{0}, Seconds{slowest}};
    estimate.memory_margin = kGiB * 3;
    estimate.headroom = kGiB * spare_gib;
    return Plan{.estimate = estimate, .tied_with_best = is_tied};
  };
  const Plan roomy = plan_with(10.1, 11.1, 20);
  EXPECT_EQ(safest_plan(std::array{plan_with(10, 11, 20), roomy}), 0);
  EXPECT_EQ(safest_plan(std::array{plan_with(10, 11, 4), roomy}), 1) << "for its memory";
  EXPECT_EQ(safest_plan(std::array{plan_with(10, 12, 20), roomy}), 1) << "for its narrower range";
  EXPECT_EQ(safest_plan(std::array{plan_with(10, 12, 20), plan_with(10.1, 11.1, 20, false)}), 0);
}

TEST(Planner, OffersWhatChangesTheResultAndNeverChoosesIt) {
  const Planning planning = plan_one(stated("llama-3.2-3b", "gpu: h100, gpus: 1",
                                            "framework: transformers, seq_len: 2048, global_batch: 8"));
  const Training& chosen = plan_to_run(planning).estimate.job.training;
  EXPECT_TRUE(chosen.optimizer == Optimizer::Adam && chosen.precision == DType::Bf16 && !chosen.lora);
  std::vector<std::string> keys;
  for (const Advice& offer : planning.offers) {
    EXPECT_EQ(offer.kind, AdviceKind::Training);
    EXPECT_LT(offer.estimate.step_time, plan_to_run(planning).estimate.step_time);
    keys.push_back(offer.changes.at(0).key);
  }
  EXPECT_THAT(keys, ::testing::Contains("training.lora.rank"));
}

TEST(Planner, HintsAtABatchOfTokens) {
  const auto warnings = [](std::string_view batch) {
    return plan_one(stated(kTinyModel, "gpu: h100, gpus: 2",
                           fmt::format("seq_len: 2048, global_batch: {}", batch),
                           "parallel: {tp: 1, pp: 1, cp: 1}"))
        .warnings;
  };
  EXPECT_THAT(warnings("524288"), ::testing::Contains(HasSubstr("global_batch_tokens = 524288")));
  EXPECT_THAT(warnings("15360"), ::testing::Not(::testing::Contains(HasSubstr("global_batch_tokens"))));
}

TEST(Planner, KeepsAnImpliedBatch) {
  const Planning planning =
      plan_one(stated(kTinyModel, "gpu: h100, gpus: 4", "seq_len: 1024, micro_batch: 2"));
  for (const Plan& each : planning.plans) EXPECT_EQ(each.estimate.job.training.global_batch, 8);
  EXPECT_THAT(planning.warnings.at(0), HasSubstr("global_batch is not stated"));
}

TEST(Planner, SaysWhereThereIsNothingToSearch) {
  const JobDocument open = stated(kTinyModel, "gpu: h100", "seq_len: 1024, micro_batch: 2, grad_accum: 2");
  EXPECT_THAT(plan_one(open).warnings, ::testing::IsEmpty());
  EXPECT_THAT(plan_one({to_node(job_of(open))}).warnings, ElementsAre(HasSubstr("--free all")));
}

JobDocument under_ddp() {
  return stated("llama-2-7b", "gpu: a100-sxm-80gb",
                "framework: transformers, engine: ddp, seq_len: 2048, global_batch: 8",
                "parallel: {zero: 0}");
}

TEST(Planner, FreeingZeroLeavesDdpBehind) {
  EXPECT_TRUE(plan_one(under_ddp()).plans.empty());
  for (const char* key : {"zero", "all"})
    EXPECT_GT(plan_one(under_ddp(), {.free = {Node::plain(key)}}).plans.at(0).estimate.job.parallel.zero, 0);
}

TEST(Advice, NamesAnEngineThatShards) {
  const Job fixed = advise_to_fit(under_ddp(), estimate(job_of(under_ddp()))).at(0).estimate.job;
  EXPECT_GT(fixed.parallel.zero, 0);
  EXPECT_NE(fixed.training.engine, Engine::Ddp);
}

TEST(Advice, TriesEachEngineAtEachStage) {
  // FSDP keeps whole gradients while it accumulates, and DeepSpeed does not.
  const JobDocument job =
      stated("llama-2-13b", "gpu: a100-sxm-80gb",
             "framework: transformers, engine: fsdp, seq_len: 2048, global_batch: 128, micro_batch: 2",
             "parallel: {zero: 3}");
  const std::vector<Advice> fixes = advise_to_fit(job, estimate(job_of(job)));
  EXPECT_TRUE(std::ranges::any_of(fixes, [](const Advice& fix) {
    return fix.changes.size() == 1 && fix.estimate.job.training.engine == Engine::DeepSpeed;
  }));
}

TEST(Planner, NeverLosesToAdvice) {
  constexpr std::string_view kRollout = "rollout: {prompt_len: 256, generations: 4}";
  constexpr std::string_view kVerl = "framework: verl, seq_len: 1024, global_batch: 256, ";
  const std::vector<std::tuple<int, std::string, std::string_view>> jobs{
      {12, "framework: transformers, engine: ddp, seq_len: 4096, global_batch: 16, micro_batch: 4", ""},
      {40, "framework: transformers, seq_len: 2048, global_batch: 8, recompute: full, lora: {rank: 8}", ""},
      {40, "framework: torchtune, seq_len: 2048, global_batch: 8", ""},
      {20, "framework: transformers, method: dpo, seq_len: 1024, global_batch: 8, micro_batch: 2", ""},
      {24, "framework: transformers, method: distill, seq_len: 512, global_batch: 8",
       "models: {teacher: {model: llama-3.2-3b}}"},
      {24, fmt::format("{} micro_batch: 32, logprob_micro_batch: 64", kVerl), kRollout},
      {24, fmt::format("{} packing: padding_free, micro_batch_tokens: 32768", kVerl), kRollout}};
  for (const auto& [gib, training, rest] : jobs) {
    const JobDocument job = stated(
        "llama-3.2-1b", fmt::format("gpu: {{base: h100, memory: {} GiB}}, gpus: 2", gib), training, rest);
    const Estimate own = estimate(job_of(job));
    const Advice advice =
        (own.verdict == Verdict::Fits ? advise_for_speed(job, own) : advise_to_fit(job, own)).at(0);
    ASSERT_EQ(advice.kind, AdviceKind::Setting) << training;
    const Planning planning = plan_one(job, {.free = {Node::plain("all")}});
    ASSERT_FALSE(planning.plans.empty()) << training;
    EXPECT_LE(planning.plans.front().estimate.step_time, advice.estimate.step_time) << training;
  }
}

TEST(Planner, FreeingAllKeepsWhatTheCommandLineGives) {
  const std::array typed{Override{"engine", Node::plain("fsdp")}, Override{"micro_batch", Node::integer(1)}};
  const Planning planning = plan_one(changed(under_ddp(), typed), {.free = {Node::plain("all")}});
  ASSERT_FALSE(planning.plans.empty());
  for (const Plan& each : planning.plans) EXPECT_EQ(each.estimate.job.training.engine, Engine::Fsdp);
  const JobDocument ddp = changed(under_ddp(), std::array{Override{"engine", Node::plain("ddp")}});
  for (const Plan& each : plan_one(ddp, {.free = {Node::plain("all")}}).plans)
    EXPECT_EQ(each.estimate.job.training.engine, Engine::Ddp);
}

TEST(Planner, ReplacesALossThatTheReleaseRefuses) {
  const Planning planning =
      plan_one(stated(kTinyModel, "gpu: h100, gpus: 1", "seq_len: 1024, global_batch: 8, fused_loss: true"));
  EXPECT_EQ(planning.plans.at(0).estimate.job.training.fused_loss, FusedLoss::Native);
  EXPECT_THAT(planning.warnings, ::testing::Contains(HasSubstr("plan chooses fused_loss itself")));
}

TEST(Planner, NeverProposesAFork) {
  const JobDocument job = stated(kTinyModel, "gpu: h100, gpus: 2", "seq_len: 1024, global_batch: 8",
                                 "parallel: {pp: 2, schedule: zb-v}");
  EXPECT_THAT(error_of([&] { plan_one(job); }), HasSubstr("needs a fork for schedule = zb-v"));
}

TEST(Compare, AnIllegalCombinationIsARow) {
  const NamedJob job{"", stated(kTinyModel, "gpu: h100", "seq_len: 1024, global_batch: 64")};
  const Comparison comparison =
      compare({&job, 1}, std::array{values("tp", {"2", "3"}), values("recompute", {"full", "none"})});
  EXPECT_THAT(comparison.keys, ElementsAre("parallel.tp", "training.recompute"));
  EXPECT_THAT(comparison.ranking, ElementsAre(1, 0));
  EXPECT_THAT(comparison.rows.at(2).error, HasSubstr("does not divide"));
  EXPECT_THAT(error_of([&] { compare({&job, 1}, std::array{values("tp", {"3", "5"})}); }),
              HasSubstr("does not divide"));
}

TEST(Compare, ListsWhatFilesStateDifferently) {
  const std::array jobs{
      NamedJob{"a", stated(kTinyModel, "gpu: h100", "seq_len: 1024, mbs: 2, gbs: 64", "parallel: {tp: 2}")},
      NamedJob{"b", stated(kTinyModel, "gpu: h100", "seq_len: 1024, micro_batch: 2, global_batch: 64")}};
  const Comparison comparison = compare(jobs, {});
  EXPECT_THAT(comparison.keys, ElementsAre("parallel.tp"));
  EXPECT_EQ(typed_text(comparison.rows[1].settings.at(0)), "1");
}

TEST(Advice, EachFixFitsAtTheTimeThatItStates) {
  const JobDocument job =
      stated("llama-3-8b", "gpu: h100, nodes: 2", "seq_len: 8192, micro_batch: 2", "parallel: {zero: 1}");
  const Estimate current = estimate(job_of(job));
  ASSERT_FALSE(current.fits);
  const std::vector<Advice> fixes = advise_to_fit(job, current);
  ASSERT_GE(fixes.size(), 2);
  for (const Advice& fix : fixes) {
    const Estimate again = estimate(job_of(changed(job, fix.changes)));
    EXPECT_EQ(again.verdict, Verdict::Fits);
    EXPECT_EQ(again.step_time, fix.estimate.step_time);
    EXPECT_EQ(again.job.training.global_batch, 32);
  }
}

TEST(Advice, AmongManySlowGpusIsStillWhatTheChangeGives) {
  std::string cluster = "gpu: h100, gpus: 512, faults: [";
  for (int i = 0; i < 40; ++i) cluster += fmt::format("{{rank: {}, speed: {}}}, ", 11 * i, 0.5 + 0.01 * i);
  const JobDocument job = stated("llama-3-8b", cluster + "]", "seq_len: 8192, micro_batch: 32, grad_accum: 4",
                                 "parallel: {zero: 1, tp: 4, pp: 4}");
  const Estimate current = estimate(job_of(job));
  ASSERT_GT(current.ranks.size(), 256);
  const std::vector<Advice> fixes = advise_to_fit(job, current);
  ASSERT_FALSE(fixes.empty());
  for (const Advice& fix : fixes)
    EXPECT_EQ(estimate(job_of(changed(job, fix.changes))).step_time, fix.estimate.step_time);
}

TEST(Advice, RecomputesNoLayerTooMany) {
  const JobDocument job =
      stated("llama-3.2-1b", "gpu: a100-sxm-40gb, gpus: 1", "seq_len: 16384, fused_loss: true");
  const std::vector<Advice> fixes = advise_to_fit(job, estimate(job_of(job)));
  const auto fix = std::ranges::find_if(
      fixes, [](const Advice& each) { return each.estimate.job.training.recompute_layers.has_value(); });
  ASSERT_NE(fix, fixes.end());
  const JobDocument fewer = with(changed(job, fix->changes), "recompute_layers",
                                 fix->estimate.job.training.recompute_layers.value_or(0) - 1);
  EXPECT_NE(estimate(job_of(fewer)).verdict, Verdict::Fits);
}

TEST(Advice, CombinesChangesWhereNoneIsEnough) {
  const JobDocument job =
      stated("llama-3-70b", "gpu: h100, nodes: 4", "seq_len: 8192, global_batch: 128, micro_batch: 4");
  const std::vector<Advice> fixes = advise_to_fit(job, estimate(job_of(job)));
  ASSERT_FALSE(fixes.empty());
  EXPECT_EQ(fixes[0].kind, AdviceKind::Setting);
  EXPECT_GE(fixes[0].changes.size(), 2);
}

std::vector<std::string> keys_of_fixes(const JobDocument& job) {
  std::vector<std::string> keys;
  for (const Advice& fix : advise_to_fit(job, estimate(job_of(job)))) {
    EXPECT_EQ(estimate(job_of(changed(job, fix.changes))).verdict, Verdict::Fits);
    for (const Override& change : fix.changes)
      keys.push_back(change.key + (fix.kind == AdviceKind::Training ? " †" : ""));
  }
  return keys;
}

TEST(Advice, OffersWhatFineTunersReachFor) {
  const auto on = [](int gib, std::string_view training, std::string_view rest = "") {
    return keys_of_fixes(stated("llama-3.2-1b",
                                fmt::format("gpu: {{base: h100, memory: {} GiB}}, gpus: 1", gib),
                                fmt::format("framework: transformers, recompute: full, {}", training), rest));
  };
  using ::testing::Contains;
  EXPECT_THAT(on(40, "seq_len: 16384"),
              ::testing::IsSupersetOf({"training.fused_loss", "training.loss_chunks"}));
  EXPECT_THAT(on(20, "seq_len: 512"), Contains("training.optimizer †"));
  EXPECT_THAT(on(80, "method: grpo, seq_len: 1024, global_batch: 8, micro_batch: 1",
                 "rollout: {prompt_len: 256, memory_share: 0.8}"),
              Contains("rollout.memory_share"));
  EXPECT_THAT(on(48, "method: distill, seq_len: 512", "models: {teacher: {model: llama-3-8b}}"),
              Contains(HasSubstr("models.teacher.offload")));
}

TEST(Advice, NamesNeedlessRecomputationAndASlowNetwork) {
  const JobDocument job =
      stated(kTinyModel, "gpu: h100, nodes: 2, network: {nics_per_node: 1, nic_bandwidth: 25 Gb/s}",
             "framework: ideal, seq_len: 8192, global_batch: 64, recompute: full", "parallel: {zero: 1}");
  const Estimate current = estimate(job_of(job));
  std::vector<std::string> changes;
  for (const Advice& gain : advise_for_speed(job, current)) {
    EXPECT_LT(gain.estimate.step_time, current.step_time);
    changes.push_back(gain.changes[0].key + "=" + typed_text(gain.changes[0].value));
  }
  EXPECT_THAT(changes, ::testing::IsSupersetOf(
                           {"training.recompute=none", "cluster.network.nic_bandwidth=6.25 GB/s"}));
}

TEST(Advice, FindsTheImbalanceThatOverflows) {
  Job job = job_of(stated("{base: mixtral-8x7b, layers: 8}", "gpu: h100", "seq_len: 8192, micro_batch: 2",
                          "parallel: {ep: 8, zero: 1}"));
  const double limit = imbalance_limit(estimate(job)).value_or(0);
  ASSERT_GT(limit, 1);
  job.training.moe_imbalance = limit;
  EXPECT_TRUE(estimate(job).fits);
  job.training.moe_imbalance = limit + 0.01;
  EXPECT_FALSE(estimate(job).fits);
}

Estimate run_of(std::string_view training, std::string_view run = "") {
  return estimate(job_of(stated("llama-3-8b", "gpu: h100, nodes: 4, price_per_gpu_hour: 2.5",
                                fmt::format("seq_len: 1000, {}", training),
                                fmt::format("parallel: {{tp: 4}}\nrun: {{{}}}", run))));
}

TEST(WholeRun, FollowsFromTheStep) {
  const Estimate step = run_of("global_batch: 40, tokens: 1B", "pue: 1.5");
  const WholeRun run = whole_run(step);
  const RunTotals totals = run.totals.value_or(RunTotals{});
  const double hours = 25'000 * step.step_time.value / 3600;
  EXPECT_EQ(totals.steps, 25'000);
  EXPECT_NEAR(totals.gpu_hours, 32 * hours, 1e-9);
  EXPECT_NEAR(totals.energy_kwh, 32 * hours * 0.7 * 1.5, 1e-9);
  EXPECT_NEAR(run.cost_per_billion_tokens.value_or(0), 32 * hours * 2.5, 1e-9);
  EXPECT_FALSE(whole_run(run_of("global_batch: 40")).totals);
}

TEST(WholeRun, RampsUpAsMegatronDoes) {
  const RunTotals totals = whole_run(run_of("global_batch: 24, samples: 560",
                                            "rampup: {start_batch: 8, increment: 8, samples: 320}"))
                               .totals.value_or(RunTotals{});
  EXPECT_EQ(totals.steps, 160 / 8 + 160 / 16 + 240 / 24);
  const Seconds time = run_of("global_batch: 8").step_time * 20.0 +
                       run_of("global_batch: 16").step_time * 10.0 +
                       run_of("global_batch: 24").step_time * 10.0;
  EXPECT_NEAR(totals.wall_time.value, time.value, 1e-9);
  EXPECT_THAT(error_of([] {
                whole_run(run_of("global_batch: 24, steps: 9",
                                 "rampup: {start_batch: 4, increment: 4, samples: 320}"));
              }),
              HasSubstr("multiples of micro_batch * dp = 8"));
}

TEST(WholeRun, CheckpointsFollowDaly) {
  const Checkpoints saves = whole_run(run_of("global_batch: 8", "checkpoint_pause: 60 s, node_mtbf: 12 h"))
                                .checkpoints.value_or(Checkpoints{});
  EXPECT_EQ(saves.size.value, 14 * 8'030'261'248);
  EXPECT_NEAR(saves.interval.value_or(Seconds{}).value, 1099, 0.5);
  // To first order, sqrt(2 * pause / mtbf) is lost.
  EXPECT_NEAR(saves.goodput.value_or(0), 1 - std::sqrt(2 * 60 / 10'800.0), 0.005);
  for (const double interval : {1000.0, 1200.0})
    EXPECT_LT(goodput({interval}, {60}, {10'800}, {}), saves.goodput);
}

TEST(WholeRun, SavesAndFailuresLengthenIt) {
  const Estimate step =
      run_of("global_batch: 8, steps: 1000", "storage_bandwidth: 10 GB/s, checkpoint_interval: 100 s");
  const double pause = 14 * 8.030261248 / 10;
  EXPECT_NEAR(whole_run(step).totals.value_or(RunTotals{}).wall_time.value,
              1000 * step.step_time.value * (100 + pause) / 100, 1e-6);
  EXPECT_THAT(error_of([] { run_of("global_batch: 8", "node_mtbf: 30 d"); }),
              HasSubstr("needs the cost of a checkpoint"));
}

}  // namespace
}  // namespace rankcast::test
