// plan, compare and advice as a user runs them.
#include <gmock/gmock.h>

#include "base/document.h"
#include "base/values.h"
#include "support/process.h"

namespace rankcast::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

std::string job() { return " --model llama-3-8b --gpu h100 --gpus 8 --seq-len 2048 --global-batch 16 "; }

Node json_of(const std::string& command) {
  const Outcome outcome = run_shell(command + " --format json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return parse_document(outcome.out, {}, Syntax::Json);
}

std::string at(const Node& node, std::string_view path) {
  return node.find_path(path) != nullptr ? node.find_path(path)->scalar() : "missing";
}

TEST(PlanCommand, ItsFlagsAndItsFileGiveItsTime) {
  const std::string time = at(json_of("rankcast plan" + job()), "recommended.step_time_s");
  EXPECT_EQ(at(json_of("rankcast plan" + job() + "-o best.yaml >/dev/null; rankcast estimate best.yaml"),
               "step_time_s"),
            time);
  EXPECT_EQ(
      at(json_of("rankcast estimate" + job() + "$(rankcast plan" + job() + "| grep '^--')"), "step_time_s"),
      time);
}

TEST(PlanCommand, ExportsTheBestPlan) {
  EXPECT_THAT(run_shell("rankcast plan" + job() + "--tp 2 --export megatron").out,
              HasSubstr("--tensor-model-parallel-size 2"));
  EXPECT_THAT(run_shell("rankcast plan" + job() + "--framework fsdp --export megatron").err,
              HasSubstr("add --framework megatron"));
}

// On each of these the fastest layout of the Trainer needs FSDP, or offloads without checkpoints.
TEST(PlanCommand, PlansWhatTheRecipeCanState) {
  for (const auto& [tuning, gpus] :
       {std::pair("lora", "rtx-4090 --gpus 1"), {"full", "a100-sxm-40gb --gpus 2"}}) {
    const Node answer =
        json_of(fmt::format("echo '{{model_name_or_path: Qwen/Qwen3-8B, stage: sft, do_train: true, "
                            "finetuning_type: {}, template: qwen3, "
                            "cutoff_len: 8192, gradient_accumulation_steps: 2, bf16: true}}' > recipe.yaml; "
                            "rankcast plan recipe.yaml --free all --gpu {}",
                            tuning, gpus));
    EXPECT_NE(at(answer, "recommended.job.training.engine"), "fsdp");
    EXPECT_EQ(at(answer, "recipe.verdict"), "fits");
    EXPECT_EQ(answer.find_path("recipe.unreached")->children().size(), 0) << tuning;
  }
}

// Each of these tools has a rule by which another method, packing or offloading would bring a setting of the
// plan.
TEST(PlanCommand, ARecipesLinesGiveThePlanAndLeaveTheTrainingAsItIs) {
  const std::string axolotl =
      "{base_model: Qwen/Qwen3-0.6B, datasets: [], sequence_len: 2048, micro_batch_size: 1, bf16: true, "
      "gradient_accumulation_steps: 4, gradient_checkpointing: true, attn_implementation: "
      "flash_attention_2, ";
  const std::vector<std::pair<std::string, std::string>> recipes{
      {"a.yaml", axolotl + "adapter: lora, lora_r: 8, lora_target_linear: true}"},
      {"a.yaml", axolotl + "rl: dpo}"},
      {"a.sh", "swift rlhf --rlhf_type simpo --model Qwen/Qwen3-0.6B --max_length 2048"},
      {"a.sh", "trl sft --model_name_or_path Qwen/Qwen3-0.6B --max_length 1024 --loss_type nll --bf16"},
      {"a.sh",
       "python train.py --model_name_or_path Qwen/Qwen3-0.6B --max_length 1024 --per_gpu_train_batch_size 2 "
       "--bf16"}};
  for (const auto& [name, text] : recipes) {
    SCOPED_TRACE(text);
    const std::string start = fmt::format("echo '{0}' > {1}; job='{1} --gpu h100 --gpus 1'; ", text, name);
    const Node own = json_of(start + "rankcast estimate $job");
    const Node answer = json_of(start + "rankcast plan --free all $job");
    for (const std::string key : {"method", "packing", "global_batch", "attention"})
      EXPECT_EQ(at(answer, "recommended.job.training." + key), at(own, "job.training." + key));
    const double planned = std::stod(at(answer, "recommended.step_time_s"));
    EXPECT_NEAR(std::stod(at(answer, "recipe.step_time_s")), planned, planned * 0.02);
    for (const Node& line : answer.find_path("recipe.lines")->children()) {
      for (const std::string_view word : {"rlhf_type", "packing", "offload", "per_gpu"})
        EXPECT_EQ(at(line, "text").find(word), std::string::npos) << at(line, "text");
    }
  }
}

TEST(PlanCommand, KeepsOneMicrobatchForAnOptimizerInTheBackward) {
  const Node answer = json_of(
      "echo '{model: gpt-2, cluster: {gpu: h100, gpus: 1}, training: {framework: torchtune, seq_len: 1024, "
      "micro_batch: 4, optimizer_in_backward: true}}' | rankcast plan - --free all");
  EXPECT_EQ(at(answer, "recommended.job.training.micro_batch"), "4");
}

TEST(PlanCommand, PairsPricesWithGpus) {
  const Node answer = json_of(
      "rankcast plan --model gpt-2 --seq-len 1024 --global-batch 8 --gpus 1 --gpu h100,l40s "
      "--price-per-gpu-hour 90,1 --objective cost");
  const std::vector<Node>& plans = answer.find("plans")->children();
  ASSERT_EQ(plans.size(), 2);
  EXPECT_EQ(at(plans[0], "source"), "l40s");
  EXPECT_EQ(at(plans[1], "job.cluster.price_per_gpu_hour"), "90");
}

TEST(PlanCommand, RefusesTwoPricesForOneGpu) {
  EXPECT_THAT(run_shell("rankcast plan --model gpt-2 --gpu h100,h100 --price-per-gpu-hour 1,2").err,
              HasSubstr("h100 has two prices"));
}

TEST(PlanCommand, SaysThatItMergesNoOperands) {
  const Outcome outcome =
      run_shell("echo 'model: gpt-2' > job.yaml; cat > ds.json; rankcast plan job.yaml ds.json",
                R"({"zero_optimization": {"stage": 2}})");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("--with"));
}

TEST(PlanCommand, NothingThatFitsIsStatusOne) {
  const Outcome outcome = run_shell(
      "rankcast plan --model llama-3-8b --gpu h100 --gpus 1 --seq-len 2048 --global-batch 8 --without "
      "offload");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("Nothing fits."));
  EXPECT_THAT(outcome.out, HasSubstr("changes what is trained"));
}

TEST(PlanCommand, RefusesBadOptions) {
  for (const auto& [flags, message] : {std::pair("--headroom 120%", "no share of a GPU"),
                                       {"--deadline 30d", "needs the length of the run"},
                                       {"--free seq_len", "does not search seq_len"},
                                       {"--price-per-gpu-hour 1,2", "one for each kind"},
                                       {"--without depep", "did you mean deepep?"},
                                       {"--nodes 1,024", "write 1024 for one"},
                                       {"--nodes 16,384", "the comma in 16,384"},
                                       {"--nodes 512,49,152", "the comma in 49,152"},
                                       {"--price-per-gpu-hour 2,50", "write 2.50 for one"},
                                       {"--export megatron --format json", "leave out --format"}}) {
    const Outcome outcome = run_shell("rankcast plan" + job() + flags);
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(CompareCommand, TakesASeriesForAList) {
  for (const char* batches : {"8,512", "96,192", "'16, 384'"}) {
    const Node answer =
        json_of(std::string("rankcast compare --model gpt-2 --gpu h100 --seq-len 128 --vary global_batch=") +
                batches);
    EXPECT_EQ(answer.find("results")->children().size(), 2) << batches;
  }
}

TEST(CompareCommand, CallsNothingBestThatDoesNotFit) {
  const std::string command = "rankcast compare" + job() + "--zero 0 --vary recompute=none,full";
  EXPECT_THAT(run_shell(command).out,
              testing::AllOf(HasSubstr("The closest (recompute = full)"), testing::Not(HasSubstr("best"))));
}

TEST(CompareCommand, SaysWhyTheWinnerWins) {
  const std::string command = "rankcast compare" + job() + "--zero 1 --tp 2 --vary recompute=full,none";
  EXPECT_THAT(run_shell(command).out,
              ContainsRegex("recompute = none beats recompute = full: [0-9.]+ m?s less recompute"));
  const Node answer = json_of(command + " --vary pp=1,3");
  const std::vector<Node>& results = answer.find("results")->children();
  ASSERT_EQ(results.size(), 4);
  EXPECT_EQ(at(results[0], "job.training.recompute"), "full");
  EXPECT_THAT(at(results[1], "error"), HasSubstr("does not divide"));
}

TEST(EstimateOps, FileTheUpdateUnderNoSingleOp) {
  const Node answer = json_of("rankcast estimate" + job() + "--zero 3 --ops");
  std::vector<std::string> names;
  for (const Node& op : answer.find("ops")->children()) {
    if (at(op, "op") == "update") names.push_back(at(op, "name"));
  }
  EXPECT_THAT(names,
              testing::ElementsAre("embedding: all weights", "layer: all weights", "head: all weights"));
}

TEST(EstimateAdvice, GivesAdviceAndTheWholeRun) {
  const Node answer = json_of("rankcast estimate" + job() + "--steps 86400");
  EXPECT_EQ(at(answer, "verdict"), "oom");
  EXPECT_EQ(at(answer.find("advice")->children().at(0), "verdict"), "fits");
  EXPECT_NEAR(as_number(*answer.find_path("run.days")), as_number(*answer.find("step_time_s")), 1e-9);
}

}  // namespace
}  // namespace rankcast::test
