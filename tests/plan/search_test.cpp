// The search against its own exhaustive form, and every lower bound against the simulator.
#include "plan/search/search.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "job/confidence.h"
#include "job/methods/generation.h"
#include "model/program.h"
#include "plan/search/freedom.h"
#include "plan/search/ladder.h"
#include "plan/search/limit.h"
#include "plan/search/opening.h"
#include "plan/search/prospects.h"
#include "plans.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A small job of every kind, on GPUs so small that many layouts do not fit.
JobDocument random_job(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<std::string_view> choices) {
    return choices.begin()[random() % choices.size()];
  };
  constexpr std::string_view kLikeDeepSeek =
      "moe: {experts: 4, top_k: 2, ffn_hidden: 1024, dense_layers: 1, shared_ffn_hidden: 1024}, mtp_layers: "
      "1";
  const std::string_view shape = pick({"", "tied_embeddings: true", "sliding_window: 512",
                                       "moe: {experts: 4, top_k: 2, ffn_hidden: 2048}", kLikeDeepSeek});
  const std::string_view layers = pick({"3", "4", "6"});
  const std::string_view memory = pick({"7", "10", "80"});
  const std::string_view nodes =
      pick({"nodes: 1, gpus_per_node: 4", "nodes: 2, gpus_per_node: 2", "nodes: 3, gpus_per_node: 2"});
  const std::string_view framework =
      pick({"megatron", "megatron", "generic", "ideal", "torchtitan", "torchtitan", "deepspeed", "fsdp",
            "nanotron", "megatron-deepspeed", "transformers", "generic"});
  const std::string_view extra =
      pick({"", "", "", "precision: fp8", "attention: unfused", "mode: eval", "optimizer: sgd",
            "offload: [optimizer]", "offload: [activations]", "lora: {rank: 8}", "master_weights: false",
            "mean_seq_len: 600", "method: dpo",
            "mean_seq_len: 600, packing: padding_free, micro_batch_tokens: 4096"});
  const std::string_view batch = pick({"12", "12", "14"});  // 7 microbatches fill no pipeline evenly
  return stated(fmt::format("{{base: llama-3-8b, layers: {}, hidden: 1024, heads: 8, kv_heads: 4, "
                            "ffn_hidden: 4096, vocab: 16001, {}}}",
                            layers, shape),
                fmt::format("gpu: {{base: h100, memory: {} GiB}}, {}", memory, nodes),
                fmt::format("framework: {}, seq_len: 2048, global_batch: {}, {}", framework, batch, extra));
}

std::vector<std::string> jobs_of(const SearchResult& result) {
  std::vector<std::string> jobs;
  jobs.reserve(result.plans.size());
  for (const Estimate& plan : result.plans) jobs.push_back(to_yaml(to_node(plan.job)));
  return jobs;
}

/// One layout of the stem, on one rung. Returns whether the framework launches it.
bool expect_bounds_hold(const Stem& stem, const Ladder& ladder, const MemoryLimit& limit, LoadCache& loads,
                        Outlines& outlines, std::mt19937& random) {
  const auto any_of = [&](const auto& all) { return all[random() % all.size()]; };
  const std::vector<PipelineChoice> pipelines = pipelines_of(stem, outlines);
  if (pipelines.empty()) return false;
  const PipelineChoice pipeline = any_of(pipelines);
  const Rung rung = any_of(ladder);
  JobSpec spec = stem.spec();
  const std::optional<Seconds> of_stem = least_step(resolve(spec), loads, std::nullopt);
  any_of(shardings_of(stem)).first.state_in(spec);
  pipeline.state_in(spec);
  rung.state_in(spec);
  if (rung.partial) spec.state<&Training::recompute_layers>(1 + static_cast<int>(random() % 2));
  const std::optional<Job> plain = try_resolve(spec);
  if (!plain || !of_stem) return false;
  const std::optional<ResolvedSpec> overlapped =
      random() % 4 != 0 ? with_overlaps({spec, *plain}) : std::nullopt;
  const Job job = overlapped ? overlapped->job : *plain;
  const Estimate simulated = estimate(job);
  const Prospects prospects(job, loads, job.rollout ? std::optional(generation_of(job)) : std::nullopt);
  const LowerBound bound =
      prospects.of(*pipeline.outline, pipeline.cut->layers_per_stage, job.training.recompute_layers);
  const auto text = [&] { return to_yaml(to_node(job)); };
  EXPECT_LE(of_stem->value, simulated.step_time.value) << text();
  EXPECT_LE(prospects.of_any_cut().time.value, simulated.step_time.value) << text();
  EXPECT_LE(prospects.of_any_cut().memory.value, simulated.peak_allocated.value) << text();
  EXPECT_LE(least_host_memory(job, parameter_count(*job.model)).value, simulated.host_memory.value) << text();
  const RankMemory& fullest = limiting_rank(simulated).memory;
  EXPECT_LE(limit.least_margin(fullest.reserved, {}).value, simulated.memory_margin.value) << text();
  const auto with_margin = [&](const RankEstimate& rank) {
    return (rank.memory.allocated + memory_margin(job, rank.memory)).value;
  };
  EXPECT_LE((bound.memory + limit.least_margin(bound.memory, bound.passing)).value,
            with_margin(std::ranges::max(simulated.ranks, {}, with_margin)))
      << text();
  EXPECT_LE(prospects.outside().value, (fullest.device - fullest.reserved).value) << text();
  JobSpec lean = leanest_stem(stem.trunk).spec();
  ladder.back().state_in(lean);
  if (const std::optional<Job> leanest = try_resolve(lean);
      leanest && leanest->training.recompute == Recompute::Full) {
    EXPECT_LE(Prospects(*leanest, loads, std::nullopt).of_any_cut().memory.value,
              simulated.peak_allocated.value)
        << text();
  }
  EXPECT_LE(bound.time.value, simulated.step_time.value) << text();
  EXPECT_LE(least_state(job, parameter_count(*job.model)).value, simulated.peak_allocated.value) << text();
  EXPECT_LE(bound.memory.value, simulated.peak_allocated.value) << text();
  EXPECT_LE((bound.memory + prospects.outside()).value, simulated.peak_device.value) << text();
  return true;
}

JobDocument grpo(std::string_view framework, std::string_view rollout = "",
                 std::string_view memory = "80 GiB") {
  return stated(
      kTinyModel, fmt::format("gpu: {{base: h100, memory: {}}}, gpus: 4", memory),
      fmt::format("framework: {}, method: grpo, seq_len: 2048, global_batch: 1024", framework),
      fmt::format("rollout: {{prompt_len: 512, mean_completion_len: 700, generations: 8, {}}}", rollout));
}

// As in the search, a job takes its loads from the first of its slice with the same key.
TEST(Search, EveryLowerBoundHolds) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<JobDocument> jobs{grpo("verl"), grpo("verl, engine: megatron"), grpo("transformers")};
  while (jobs.size() < 60) jobs.push_back(random_job(random));
  int checked = 0;
  for (const JobDocument& job : jobs) {
    const JobSpec spec = spec_of(job);
    const OpenSettings open(spec, {});
    Outlines outlines;
    Effort effort = 0;
    for (const JobSpec& slice :
         opened_slices(slices_of(spec, Reach::Usual), open, random() % 2 == 0, outlines)) {
      const ResolvedSpec sample = sample_of(slice, outlines).value();
      const Ladder ladder = ladder_of(sample, open, Rungs::All);
      const MemoryLimit limit(sample.job, {});
      LoadCache loads(effort);
      for (const auto& trunk : trunks_of(slice, outlines)) {
        for_each_stem(trunk, {}, [&](const Stem& stem, const Job& /*job*/) {
          if (random() % 8 == 0)
            checked += expect_bounds_hold(stem, ladder, limit, loads, outlines, random) ? 1 : 0;
        });
      }
    }
  }
  EXPECT_GT(checked, 500);
}

TEST(Search, PruningLosesNothing) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  std::int64_t spared = 0;
  for (int round = 0; round < 12; ++round) {
    JobDocument job = random_job(random);
    override_key(job.document, "cp", Node::integer(1));
    override_key(job.document, "search.micro_batch", Node::plain("1,3"));
    SearchOptions options{.ranking = static_cast<Ranking>(round % 4), .top = 4};
    const SearchResult pruned = search(spec_of(job), options);
    options.exhaustive = true;
    const SearchResult whole = search(spec_of(job), options);
    ASSERT_TRUE(jobs_of(pruned) == jobs_of(whole)) << to_yaml(job.document);
    spared += whole.simulated - pruned.simulated;
  }
  EXPECT_GT(spared, 1000);
}

JobDocument llama(std::string_view rest = "", std::string_view framework = "megatron") {
  return stated("llama-3-8b", "gpu: a100-sxm-40gb, nodes: 1",
                fmt::format("seq_len: 2048, global_batch: 16, framework: {}", framework), rest);
}

TEST(Search, ThreadsChangeNothing) {
  const SearchResult one = search(spec_of(llama()), {.threads = 1});
  const SearchResult four = search(spec_of(llama()), {.threads = 4});
  EXPECT_EQ(jobs_of(one), jobs_of(four));
  EXPECT_EQ(one.simulated, four.simulated);
}

TEST(Search, APlanIsAJobThatItsFrameworkLaunches) {
  for (const std::string_view framework : {"megatron", "torchtitan"}) {
    const SearchResult found = search(spec_of(llama("", framework)), {});
    ASSERT_EQ(found.plans.size(), 5);
    for (const Estimate& plan : found.plans) {
      const std::optional<Job> again = try_resolve(read_job(to_node(plan.job), {}), Forks::Rejected);
      ASSERT_TRUE(again);
      EXPECT_EQ(estimate(again.value_or(plan.job)).step_time, plan.step_time);
      EXPECT_EQ(plan.verdict, Verdict::Fits);
    }
  }
}

TEST(Search, NoLayoutWrittenByHandBeatsThePlan) {
  const Seconds best = search(spec_of(llama()), {}).plans.at(0).step_time;
  for (const int tp : {1, 2, 4, 8}) {
    for (int pp = 1; tp * pp <= 8; pp *= 2) {
      const Estimate own = estimate(job_of(
          llama(fmt::format("parallel: {{tp: {}, pp: {}, zero: 1, sequence_parallel: true}}", tp, pp))));
      EXPECT_TRUE(own.verdict != Verdict::Fits || best <= own.step_time) << tp << " " << pp;
    }
  }
}

// Short sequences leave the host behind, and then the further calls of an overlap cost more than it hides.
TEST(Search, NoLayoutWithTheFrameworksOwnOverlapsBeatsThePlan) {
  std::mt19937 random(4);
  int compared = 0;
  int plain_winners = 0;
  for (int round = 0; round < 24; ++round) {
    const char* framework = std::array{"deepspeed", "megatron", "transformers", "nanotron"}.at(round % 4);
    const JobDocument job = stated(kTinyModel, fmt::format("gpu: h100, gpus: {}", 2 << (random() % 3)),
                                   fmt::format("framework: {}, seq_len: {}, global_batch: {}", framework,
                                               256 << (random() % 3), 8 << (random() % 3)));
    const Estimate best = search(spec_of(job), {.top = 1}).plans.at(0);
    plain_winners += best.job.parallel.dp > 1 && !best.job.parallel.overlap.grad_reduce ? 1 : 0;
    for (int layout = 0; layout < 32; ++layout) {
      JobSpec spec = spec_of(job);
      spec.state<&Parallel::zero>(layout % 4);
      spec.state<&Parallel::tp>(1 + (layout / 4 % 2));
      spec.state<&Training::micro_batch>(1 << (layout / 8));
      const std::optional<Job> plain = try_resolve(spec);
      if (!plain) continue;
      ++compared;
      ASSERT_LE(best.step_time.value, estimate(*plain).step_time.value) << to_yaml(to_node(*plain));
    }
  }
  EXPECT_GT(compared, 200);
  EXPECT_GT(plain_winners, 0);
}

JobDocument experts(std::string_view settings = "", std::string_view parallel = "") {
  return stated("{base: qwen3-30b-a3b, layers: 8}", "gpu: {base: h100, memory: 24 GiB}, gpus: 16",
                fmt::format("seq_len: 4096, global_batch: 64, {}", settings),
                fmt::format("parallel: {{tp: 1, cp: 1, pp: 1, ep: 16, {}}}", parallel));
}

TEST(Search, NoSettingTypedByHandBeatsThePlan) {
  const Estimate best = search(spec_of(experts()), {}).plans.at(0);
  for (const JobDocument& typed :
       {experts("fused_loss: native, recompute_modules: [moe_act, norm]", "moe_dispatcher: deepep"),
        experts("cuda_graphs: none, expandable_segments: false"), experts("", "moe_dispatcher: all_gather"),
        experts("", "overlap: {grad_reduce: true, param_gather: false}")})
    EXPECT_LE(best.step_time, search(spec_of(typed), {}).plans.at(0).step_time) << to_yaml(typed.document);
  EXPECT_EQ(best.job.training.fused_loss, FusedLoss::Native) << "Megatron-LM warns of the other";
  EXPECT_EQ(best.job.training.precision, DType::Bf16);
  EXPECT_THAT(packages_needed(best.job), ElementsAre("deepep"));
}

// As the GPU shrinks, the fastest kernels stop fitting one after another, and in the end only two
// others together will do.
TEST(Search, NoCombinationOfKernelsBeatsThePlan) {
  const auto on = [](int mib, std::string_view training = "", std::string_view parallel = "") {
    return stated(
        "{base: qwen3-30b-a3b, layers: 8}", fmt::format("gpu: {{base: h100, memory: {} MiB}}, gpus: 16", mib),
        fmt::format("seq_len: 4096, global_batch: 64, micro_batch: 2, recompute: none, offload: none, {}",
                    training),
        fmt::format("parallel: {{tp: 1, cp: 2, pp: 1, ep: 16, zero: 1, overlap: {{ep: false, "
                    "grad_reduce: true, param_gather: true}}, {}}}",
                    parallel));
  };
  std::size_t most_changes = 0;
  std::optional<Job> fastest;
  for (int mib = 31'000;; mib -= 150) {
    std::optional<Estimate> best;
    for (const char* graphs : {"none", "[attention, router]"}) {
      for (const char* dispatcher : {"all_to_all", "deepep", "hybridep"}) {
        for (const char* exchange : {"ring", "all_gather", "all_to_all"}) {
          const Estimate typed = estimate(job_of(on(
              mib,
              fmt::format(
                  "fused_loss: native, expandable_segments: true, fused: {{router: true}}, cuda_graphs: {}",
                  graphs),
              fmt::format("moe_dispatcher: {}, cp_comm: {}", dispatcher, exchange))));
          if (FitRule{}.accepts(typed) && (!best || typed.step_time < best->step_time)) best = typed;
        }
      }
    }
    if (!best) break;
    const Job& job = best->job;
    if (!fastest) fastest = job;
    most_changes = std::max<std::size_t>(
        most_changes,
        std::ranges::count(std::array{job.training.cuda_graphs != fastest->training.cuda_graphs,
                                      job.parallel.moe_dispatcher != fastest->parallel.moe_dispatcher,
                                      job.parallel.cp_comm != fastest->parallel.cp_comm},
                           true));
    // Without the wide reach, which would start from the framework's own kernels.
    const std::vector<Estimate> plans = search(spec_of(on(mib)), {.top = 1, .widens = false}).plans;
    ASSERT_FALSE(plans.empty()) << mib;
    EXPECT_LE(plans.front().step_time.value, best->step_time.value) << mib;
  }
  EXPECT_GE(most_changes, 2);
}

// Transformer Engine's fused SwiGLU raises an error where it is asked to recompute.
TEST(Search, FusedExpertsRecomputeOtherModulesThanTheirActivation) {
  const JobDocument job =
      stated("{base: qwen3-30b-a3b, layers: 4}", "gpu: b200, gpus: 2",
             "seq_len: 4096, global_batch: 8, micro_batch: 4, precision: fp8, fp8_recipe: mx",
             "parallel: {tp: 1, cp: 1, pp: 1, ep: 2}");
  bool recomputes_norms = false;
  for (const Estimate& plan : search(spec_of(job), {.ranking = Ranking::Frontier}).plans) {
    const Training& training = plan.job.training;
    ASSERT_EQ(training.fused.grouped_mlp, true);
    EXPECT_FALSE(training.recompute_modules.contains(Module::MoeAct));
    recomputes_norms = recomputes_norms || (training.recompute_modules.contains(Module::Norm) &&
                                            !training.recompute_modules.contains(Module::Moe));
  }
  EXPECT_TRUE(recomputes_norms);
}

TEST(Search, APipelineKeepsItsOverlaps) {
  const Overlap overlap =
      search(spec_of(stated("llama-3-70b", "gpu: h100, gpus: 512", "seq_len: 8192, global_batch: 256",
                            "parallel: {tp: 8, cp: 1, pp: 4, zero: 1, virtual_stages: 5}")),
             {.top = 1})
          .plans.at(0)
          .job.parallel.overlap;
  EXPECT_TRUE(overlap.grad_reduce && overlap.param_gather && overlap.pp);
}

TEST(Search, SimulatesNothingThatTheHostCannotHold) {
  const SearchResult found =
      search(spec_of(stated("llama-3-8b", "gpu: a100-sxm-40gb, gpus: 2, host_memory: 64 GiB",
                            "seq_len: 1024, global_batch: 8")),
             {});
  EXPECT_GT(found.considered, 0);
  EXPECT_EQ(found.simulated, 0);
}

TEST(Search, ACacheChangesNothing) {
  const JobSpec spec = spec_of(llama());
  const std::shared_ptr<SearchCache> cache = new_search_cache();
  search(spec, {}, cache.get());
  const SearchOptions hasty{.ranking = Ranking::Frontier, .effort = 0.01};
  EXPECT_EQ(jobs_of(search(spec, hasty, cache.get())), jobs_of(search(spec, hasty)));
}

// The last cluster is smaller than the one before, whose loads would be too high for it.
TEST(Search, TheLoadsOfAnotherClusterChangeNothing) {
  const std::shared_ptr<SearchCache> cache = new_search_cache();
  for (const int nodes : {1, 2, 4, 2}) {
    const JobSpec spec = spec_of(stated(
        "{base: llama-3-8b, layers: 4, hidden: 1024, heads: 8, vocab: 16000, moe: {experts: 4, top_k: 2, "
        "ffn_hidden: 2048}}",
        fmt::format("gpu: h100, gpus_per_node: 2, nodes: {}", nodes), "seq_len: 1024, global_batch: 16"));
    EXPECT_EQ(jobs_of(search(spec, {}, cache.get())), jobs_of(search(spec, {}))) << nodes;
  }
}

TEST(Search, LeavesOutWhatItIsToDoWithout) {
  const Job job = search(spec_of(experts()), {.without = {Node::plain("deepep"), Node::plain("cuda-graphs")}})
                      .plans.at(0)
                      .job;
  EXPECT_THAT(packages_needed(job), ::testing::IsEmpty());
  EXPECT_TRUE(job.training.cuda_graphs.empty());
  EXPECT_THAT(error_of([] { search(spec_of(experts()), {.without = {Node::plain("depep")}}); }),
              HasSubstr("did you mean deepep?"));
}

TEST(Search, OffloadsOnlyWhereThatIsCalledFor) {
  const auto best_on = [](std::string_view memory) {
    return search(
               spec_of(stated("llama-3.2-3b", fmt::format("gpu: {{base: h100, memory: {}}}, gpus: 1", memory),
                              "framework: transformers, seq_len: 1024, global_batch: 8")),
               {})
        .plans.at(0)
        .job;
  };
  EXPECT_TRUE(best_on("80 GiB").training.offload.empty());
  EXPECT_TRUE(best_on("24 GiB").training.offload.contains(Offload::Optimizer));
}

TEST(Search, NoRolloutTypedByHandBeatsThePlan) {
  for (const std::string_view framework : {"verl", "transformers"}) {
    const auto best = [&](std::string_view rollout) {
      JobDocument job = grpo(framework, rollout, "12 GiB");
      override_key(job.document, "search.micro_batch", Node::plain("2,8"));
      if (framework == "verl") override_key(job.document, "cp", Node::integer(1));
      const std::vector<Estimate> plans = search(spec_of(job), {.top = 1}).plans;
      return plans.empty() ? Seconds{1e9} : plans.front().step_time;
    };
    const Seconds chosen = best("");
    EXPECT_LT(chosen, best("tp: 4, memory_share: 0.1"));
    EXPECT_LE(chosen, best("tp: 1, memory_share: 0.5"));
  }
}

TEST(Search, StatesTheGapThatItsEffortLeaves) {
  const JobSpec spec = spec_of(llama("", "generic"));
  const SearchResult hasty = search(spec, {.effort = 1e-6});
  const SearchResult whole = search(spec, {});
  EXPECT_FALSE(whole.gap);
  EXPECT_LT(hasty.simulated, whole.simulated);
  EXPECT_LE(hasty.plans.at(0).step_time * (1 - hasty.gap.value()), whole.plans.at(0).step_time * 1.02);
}

TEST(Search, KeepsWhatIsStatedAndTriesWhatIsListed) {
  const JobSpec spec = spec_of(
      llama("parallel: {pp: 2, tp: 1, overlap: {tp: false}}\nsearch: {parallel.tp: [2, 4], cp: [1]}"));
  std::set<std::int64_t> widths;
  for (const Estimate& plan : search(spec, {.ranking = Ranking::Distinct}).plans) {
    EXPECT_EQ(plan.job.parallel.pp, 2);
    EXPECT_FALSE(plan.job.parallel.overlap.tp);
    EXPECT_TRUE(widths.insert(plan.job.parallel.tp).second);
  }
  EXPECT_THAT(widths, ElementsAre(2, 4));
}

TEST(Search, FreeingAResolvedJobFindsThePlanAgain) {
  JobSpec spec = read_job(to_node(job_of(llama("parallel: {tp: 2, pp: 4}"))), {});
  EXPECT_EQ(search(spec, {.ranking = Ranking::Leanest}).considered, 1);
  free_keys(spec, std::array{Node::plain("all")});
  EXPECT_EQ(search(spec, {}).plans.at(0).step_time, search(spec_of(llama()), {}).plans.at(0).step_time);
}

TEST(Search, MakesRoomForAHeavyHead) {
  const JobDocument job =
      stated("{base: llama-3-8b, layers: 8}", "gpu: h100, gpus: 2",
             "seq_len: 2048, global_batch: 64, framework: ideal", "parallel: {pp: 2, schedule: 1f1b}");
  // The head has 128256 * 4096 weights, as many as 2.4 layers.
  EXPECT_THAT(search(spec_of(job), {}).plans.at(0).job.parallel.layers_per_stage, ElementsAre(5, 3));
}

TEST(Search, KeepsTheHeadroom) {
  const SearchResult found = search(spec_of(llama()), {.fit = {.headroom_share = 0.4}});
  ASSERT_FALSE(found.plans.empty());
  for (const Estimate& plan : found.plans) EXPECT_LE(plan.peak_device / plan.ranks[0].memory.capacity, 0.6);
}

TEST(Search, TheFrontierTradesTimeForMemory) {
  const std::vector<Estimate> frontier =
      search(spec_of(llama("parallel: {tp: 8}")), {.ranking = Ranking::Frontier}).plans;
  ASSERT_GT(frontier.size(), 3);
  for (std::size_t i = 1; i < frontier.size(); ++i) {
    EXPECT_GT(frontier[i].step_time, frontier[i - 1].step_time);
    EXPECT_LT(frontier[i].peak_device, frontier[i - 1].peak_device);
  }
}

TEST(Search, StopsWithTheBestSoFar) {
  std::atomic<bool> stop = false;
  const SearchResult found = search(
      spec_of(llama()),
      {.exhaustive = true, .stop = &stop, .progress = [&](double share) { stop = stop || share > 0.51; }});
  EXPECT_TRUE(found.interrupted);
  EXPECT_GT(found.simulated, 0);
  EXPECT_LT(found.simulated, found.considered);
}

TEST(Search, NamesABadKey) {
  EXPECT_THAT(error_of([] { search(spec_of(llama("search: {parallel.tpp: [1]}")), {}); }),
              HasSubstr("job.yaml:4: search lists 'parallel.tpp'"));
  EXPECT_THAT(error_of([] { search(spec_of(llama("search: {tp: []}")), {}); }), HasSubstr("no value for tp"));
  JobSpec spec = spec_of(llama());
  EXPECT_THAT(error_of([&] { free_keys(spec, std::array{Node::plain("micro_bach")}); }),
              HasSubstr("did you mean micro_batch?"));
}

}  // namespace
}  // namespace rankcast::test
