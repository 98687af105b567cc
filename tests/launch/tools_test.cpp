// Which tool a file is for, what is refused by name, and what --ignore and --model do to that.
#include <gmock/gmock.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "launch/imported.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast {
namespace {

using test::expect_keys;
using test::imported;
using test::mentions;
using testing::ElementsAre;
using testing::IsEmpty;

std::string sft(std::string_view flags) { return fmt::format("trl sft --model_name_or_path gpt2 {}", flags); }

TEST(Tools, RefusesEachToolWithoutAReaderByItsName) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"policy: {model_name: m}\ncluster: {gpus_per_node: 8}", "NeMo RL"},
      {R"({"pipe_parallel_size": 2, "zero_optimization": {"stage": 1}})", "GPT-NeoX"}};
  for (const auto& file : files) EXPECT_REFUSED(imported({file.first}), "for " + file.second, "--seq-len");
}

TEST(Tools, AToolThatIsOnlyNamedIsNotTheOneThatTrains) {
  expect_keys(imported({"pip install axolotl train\necho swift sft\nconda activate swift\n" + sft("")}),
              "training.framework=transformers");
}

TEST(Tools, TellsWhichFlagsOfAnUnknownProgramAreNotRead) {
  EXPECT_THAT(imported({"torchrun --nproc_per_node 2 mine.py --batch 4 depth=3"}).warnings,
              ElementsAre(mentions("mine.py", "--batch and depth")));
}

TEST(Method, IsToldByItsCommandScriptOrSettings) {
  for (const auto& [text, method] : std::vector<std::pair<std::string, std::string>>{
           {"srun trl kto --model_name_or_path gpt2 --beta 0.1", "kto"},
           {"python trainDPO.py --model_name_or_path gpt2", "dpo"},
           {"python dpo/train.py --model_name_or_path gpt2", "dpo"},
           {"python dpo/sft_before_dpo.py --model_name_or_path gpt2", "lm"},
           {"python sft_distill.py --model_name_or_path gpt2", "distill"},
           {"torchrun -m trl.scripts.grpo --num_generations 4", "grpo"},
           {"model_name_or_path: gpt2\nnum_generations: 4", "grpo"}}) {
    expect_keys(imported({text}), "training.method=" + method);
  }
  EXPECT_REFUSED(require_complete(imported({"model_name_or_path: gpt2\nbeta: 0.1"})), "--method: a:2",
                 "ORPO");
  EXPECT_REFUSED(imported({sft("--loss_type sigmoid")}), "--ignore loss_type ");
  EXPECT_REFUSED(imported({"python sdpo.py --model_name_or_path gpt2"}), "--ignore sdpo ");
}

TEST(Method, OfARecipeIsToldByItsFolder) {
  const auto recipe = [](const std::string& path) {
    return import_job(std::array{launch_file("model_name_or_path: gpt2", Place::in(path))});
  };
  expect_keys(recipe("recipes/m/orpo/config.yaml"), "training.method=orpo");
  expect_keys(recipe("recipes/m/sft/config_distill.yaml"), "training.method=lm");
}

TEST(Unmodelled, RefusesEachKindOfPartAndSetting) {
  const std::vector<std::pair<std::string, std::string>> flags{
      {"--ref_model m", "ref_model"},
      {"--use_peft --lora_target_modules q_proj my_gate", "my_gate"},
      {"--load_in_4bit", "load_in_4bit"},
      {"--optim galore_adamw_8bit", "galore_adamw_8bit"},
      {"--my_offload", "my_offload"},
      {"--my_sequence_parallel_size 4", "my_sequence_parallel_size"},
      {"--model_name_or_path Qwen/Qwen2.5-7B-Instruct-GPTQ-Int4", "gptq"},
      {R"(--deepspeed '{"zero_optimization": {"stage": 3, "sub_group_size": 1e12}}')",
       "zero_optimization.sub_group_size"}};
  for (const auto& [flag, name] : flags) {
    const std::string script = sft(flag);
    const std::string remedy = fmt::format("--ignore {} ", name);
    EXPECT_REFUSED(imported({script}), remedy);
    EXPECT_THAT(imported({script}, "", {.ignore = {name}}).ignored, testing::Contains(mentions(name)));
  }
  EXPECT_THAT(imported({sft("--load_in_8bit false --my_sequence_parallel_size 1")}).ignored, IsEmpty());
}

TEST(Unmodelled, ReadsTheQuantizationOfACheckpoint) {
  const test::Scratch scratch;
  const auto tuned = [&](std::string_view quantization) {
    scratch.write("config.json",
                  fmt::format(R"({{"model_type": "llama", "quantization_config": {}}})", quantization));
    return imported({sft("--use_peft --model_name_or_path " + scratch.folder().string())});
  };
  expect_keys(tuned(R"({"quant_method": "awq"})"),
              "model.quantization.quant_method=awq training.lora.base_dtype=");
  expect_keys(
      tuned(R"({"quant_method": "bitsandbytes", "load_in_4bit": true, "bnb_4bit_use_double_quant": true})"),
      "model.quantization.bits=4 model.quantization.nested_scales=true training.lora.base_dtype=");
}

TEST(Unmodelled, NamesAllAtOnceAndGoesOnWithoutThoseIgnored) {
  const std::string script = sft("--use_ema --use_vllm --vllm_mode colocate \\\n --teacher_dir t");
  EXPECT_REFUSED(imported({script}), "--ignore use_ema,teacher_dir,use_vllm ", "a:2");
  EXPECT_REFUSED(imported({script}, "", {.ignore = {"USE_EMA", "teach"}}), "--ignore teacher_dir,use_vllm ");
  const ImportedJob result = imported({script}, "", {.ignore = {"use_ema", "teacher", "--use-vllm", "dpo"}});
  EXPECT_EQ(result.ignored.size(), 3U);
  EXPECT_THAT(result.warnings, ElementsAre(mentions("--ignore dpo has no effect")));
}

TEST(Unmodelled, WarnsOfUnknownFlagsAndIsSilentOnFreeOnes) {
  EXPECT_THAT(
      imported(
          {sft("--num_train_epochs 3 --group_by_length --packing --my_kernel --torch_empty_cache_steps 1")})
          .ignored,
      ElementsAre(mentions("--my_kernel"), mentions("--torch_empty_cache_steps")));
}

TEST(GivenModel, KeepsWhatTheScriptStates) {
  const std::string script =
      "torchrun --nproc-per-node 8 pretrain_gpt.py --bf16 --micro-batch-size 1 --expert-model-parallel-size "
      "4 "
      "--moe-grouped-gemm --pipeline-model-parallel-size 2 --decoder-last-pipeline-num-layers 20 "
      "--mtp-num-layers 1";
  // The preset has 48 layers.
  expect_keys(imported({script}, "model=qwen3-30b-a3b"),
              "parallel.ep=4 parallel.layers_per_stage=28,20 model.base=qwen3-30b-a3b model.mtp_layers=1");
}

TEST(GivenModel, SaysWhenItReplacesAWholeShape) {
  const ImportedJob result =
      imported({"python pretrain_gpt.py --num-layers 2 --hidden-size 64"}, "model=gpt-2");
  expect_keys(result, "model=gpt-2");
  EXPECT_THAT(result.warnings, ElementsAre(mentions("a:1", "--model")));
}

}  // namespace
}  // namespace rankcast
