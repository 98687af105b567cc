// import and export as a user runs them, and launch files given to other commands.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/document.h"
#include "base/text.h"
#include "support/errors.h"
#include "support/process.h"

namespace rankcast::test {
namespace {

constexpr std::string_view kScript = R"(#!/bin/bash
#SBATCH --nodes=2 --gpus-per-node=8
torchrun --nproc-per-node gpu pretrain_gpt.py --num-layers 8 --hidden-size 1024 --num-attention-heads 16 --vocab-size 32000 --bf16 \
  --seq-length 1024 --micro-batch-size 2 --global-batch-size 64 --tensor-model-parallel-size $TP --rampup-batch-size 8 8 100
)";

/// The figures of an estimate that a launch decides.
std::string figures(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const Node result = parse_document(outcome.out, {});
  std::string text;
  for (const std::string_view key : {"parameters", "step_time_s", "peak_device_bytes"}) {
    const Node* value = result.find(key);
    text += value != nullptr ? value->scalar() + ' ' : "missing ";
  }
  return text;
}

TEST(Launch, EstimateTakesAScriptAsItTakesTheImportedJob) {
  const Scratch scratch;
  scratch.write("train.sbatch", kScript);
  const Outcome open = run_shell("rankcast estimate train.sbatch", "", scratch.folder());
  EXPECT_EQ(open.status, 2);
  EXPECT_THAT(open.err, mentions("--tp and --gpu", "train.sbatch:4"));

  const Outcome direct =
      run_shell("rankcast estimate train.sbatch --gpu h100 --env TP=2 --format json", "", scratch.folder());
  EXPECT_THAT(direct.err, mentions("train.sbatch:4: --rampup-batch-size", "not modelled"));
  EXPECT_THAT(direct.out, mentions("--rampup-batch-size"));
  EXPECT_EQ(
      figures(direct),
      figures(run_shell("rankcast import train.sbatch --gpu h100 --tp 2 | rankcast estimate - --format json",
                        "", scratch.folder())));
}

TEST(Launch, AScriptThatWasCopiedFromAPageOrATerminalReadsAsThePlainOne) {
  const auto figures_of = [](const std::string& script) {
    return figures(run_shell("rankcast estimate - --gpu h100 --env TP=2 --format json", script));
  };
  std::string pasted(kScript);
  replace_all(pasted, " ", kNoBreakSpace);
  replace_all(pasted, "--bf16", "\x1b[32m--bf16\x1b[0m");
  EXPECT_EQ(figures_of(pasted), figures_of(std::string(kScript)));
}

TEST(Launch, EveryCommandRefusesWhatIsNotModelledUnlessItIsIgnored) {
  const Scratch scratch;
  scratch.write("sft.sh",
                "trl sft --model_name_or_path gpt2 --optim galore_adamw --draft_model gpt2 "
                "--per_device_train_batch_size 1");
  for (const std::string_view command :
       {"import", "estimate", "plan", "export --to transformers", "compare --vary zero=0,1"}) {
    const auto run = [&](std::string_view flags) {
      return run_shell(fmt::format("rankcast {} sft.sh --gpu h100 --gpus 2 {}", command, flags), "",
                       scratch.folder());
    };
    const Outcome refused = run("--ignore galore_adamw");
    EXPECT_EQ(refused.status, 2) << command;
    EXPECT_THAT(refused.err, mentions("--ignore draft_model"));
    const Outcome ignored = run("--ignore galore_adamw,kto --ignore draft_model");
    EXPECT_EQ(ignored.status, 0) << command << ignored.err;
    EXPECT_THAT(ignored.err, mentions("--ignore kto has no effect"));
    if (command == "estimate" || command.starts_with("export")) {
      EXPECT_THAT(ignored.out, mentions("ithout galore_adamw and draft_model, which --ignore left out"));
    }
  }
}

TEST(Launch, ExportThenImportGivesTheSameEstimate) {
  constexpr std::string_view kCommon = "--model llama-3-8b --gpu h100 --gpus 16 --seq-len 2048";
  const std::vector<std::pair<std::string, std::string>> jobs{
      {"megatron", "--tp 2 --pp 2 --vpp 2 --zero 1 --sequence-parallel --recompute full"},
      {"transformers", "--zero 2 --recompute full"},
      {"deepspeed", "--zero 3 --precision fp16"},
      {"torchtitan", "--tp 2 --shard-group 4 --recompute op --compile"}};
  for (const auto& [target, layout] : jobs) {
    const std::string job = fmt::format("{} --global-batch 64 --framework {} {}", kCommon, target, layout);
    const std::string rest(target == "deepspeed" ? kCommon : "--gpu h100");
    EXPECT_EQ(figures(run_shell(
                  fmt::format("rankcast export {} --to {} -o out && rankcast estimate out {} --format json",
                              job, target, rest))),
              figures(run_shell(fmt::format("rankcast estimate {} --format json", job))))
        << target;
  }
}

TEST(Launch, BashPassesExportedFlagsWhole) {
  const Outcome outcome = run_shell(
      "rankcast export --model deepseek-v2-lite --gpu h100 --gpus 8 --seq-len 1024 --pp 2 --layers-per-stage "
      "14,13 --to megatron -o run.sh && "
      "torchrun() { printf '<%s>' \"$@\"; } && source run.sh --lr 1");
  EXPECT_THAT(outcome.out,
              mentions("<--pipeline-model-parallel-layout><Et*14|t*13L>", "<([0]*1+[1]*26)>", "<--lr><1>"));
}

Outcome export_llama(std::string_view flags) {
  return run_shell(
      fmt::format("rankcast export --model llama-3-8b --gpu h100 --gpus 8 --seq-len 2048 {}", flags));
}

TEST(Launch, AnExportedScriptHoldsTheModelsConstants) {
  const std::string script = export_llama("--to megatron").out;
  EXPECT_THAT(script, testing::StartsWith("#!/usr/bin/env bash\n"));
  EXPECT_THAT(script, mentions("--rotary-base 500000", "--norm-epsilon 1e-05"));
  EXPECT_THAT(export_llama("--to transformers").out, testing::StartsWith("#!/usr/bin/env bash\n"));
}

TEST(Launch, ATomlFileIsForTheReleaseThatReadsIt) {
  EXPECT_THAT(export_llama("--to torchtitan -o job.toml && cat job.toml").out,
              mentions("0.2.2", "[parallelism]"));
  EXPECT_THAT(export_llama("--to torchtitan").out, mentions("--module rankcast_job"));
}

TEST(Launch, ExportWarnsOfAJobThatDoesNotFit) {
  // 18 bytes for each of 8 billion parameters are more than a GPU holds, and an eighth of them far less.
  const Outcome whole = export_llama("--to megatron");
  EXPECT_EQ(whole.status, 0);
  EXPECT_THAT(whole.err, mentions("out of memory"));
  EXPECT_EQ(export_llama("--to megatron --tp 8").err, "");
}

TEST(Launch, ExportNamesTheDefaultsThatTheTargetChanges) {
  EXPECT_THAT(export_llama("--framework megatron --to torchtitan").err, mentions("zero = 3 (was 0)"));
  EXPECT_EQ(export_llama("--framework torchtitan --to torchtitan").err, "");
}

TEST(Launch, ExportRefusesAFormatThatTheTargetDoesNotHave) {
  const Outcome outcome = export_llama("--to megatron --format json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, mentions("leave out --format"));
  EXPECT_EQ(export_llama("--to deepspeed --format json").status, 0);
}

TEST(Launch, ImportCountsTheTokensOfAnIndex) {
  const Outcome outcome = run_rankcast(
      {"import", "-"},
      R"({"chunks": [{"chunk_bytes": 8, "chunk_size": 1, "dim": 30}, {"chunk_bytes": 8, "chunk_size": 1, "dim": 12}]})");
  EXPECT_THAT(outcome.out, mentions("tokens: 42", "--model"));
}

TEST(Launch, ImportReadsOnlyTheHeadOfAHugeLog) {
  const Outcome outcome =
      run_shell("cat > train.log && truncate -s 20G train.log && rankcast import train.log",
                "----- arguments -----\n  num_layers ........ 12\n----- end of arguments -----\n");
  EXPECT_THAT(outcome.out, mentions("layers: 12"));
}

TEST(RecipePlan, WordsItsRemediesAsTheToolDoes) {
  const Outcome outcome = run_shell(
      "echo '{model_name_or_path: llama-3-8b, stage: sft, bf16: true, per_device_train_batch_size: 1}' > "
      "lora.yaml; "
      "rankcast plan lora.yaml --gpu t4 --gpus 1 --precision fp16 --offload none");
  EXPECT_THAT(outcome.out, testing::HasSubstr("quantization_bit: 4")) << outcome.err;
}

TEST(RecipePlan, OffersOnlyWhatTheToolCanGain) {
  // ZeRO-Offload replaces an 8-bit optimizer with its own, so that offer would be the plan over again.
  const Outcome outcome = run_shell(
      "echo '{model_name_or_path: qwen3-4b, stage: sft, bf16: true, finetuning_type: full, deepspeed: "
      "examples/deepspeed/ds_z3_config.json, per_device_train_batch_size: 1}' > full.yaml; "
      "rankcast plan full.yaml --gpu rtx-4090 --gpus 2");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("\n(lora_rank: 16|finetuning_type: lora) †"))
      << outcome.err;
  EXPECT_THAT(outcome.out, testing::Not(testing::HasSubstr("json †")));
}

TEST(RecipePlan, SaysHowToMergeTheLauncherOfARecipe) {
  const Outcome outcome = run_shell(
      "echo '{model_name_or_path: gpt2, stage: sft}' > lora.yaml; "
      "echo '{distributed_type: MULTI_GPU, num_processes: 2}' > ddp.yaml; "
      "rankcast plan lora.yaml ddp.yaml --gpu h100");
  EXPECT_THAT(outcome.err, mentions("--with"));
}

}  // namespace
}  // namespace rankcast::test
