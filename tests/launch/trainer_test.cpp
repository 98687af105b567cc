// The Hugging Face Trainer with TRL, LLaMA-Factory, accelerate and DeepSpeed: what is read, and what is
// written.
#include <gmock/gmock.h>

#include <string>

#include "job/jobs.h"
#include "launch/export.h"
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
using testing::Not;

std::string script(std::string_view flags) {
  return fmt::format("torchrun --nproc_per_node 8 a.py --model_name_or_path gpt2 --max_length 64 {}", flags);
}

std::string exported(std::string_view training, std::string_view parallel = "",
                     std::string_view model = test::kDense) {
  return export_job(test::load(fmt::format("framework: transformers, {}", training), parallel, model),
                    &launch::kTransformers);
}

TEST(Trainer, ComputesInTheTypeOfItsWeightsWithoutAutocast) {
  expect_keys(imported({script("--torch_dtype bfloat16")}),
              "training.precision=bf16 training.master_weights=false");
  expect_keys(imported({script("--dtype bfloat16 --fsdp 'full_shard auto_wrap'")}),
              "training.master_weights=false");
  // Under autocast FSDP widens them, also where the command line chooses it.
  expect_keys(imported({script("--dtype bfloat16 --bf16")}, "zero=3"), "training.master_weights=");
  EXPECT_REFUSED(imported({script("--dtype int4")}), "--dtype = int4");
}

TEST(Trainer, LeavesAFrozenBaseAsItIsLoaded) {
  const ImportedJob unsaid = imported({script("--bf16 --use_peft")});
  expect_keys(unsaid, "training.lora.base_dtype=fp32");
  EXPECT_THAT(unsaid.warnings, ElementsAre(mentions("no dtype")));
  expect_keys(imported({script("--bf16 --use_peft --dtype auto")}), "training.lora.base_dtype=");
  expect_keys(imported({script("--bf16 --use_peft"), R"({"zero_optimization": {"stage": 2}})"}),
              "training.lora.base_dtype=");
  expect_keys(imported({script("--use_peft --load_in_4bit")}),
              "training.lora.base_dtype=nf4 training.lora.double_quant=");
  expect_keys(imported({script("--use_peft --load_in_4bit --use_bnb_nested_quant")}),
              "training.lora.double_quant=true");
}

TEST(Trainer, ReadsFusedAndOlderModulesAsTheirMatrices) {
  const auto targets = [](std::string_view modules) {
    return imported({script(fmt::format("--use_peft --lora_target_modules {}", modules))});
  };
  expect_keys(targets("qkv_proj gate_up_proj"), "training.lora.targets=q,k,v,gate,up");
  expect_keys(targets("c_proj"), "training.lora.targets=o,down");
  expect_keys(targets("dense dense_h_to_4h"), "training.lora.targets=o,up");
}

TEST(Trainer, TellsOfSettingsWithoutEffect) {
  EXPECT_THAT(imported({script("--lora_r 8")}).warnings, ElementsAre(mentions("--lora_r", "--use_peft")));
  EXPECT_THAT(imported({script("--fsdp_config '{\"version\": 2}'")}).warnings,
              ElementsAre(mentions("no effect")));
  const ImportedJob stage2 =
      imported({R"({"zero_optimization": {"stage": 2, "offload_param": {"device": "cpu"}}})"});
  EXPECT_THAT(imported({script("--block_size 128")}).warnings,
              ElementsAre(mentions("--block_size = 128 is longer")));
  expect_keys(stage2, "training.offload=");
  EXPECT_THAT(stage2.warnings, ElementsAre(mentions("below ZeRO stage 3")));
}

TEST(Trainer, PaysForHowFsdpWrapsAndLoads) {
  expect_keys(imported({script("--bf16 --fsdp full_shard")}),
              "parallel.shard_unit=model training.startup=gpu");
  const std::string wrapped = script("--bf16 --fsdp 'full_shard auto_wrap'");
  expect_keys(imported({wrapped}), "parallel.shard_unit= training.startup=host training.startup_dtype=fp32");
  expect_keys(imported({wrapped + " --dtype bfloat16"}), "training.startup=host training.startup_dtype=");
  expect_keys(imported({wrapped + " --use_peft --load_in_4bit"}), "training.startup=gpu");
  const test::Scratch scratch;
  const std::string config = scratch.write("f.json", R"({"fsdp_cpu_ram_efficient_loading": true})");
  const ImportedJob efficient = imported({wrapped + " --fsdp_config=" + config});
  expect_keys(efficient, "training.startup=");
  EXPECT_THAT(efficient.warnings, IsEmpty());
  expect_keys(imported({R"({"cpu_ram_efficient_loading": true})", wrapped + " --fsdp_config /far/a"}),
              "training.startup=");
  // accelerate's launcher loads efficiently by default, but has no default policy.
  expect_keys(
      imported({"distributed_type: FSDP\nfsdp_config: {fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP}"}),
      "parallel.shard_unit= training.startup=");
  expect_keys(imported({"distributed_type: FSDP"}), "parallel.shard_unit=model");
  expect_keys(
      imported({"distributed_type: DEEPSPEED\ndeepspeed_config: {zero_stage: 3, zero3_init_flag: false}"}),
      "training.startup=gpu");
}

TEST(Trainer, APlanIsFreeOfTheScriptsStartupAndSaysSo) {
  const ImportedJob result =
      imported({script("--fsdp 'full_shard auto_wrap'")}, "", {.frees_defaults = true});
  expect_keys(result, "training.startup=");
  EXPECT_THAT(result.warnings, ElementsAre(mentions("cpu_ram_efficient_loading")));
}

TEST(Trainer, ReadsBucketsAsElements) {
  expect_keys(imported({script("--ddp_bucket_cap_mb 100")}),
              fmt::format("parallel.bucket_size={}", (100 << 20) / 4));
  expect_keys(imported({R"({"zero_optimization": {"reduce_bucket_size": 2e8}})"}),
              "parallel.bucket_size=200000000");
  expect_keys(imported({script(""), R"({"zero_optimization": {"reduce_bucket_size": "auto"}})"}),
              fmt::format("parallel.bucket_size={}", 768 * 768));
}

TEST(Trainer, AsksForTheLauncherOfARecipe) {
  const std::string recipe = "model_name_or_path: gpt2\nmax_length: 64";
  EXPECT_REFUSED(require_complete(imported({recipe}, "gpu=h100 gpus=8")), "--zero", "accelerate's file");
  EXPECT_THAT(imported({recipe}, "gpu=h100 gpus=1").open, IsEmpty());
  EXPECT_THAT(imported({recipe}, "gpu=h100 gpus=8 zero=0").open, IsEmpty());
  EXPECT_THAT(imported({recipe, "distributed_type: MULTI_GPU\nnum_processes: 8"}, "gpu=h100").open,
              IsEmpty());
  EXPECT_REFUSED(
      require_complete(imported({"accelerate launch --config_file z3.yaml a.py --model_name_or_path gpt2"})),
      "--zero", "z3.yaml, which is not here");
  expect_keys(imported({"trl sft --accelerate_config zero3 --num_processes 4"}),
              "training.engine=deepspeed parallel.zero=3 cluster.gpus=4 training.seq_len=1024");
}

TEST(Trainer, FlagsOverrideTheirRecipe) {
  expect_keys(imported({"trl sft --no_gradient_checkpointing"}), "training.recompute=none");
  expect_keys(imported({"trl sft --config b --max_length 128", "model_name_or_path: gpt2\nmax_length: 64"}),
              "training.seq_len=128");
}

TEST(Trainer, CountsGpusAsEachLauncherDoes) {
  const std::string rest = " a.py --model_name_or_path gpt2";
  expect_keys(imported({"deepspeed --include localhost:3" + rest}),
              "cluster.nodes=1 cluster.gpus_per_node=1");
  expect_keys(imported({"deepspeed --include=w0:0,1@w1:2,3" + rest}),
              "cluster.nodes=2 cluster.gpus_per_node=2");
  expect_keys(imported({"CUDA_VISIBLE_DEVICES=0,1,2 deepspeed" + rest}), "cluster.gpus=3");
  expect_keys(imported({"NNODES=2 NPROC_PER_NODE=4 llamafactory-cli train --cutoff_len 8"}),
              "cluster.nodes=2 cluster.gpus_per_node=4");
  expect_keys(imported({"distributed_type: 'NO'\nnum_processes: 8"}), "cluster.gpus=1");
  EXPECT_REFUSED(imported({"CUDA_VISIBLE_DEVICES=0,1 python" + rest}), "DataParallel");
}

TEST(LlamaFactory, HasItsOwnDefaults) {
  const std::string recipe = "model_name_or_path: gpt2\nstage: sft\nbf16: true\n";
  expect_keys(imported({recipe}),
              "training.lora.rank=8 training.lora.targets=q,k,v,o,gate,up,down training.lora.base_dtype= "
              "training.recompute=full training.seq_len=2048 parallel.zero=0");
  expect_keys(imported({recipe + "quantization_bit: 4"}),
              "training.lora.base_dtype=nf4 training.lora.double_quant=true");
  expect_keys(imported({recipe + "finetuning_type: full"}), "training.lora= training.master_weights=");
  expect_keys(
      imported(
          {"llamafactory-cli train b finetuning_type=full pure_bf16=true disable_gradient_checkpointing=true",
           recipe}),
      "training.master_weights=false training.recompute=none");
  expect_keys(imported({recipe + "use_unsloth_gc: true"}), "training.offload=activations");
  expect_keys(imported({recipe + "use_unsloth_gc: true\ndisable_gradient_checkpointing: true"}),
              "training.offload=");
  expect_keys(imported({recipe + "max_length: 8\ncutoff_len: 64"}), "training.seq_len=64");
  EXPECT_REFUSED(imported({recipe + "finetuning_type: oft"}), "--ignore oft ");
  EXPECT_REFUSED(imported({recipe + "quantization_bit: 4\nquantization_method: hqq"}), "--ignore hqq ");
  EXPECT_REFUSED(imported({recipe + "export_dir: out"}), "export a model");
}

TEST(LlamaFactory, FreezesATowerAndLimitsItsImages) {
  const std::string recipe = "model_name_or_path: Qwen/Qwen3-VL-8B-Instruct\nstage: sft\nbf16: true\n";
  expect_keys(imported({recipe}),
              "training.frozen=vision,projector training.images=1 training.image_size=768");
  expect_keys(imported({recipe + "freeze_vision_tower: false\nimage_max_pixels: 262144"}),
              "training.frozen=projector training.image_size=512");
  expect_keys(imported({"model_name_or_path: gpt2\nstage: sft\nimage_max_pixels: 64"}), "training.frozen=");
}

TEST(TrainerExport, WritesWhatTheEstimateAssumes) {
  EXPECT_THAT(exported("lora: {rank: 8, base_dtype: nf4, double_quant: true}", "zero: 3"),
              mentions(R"("cpu_ram_efficient_loading":true)", "ACCELERATE_USE_FSDP=true",
                       "--use_bnb_nested_quant true", "--dtype bfloat16"));
  EXPECT_THAT(exported("lora: {rank: 8, base_dtype: fp32}"), mentions("--dtype float32"));
  EXPECT_THAT(exported("startup: host", "zero: 3"), mentions(R"("cpu_ram_efficient_loading":false)"));
  EXPECT_THAT(exported("master_weights: false", "zero: 3"), mentions("--bf16 false", "--dtype bfloat16"));
  EXPECT_THAT(exported("fused_loss: true"),
              mentions("--use_liger_kernel true", "{rms_norm: false}", "--config rankcast_liger.yaml"));
  EXPECT_THAT(exported("fused_loss: true, fused_norm: true"), Not(mentions("liger_kernel_config")));
  EXPECT_THAT(exported("", "bucket_size: 26214400"), mentions("--ddp_bucket_cap_mb 100"));
  EXPECT_THAT(exported("", "zero: 2, bucket_size: 1000"), mentions(R"("reduce_bucket_size": 1000)"));
}

TEST(TrainerExport, NamesTheModulesThatTheModelHas) {
  EXPECT_THAT(exported("lora: {rank: 8}", "", "phi-3-mini"),
              mentions(R"(--lora_target_modules '.*\.qkv_proj')"));
  EXPECT_THAT(exported("seq_len: 512, lora: {rank: 8, targets: all}", "", "gpt-2"),
              mentions("c_attn attn.c_proj c_fc mlp.c_proj"));
  EXPECT_THAT(exported("lora: {rank: 8}", "", "deepseek-v3"), mentions("q_b_proj kv_b_proj"));
}

TEST(TrainerExport, RefusesWhatDoesNotStart) {
  const std::string qlora = "engine: deepspeed, lora: {rank: 8, base_dtype: nf4}";
  EXPECT_REFUSED(exported(qlora, "zero: 3"), "quantized model while it loads");
  EXPECT_REFUSED(exported(qlora + ", startup: gpu", "zero: 3"), "device map");
  EXPECT_REFUSED(exported("offload: optimizer, optimizer: adam-8bit"), "DeepSpeed's Adam");
  EXPECT_REFUSED(test::load("framework: deepspeed, precision: fp16, grad_dtype: bf16"), "fp16 gradients");
}

}  // namespace
}  // namespace rankcast
