// Exported text imports as the same job, and what a target cannot express is refused.
#include "job/launch/export.h"

#include <gmock/gmock.h>

#include <random>

#include "job/jobs.h"
#include "job/launch/import.h"
#include "job/launch/table.h"
#include "support/errors.h"

namespace rankcast {
namespace {

using test::mentions;

/// For each key, the values that the target can express; an empty one leaves the key out.
using Choices = std::vector<std::pair<std::string, std::vector<std::string>>>;

Choices choices_of(Target target) {
  switch (target) {
    case Target::Megatron:
      return {{"model",
               {"llama-3-8b", "gpt-3-1.3b", "mixtral-8x7b", "qwen3-30b-a3b", "qwen2.5-7b", "mistral-7b",
                "deepseek-v2-lite"}},
              {"tp", {"1", "2", "4"}},
              {"pp", {"1", "2", "4"}},
              {"cp", {"1", "2"}},
              {"ep", {"1", "1", "4"}},
              {"virtual_stages", {"", "", "2"}},
              {"layers_per_stage", {"", "", "", "[7, 9, 9, 7]"}},
              {"zero", {"0", "1", "1", "2", "3"}},
              {"precision", {"bf16", "fp16", "fp8"}},
              {"attention", {"", "flash2", "unfused"}},
              {"recompute", {"none", "selective", "full"}},
              {"fused_loss", {"", "true"}},
              {"cp_comm", {"ring", "all_gather"}},
              {"moe_dispatcher", {"all_to_all", "all_gather", "deepep"}},
              {"sequence_parallel", {"", "true"}},
              {"overlap.grad_reduce", {"", "true"}},
              {"order", {"", "tp-cp-ep-pp-dp"}},
              {"expandable_segments", {"", "true"}}};
    case Target::Transformers:
      return {{"model", {"llama-3-8b", "qwen2.5-7b", "gemma-2-2b"}},
              {"zero", {"0", "1", "2", "3"}},
              {"engine", {"", "deepspeed"}},
              {"precision", {"bf16", "fp16", "fp32", "tf32"}},
              {"optimizer", {"adam", "adam-8bit", "adafactor"}},
              {"attention", {"flash2", "unfused"}},
              {"recompute", {"none", "full"}},
              {"compile", {"true", "false"}},
              {"lora", {"", "{rank: 8, targets: [q, up], base_dtype: nf4}"}}};
    case Target::DeepSpeed:
      return {{"zero", {"0", "1", "2", "3"}},
              {"precision", {"bf16", "fp16", "fp32"}},
              {"optimizer", {"adam", "lion"}},
              {"shard_group", {"", "", "8"}},
              {"offload", {"", "[optimizer]", "[optimizer, parameters]"}},
              {"grad_dtype", {"", "fp32"}},
              {"overlap.grad_reduce", {"", "true"}}};
    case Target::Torchtitan:
      return {{"model", {"llama-3-8b", "llama-3-70b", "qwen3-30b-a3b", "deepseek-v2-lite"}},
              {"tp", {"1", "2"}},
              {"pp", {"1", "2", "4"}},
              {"cp", {"1", "2"}},
              {"ep", {"1", "1", "4"}},
              {"schedule", {"", "", "interleaved", "zb-v"}},
              {"layers_per_stage", {"", "", "", "[7, 9, 9, 7]"}},
              {"shard_group", {"", "4"}},
              {"reshard_after_forward", {"", "true", "false"}},
              {"precision", {"bf16", "fp8"}},
              {"recompute", {"none", "op", "full"}},
              {"compile", {"true", "false"}},
              {"offload", {"", "[optimizer, parameters]"}}};
  }
  return {};
}

std::optional<Job> random_job(Target target, std::mt19937& random) {
  Choices choices = choices_of(target);
  choices.insert(choices.end(), {{"micro_batch", {"1", "2"}},
                                 {"global_batch", {"128", "256"}},
                                 {"cluster.nodes", {"1", "2", "4"}},
                                 {"steps", {"100", "2000"}}});
  Node document = test::job_file(fmt::format("framework: {}, seq_len: 2048", name_of(target)));
  for (const auto& [key, values] : choices) {
    if (const std::string& value = values[random() % values.size()]; !value.empty())
      override_key(document, key, test::yaml(value));
  }
  return try_resolve(read_job(document, {}));
}

/// Given only the GPU, and for DeepSpeed what its file never holds.
Job imported_again(const Job& job, Target target) {
  const auto complete = [&](Node& document) {
    document.set_path("cluster.gpu", Node::plain("h100"));
    if (target != Target::DeepSpeed) return;
    document = merged(test::job_file(fmt::format("seq_len: 2048, steps: {}", job.training.steps.value_or(1)),
                                     "", test::kDense, fmt::format("{{nodes: {}}}", job.cluster->nodes)),
                      document);
  };
  const std::array files{launch_file(export_job(job, target), Place::in("exported"))};
  const ImportedJob imported = import_job(files, {.override_keys = complete});
  require_complete(imported);
  // Megatron groups the experts' matmuls only in bf16.
  EXPECT_THAT(imported.ignored, testing::Each(mentions("without --moe-grouped-gemm")));
  EXPECT_THAT(imported.warnings, testing::IsEmpty());
  return load_job(imported.job, {});
}

bool is_beyond_its_family(const Job& job) {
  return job.training.framework == "torchtitan" &&
         ((job.model->name.starts_with("qwen3") && job.parallel.pp > 1) ||
          (job.model->mla && job.parallel.cp > 1));
}

class RoundTrip : public testing::TestWithParam<Target> {};

TEST_P(RoundTrip, GivesTheSameJob) {
  std::mt19937 random(8);
  constexpr int kJobs = 40;
  for (int done = 0; done < kJobs && !HasFailure();) {
    const std::optional<Job> job = random_job(GetParam(), random);
    if (!job || is_beyond_its_family(*job)) continue;
    SCOPED_TRACE(test::text_of(*job));
    const Job again = imported_again(*job, GetParam());
    EXPECT_EQ(launch::launch_keys(again), launch::launch_keys(*job));
    EXPECT_EQ(*again.cluster, *job->cluster);
    EXPECT_EQ(parameter_count(*again.model), parameter_count(*job->model));
    ++done;
  }
}

INSTANTIATE_TEST_SUITE_P(Export, RoundTrip,
                         testing::Values(Target::Megatron, Target::Transformers, Target::DeepSpeed,
                                         Target::Torchtitan),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST(Export, WritesMegatronsOwnFlagsQuoted) {
  const Job job = test::load("global_batch: 64, tokens: 1000000, recompute: full, recompute_layers: 2",
                             "pp: 2, ep: 4, layers_per_stage: [14, 13]", "deepseek-v2-lite");
  // A step is 64 x 4096 tokens, so a million take four.
  EXPECT_THAT(export_job(job, Target::Megatron),
              mentions("--nnodes 4", "--pipeline-model-parallel-layout 'Et*14|t*13L'",
                       "--moe-layer-freq '([0]*1+[1]*26)'", "--train-iters 4 ", "--recompute-method block",
                       "--disable-bias-linear \\", "--moe-token-dispatcher-type alltoall"));
}

TEST(Export, GivesMegatronAGroupSizeForSpareMicrobatches) {
  const auto exported = [](int microbatches) {
    return export_job(test::load(fmt::format("grad_accum: {}", microbatches), "pp: 4, vpp: 2"),
                      Target::Megatron);
  };
  EXPECT_THAT(exported(8), testing::Not(mentions("group-size")));
  EXPECT_THAT(exported(9), mentions("--microbatch-group-size-per-virtual-pipeline-stage 5 "));
  // Groups of 5 or 6 would leave a last one of 3 or 1.
  EXPECT_THAT(exported(13), mentions("--microbatch-group-size-per-virtual-pipeline-stage 7 "));
}

TEST(Export, AsksForWhatTheEstimateAssumes) {
  EXPECT_THAT(export_job(test::load("framework: transformers, lora: {rank: 8}"), Target::Transformers),
              mentions("--dtype bfloat16"));
  EXPECT_THAT(export_job(test::load("framework: torchtitan, precision: fp8"), Target::Torchtitan),
              testing::AllOf(mentions("enable_fsdp_float8_all_gather = true"),
                             testing::Not(mentions("recipe_name"))));
}

TEST(Export, RefusesWhatTorchtitanStopsAt) {
  const auto exported = [](std::string_view training, std::string_view parallel, std::string_view model) {
    return export_job(test::load(fmt::format("framework: torchtitan, {}", training), parallel, model),
                      Target::Torchtitan);
  };
  EXPECT_REFUSED(exported("grad_accum: 2", "pp: 2", "qwen3-32b"), "qwen3 32B", "pp = 1");
  EXPECT_REFUSED(exported("", "cp: 2", "deepseek-v2-lite"), "deepseek_v3 16B", "cp = 1");
  EXPECT_REFUSED(exported("seq_len: 4104", "tp: 8", test::kDense), "a multiple of 16");
}

TEST(Export, RefusesWhatTheTargetCannotExpress) {
  EXPECT_REFUSED(export_job(test::load("global_batch: 64", "pp: 4, schedule: zb-h1"), Target::Megatron),
                 "core_v0.16", "schedule = zb-h1");
  EXPECT_REFUSED(export_job(test::load("optimizer: muon", "zero: 1"), Target::Megatron), "optimizer = muon");
  EXPECT_REFUSED(export_job(test::load("compile: true"), Target::Megatron), "compile = true");
  EXPECT_REFUSED(export_job(test::load("", "", "gemma-2-2b"), Target::Megatron), "model.layer_norms = 4");
  EXPECT_REFUSED(export_job(test::load("framework: deepspeed", "tp: 2"), Target::DeepSpeed), "tp = 2");
  EXPECT_REFUSED(export_job(test::load("framework: transformers, recompute: op"), Target::Transformers),
                 "recompute = op");
  EXPECT_REFUSED(export_job(test::load("framework: torchtitan", "zero: 1"), Target::Torchtitan), "zero = 1");
  EXPECT_REFUSED(export_job(test::load("framework: torchtitan", "", "mistral-7b"), Target::Torchtitan),
                 "mistral-7b", "flavor");
  EXPECT_REFUSED(export_job(test::load(""), Target::Torchtitan), "framework = megatron");
}

TEST(Export, NamesWhatTheScriptMustSet) {
  EXPECT_THAT(left_to_script(test::load("framework: deepspeed, recompute: full"), Target::DeepSpeed),
              testing::ElementsAre("recompute = full", "seq_len = 4096"));
}

}  // namespace
}  // namespace rankcast
