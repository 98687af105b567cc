// Settings of launch files that bear on memory: each is read into a key or refused by name.
#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "job/estimate.h"
#include "job/jobs.h"
#include "launch/export.h"
#include "launch/imported.h"
#include "support/errors.h"

namespace rankcast {
namespace {

using test::expect_keys;
using test::imported;
using test::mentions;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

std::string tuning(std::string_view flags,
                   std::string_view launcher = "torchrun --nproc_per_node 1 train.py") {
  return fmt::format(
      "{} --model_name_or_path llama-3.2-1b --bf16 --per_device_train_batch_size 1 --max_seq_length 4096 {}",
      launcher, flags);
}

std::string pretraining(std::string_view flags) {
  return fmt::format(
      "torchrun --nproc-per-node 1 pretrain_gpt.py --num-layers 16 --hidden-size 1024 --swiglu --bf16 "
      "--num-attention-heads 16 --vocab-size 32000 --seq-length 4096 --micro-batch-size 1 "
      "--global-batch-size 8 --position-embedding-type rope {}",
      flags);
}

std::string factory(std::string_view lines) {
  return fmt::format("model_name_or_path: llama-3.2-1b\nstage: sft\nbf16: true\n{}", lines);
}

Job job_of(const std::string& text, std::string_view flags) {
  return load_job(imported({text}, flags).job, {});
}

TEST(GpuCount, SurvivesAnExportToTheTrainer) {
  for (const int gpus : {1, 2, 4}) {
    const std::string script = tuning("", fmt::format("torchrun --nproc_per_node {} train.py", gpus));
    const std::string text = export_job(job_of(script, "gpu=h100"), &launch::kTransformers);
    EXPECT_EQ(job_of(text, "gpu=h100").cluster->ranks(), gpus);
  }
}

TEST(GpuCount, IsOneForTorchrunUnlessSomethingSaysMore) {
  EXPECT_EQ(job_of(tuning("", "torchrun --nnodes 1 train.py"), "gpu=h100").cluster->ranks(), 1);
  EXPECT_EQ(job_of(tuning("", "torchrun train.py"), "gpu=h100 gpus=8").cluster->nodes, 1);
  expect_keys(imported({tuning("", "torchrun $LAUNCH_ARGS train.py")}), "cluster.gpus_per_node=");
  expect_keys(imported({tuning("", "CUDA_VISIBLE_DEVICES=0,1 torchrun --nproc-per-node gpu train.py")}),
              "cluster.gpus=2");
}

TEST(GpuCount, IsAskedForWhereItIsNoNumber) {
  for (const std::string_view count : {"gpu", "auto", "two", "$(nvidia-smi -L | wc -l)"}) {
    const std::string script = tuning("", fmt::format("torchrun --nnodes 1 --nproc-per-node {} a.py", count));
    EXPECT_REFUSED(require_complete(imported({script}, "gpu=h100")), "--nproc-per-node is ");
    EXPECT_THAT(imported({script}, "gpu=h100 gpus=4").open, IsEmpty());
  }
}

TEST(Recipes, NameWhatTheirToolsHoldUnasked) {
  const std::string swift = "swift sft --model qwen3-30b-a3b --max_length 2048 --tuner_type lora ";
  const std::string axolotl = "sequence_len: 2048\nbase_model: ";
  const std::string liger =
      "plugins: [axolotl.integrations.liger.LigerPlugin]\nliger_fused_linear_cross_entropy: true\n" + axolotl;
  for (const auto& [text, keys] : std::vector<std::pair<std::string, std::string_view>>{
           {swift, "training.router_loss="},
           {swift + "--router_aux_loss_coef 1e-3", "training.router_loss=masked_one_hot"},
           {swift + "--router_aux_loss_coef 1e-3 --packing true", "training.router_loss=one_hot"},
           {"model_name_or_path: qwen3-30b-a3b\nstage: sft\nmoe_aux_loss_coef: 0.01",
            "training.router_loss=masked_one_hot"},
           {"model_name_or_path: gpt-oss-20b\nstage: sft\nmoe_aux_loss_coef: 0.01", "training.router_loss="},
           {"deepspeed --module openrlhf.cli.train_sft --pretrain qwen3-30b-a3b --packing_samples",
            "training.router_loss=one_hot"},
           {"deepspeed --module openrlhf.cli.train_sft --pretrain glm-4.5-air", "training.router_loss="},
           {axolotl + "mixtral-8x7b\nmodel_config: {output_router_logits: true}",
            "training.router_loss=masked_one_hot"},
           {"swift sft --model glm-4.5-air --max_length 2048 --use_liger_kernel true",
            "training.fused_loss=false"},
           {"swift sft --model qwen3-vl-8b --max_length 2048 --use_liger_kernel true",
            "training.fused_loss=true"},
           {"trl dpo --model_name_or_path glm-4.5-air --use_liger_kernel", "training.fused_loss=true"},
           {"model_name_or_path: qwen3-vl-8b\nstage: sft\nenable_liger_kernel: true",
            "training.fused_loss=false"},
           {"model_name_or_path: qwen3-8b\nstage: sft\nenable_liger_kernel: true",
            "training.fused_loss=true"},
           {liger + "glm-4.5-air", "training.fused_loss=true"},
           {liger + "gemma-4-31b", "training.fused_loss="},
           {axolotl + "llama-3.1-8b", "training.fp32_embeddings=true"},
           {axolotl + "llama-3.1-8b\nflash_attention: true", "training.fp32_embeddings="},
       }) {
    SCOPED_TRACE(text);
    expect_keys(imported({text}), keys);
  }
  EXPECT_REFUSED(imported({axolotl + "llama-3.1-8b\nmodel_config: {num_hidden_layers: 64}"}),
                 "changes the layers");
}

TEST(SecondModel, IsRefusedInAnySpelling) {
  for (const std::string name :
       {"teacher_ckpt", "teacher_dir", "kd_model", "ref_path", "reference_path", "draft_model_path",
        "vllm_gpu_memory_utilization", "use_ema", "config_overrides"}) {
    EXPECT_REFUSED(imported({tuning("--" + name + " x")}), "--ignore " + name + ' ');
  }
  EXPECT_THAT(imported({tuning("--use_vllm false --vllm_mode colocate")}).ignored, IsEmpty());
}

TEST(UnknownSetting, IsNotExcusedByAPartOfItsName) {
  for (const std::string name :
       {"--encoder_path", "--extra_eval_model", "--num_soft_tokens", "--keep_data_on_gpu"})
    EXPECT_THAT(imported({tuning(name + " 1")}).ignored, ElementsAre(mentions(name)));
  EXPECT_THAT(imported({pretraining("--moe-new-buffer")}).ignored, ElementsAre(mentions("--moe-new-buffer")));
  EXPECT_THAT(imported({"distributed_type: MULTI_GPU\nnew_buffer: 4"}).ignored,
              ElementsAre(mentions("new_buffer")));
  EXPECT_THAT(imported({tuning("--num_proc 4 --prediction_loss_only --infer_dtype float16")}).ignored,
              IsEmpty());
}

TEST(Ignoring, TakesAWholeNameOrAGroup) {
  const std::string script = tuning("--teacher_dir t --ref_path r");
  EXPECT_REFUSED(imported({script}, "", {.ignore = {"model"}}), "--ignore teacher_dir,ref_path ");
  EXPECT_THAT(imported({script}, "", {.ignore = {"teacher", "--ref-path"}}).waived,
              ElementsAre("teacher_dir", "ref_path"));
}

// The fp32 logits of 8 samples take 8 * 4096 * 128256 * 4 bytes, which is 15.7 GiB, and the loss copies them.
TEST(Evaluation, IsRefusedOnlyWhereItDoesNotFit) {
  const std::string lora = tuning("--use_peft --dtype bfloat16 --gradient_checkpointing");
  EXPECT_THAT(imported({lora}, "gpu=4090").ignored, IsEmpty());
  EXPECT_REFUSED(imported({lora + " --eval_strategy steps"}, "gpu=4090"), "--ignore evaluation ",
                 "batch of 8");
  EXPECT_THAT(imported({lora + " --eval_strategy steps"}, "gpu=h200").ignored, IsEmpty());
  EXPECT_THAT(imported({lora + " --do_eval --per_device_eval_batch_size 1"}, "gpu=4090").ignored, IsEmpty());
  EXPECT_REFUSED(imported({lora + " --do_eval --per_device_eval_batch_size 64"}, "gpu=h200"), "batch of 64");
  EXPECT_THAT(imported({lora + " --do_eval"}).ignored, ElementsAre(mentions("evaluation at a batch of 8")));
  EXPECT_REFUSED(imported({pretraining("--eval-micro-batch-size 256")}, "gpu=h100"),
                 "--eval-micro-batch-size");
  const std::string axolotl =
      "base_model: llama-3.2-1b\nsequence_len: 8192\nadapter: lora\nlora_r: 8\nflash_attention: true\n"
      "gradient_checkpointing: true\nmicro_batch_size: 3\nliger_fused_linear_cross_entropy: true\n"
      "plugins: [axolotl.integrations.liger.LigerPlugin]\nval_set_size: 0.1\n";
  EXPECT_REFUSED(imported({axolotl}, "gpu=4090 gpus=1"), "keeps whole logits", "lower eval_batch_size");
  EXPECT_THAT(imported({axolotl}, "gpu=h100 gpus=1").ignored, IsEmpty());
  EXPECT_REFUSED(imported({axolotl + "eval_sequence_len: 32768"}, "gpu=h100 gpus=1"), "length of 32768");
  EXPECT_REFUSED(imported({"[model]\nname = \"llama3\"\nflavor = \"8B\"\n[training]\nlocal_batch_size = 1\n"
                           "[validation]\nenable = true\nlocal_batch_size = 64"},
                          "gpu=h100 gpus=8"),
                 "validation.local_batch_size");
  EXPECT_THAT(export_job(job_of(lora, "gpu=4090"), &launch::kTransformers),
              mentions("--per_device_eval_batch_size 1 "));
}

TEST(TrainerSettings, ChangeTheKeysThatTheyBearOn) {
  for (const auto& [flags, keys] : std::vector<std::pair<std::string_view, std::string_view>>{
           {"--use_liger_kernel --label_smoothing_factor 0.1", "training.fused_loss=false"},
           {"--use_liger_kernel --label_smoothing_factor 0", "training.fused_loss=true"},
           {"--max_source_length 4096 --max_target_length 512", "training.seq_len=4608"},
           {"--pad_to_multiple_of 3000", "training.seq_len=6000"},
           {"--config_name llama-3-8b", "model.layers=32"},
           {"--torch_compile_mode default", "training.compile=true"}}) {
    expect_keys(imported({tuning(flags)}), keys);
  }
  EXPECT_REFUSED(imported({tuning("--torch_compile_mode reduce-overhead")}), "CUDA graphs");
  EXPECT_REFUSED(imported({tuning("--use_peft --load_in_4bit --bnb_4bit_compute_dtype float32")}), "fp32");
  EXPECT_REFUSED(require_complete(imported({"trl sft --model_name_or_path gpt2 --max_length None"})),
                 "--seq-len", "no limit");
}

TEST(LlamaFactory, RefusesWhatItsAdaptersAndPackingAdd) {
  for (const std::string name : {"resize_vocab", "add_tokens", "add_special_tokens"}) {
    expect_keys(imported({factory(name + ": true")}), "training.lora.modules_to_save=embedding,head");
    EXPECT_THAT(imported({factory(name + ": true\nfinetuning_type: full")}).ignored, IsEmpty());
  }
  const std::string packed = factory("neat_packing: true\ncutoff_len: 32768\n");
  EXPECT_REFUSED(imported({packed}), "--ignore neat_packing ");
  EXPECT_THAT(imported({packed + "flash_attn: fa2"}).ignored, IsEmpty());
  expect_keys(imported({factory("enable_liger_kernel: true\nuse_dft_loss: true")}),
              "training.fused_loss=false");
}

TEST(MegatronSettings, AreReadOrRefusedByTheirSize) {
  expect_keys(imported({pretraining("--pad-vocab-size-to 250880")}), "model.vocab=250880");
  expect_keys(imported({pretraining("--vocab-extra-ids 8000")}), "model.vocab=40000");
  expect_keys(imported({pretraining("--no-bias-swiglu-fusion")}), "training.fused.activation=false");
  EXPECT_REFUSED(imported({"torchrun --nproc-per-node 8 mine.py --micro-batch-size 1 --train-iters 9"}),
                 "--ignore unknown_script ");
  EXPECT_THAT(imported({pretraining("--deepspeed --deepspeed_config far.json")}).warnings,
              ElementsAre(mentions("far.json")));
}

TEST(SeveralCommands, AreRefusedWhereTheyMayCostDifferently) {
  const auto looped = [](std::string_view flags) {
    return imported({fmt::format("for x in 2 32; do\n{}\ndone", tuning(flags))});
  };
  EXPECT_REFUSED(looped("--per_device_train_batch_size $x"), "--ignore later_commands ", "'32'");
  EXPECT_THAT(looped("--seed $x --output_dir=out/$x").warnings, IsEmpty());
}

TEST(TrainerAttention, IsEagerWhereTheModelHasNoOther) {
  const auto loaded = [](std::string_view training) {
    return test::load(fmt::format("framework: transformers-5, {}", training), "", "gpt-oss-20b");
  };
  EXPECT_EQ(loaded("").training.attention, AttentionKernel::Unfused);
  EXPECT_THAT(export_job(loaded("attention: flash3"), &launch::kTransformers), mentions("vllm-flash-attn3"));
  EXPECT_REFUSED(export_job(loaded("attention: flash2"), &launch::kTransformers), "attention sinks");
  EXPECT_REFUSED(export_job(loaded("lora: {rank: 8, targets: all}"), &launch::kTransformers), "no modules");
  expect_keys(
      imported({tuning("--model_name_or_path gpt-oss-20b --use_peft --lora_target_modules all-linear")}),
      "training.lora.targets=q,k,v,o");
}

TEST(EfficientLoading, HoldsOneCopyOnTheHost) {
  const std::string script =
      tuning(R"(--fsdp 'full_shard auto_wrap' --fsdp_config '{"cpu_ram_efficient_loading": true}')",
             "torchrun --nproc_per_node 4 train.py");
  for (const auto& [type, bytes] : {std::pair{"float32", 4}, {"bfloat16", 2}}) {
    const Job job = job_of(script + " --dtype " + type, "gpu=h100 save=none");
    const Estimate result = estimate(job);
    EXPECT_EQ(result.host_memory.value, result.parameters * bytes);
    EXPECT_THAT(export_job(job, &launch::kTransformers), mentions(fmt::format("--dtype {}", type)));
  }
}

TEST(Saving, IsReadAndExported) {
  const auto sharded = [](std::string_view flags) {
    return tuning(fmt::format("--fsdp 'full_shard auto_wrap' {}", flags),
                  "torchrun --nproc_per_node 4 train.py");
  };
  struct Case {
    std::string script;
    Save save;
    Target target = &launch::kTransformers;
  };
  for (const auto& [script, save, target] : {
           Case{sharded(""), Save::Full},
           {sharded("--save_only_model"), Save::Weights},
           {sharded("--save_strategy no"), Save::Weights},
           {sharded(R"(--fsdp_config '{"state_dict_type": "SHARDED_STATE_DICT"}')"), Save::Sharded},
           {tuning("",
                   "accelerate launch --num_processes 4 --use_deepspeed --zero_stage 3 "
                   "--zero3_save_16bit_model true train.py"),
            Save::Full},
           {pretraining("--use-distributed-optimizer --ckpt-format torch"), Save::Full, &launch::kMegatron},
           {pretraining("--use-distributed-optimizer --no-save-optim"), Save::Weights, &launch::kMegatron},
           {pretraining("--no-save-optim --no-save-rng --save out"), Save::Weights, &launch::kMegatron},
           {pretraining("--use-distributed-optimizer --no-save-optim --no-save-rng"), Save::None,
            &launch::kMegatron},
       }) {
    const Job job = job_of(script, "gpu=h100");
    EXPECT_EQ(job.training.save, save) << script;
    EXPECT_EQ(job_of(export_job(job, target), "gpu=h100").training.save, save) << script;
  }
  EXPECT_REFUSED(
      job_of(pretraining("--use-distributed-optimizer --dist-ckpt-optim-fully-reshardable"), "gpu=h100"),
      "on every rank");
}

TEST(HubName, SurvivesAnExport) {
  const Job job = job_of(tuning("--model_name_or_path meta-llama/Llama-3.2-1B-Instruct"), "gpu=h100");
  EXPECT_THAT(export_job(load_job(to_node(job), {}), &launch::kTransformers),
              mentions("${MODEL:-meta-llama/Llama-3.2-1B-Instruct}"));
  EXPECT_EQ(constants_of(*job.model)["rope_base"], "500000");
}

TEST(IdleKeys, AreWarnedOfUnlessTheyAreDefaults) {
  for (const std::string key :
       {"reshard_after_forward=false", "shard_unit=model", "startup_dtype=fp32", "fp8_weights=true",
        "moe_dispatcher=deepep", "cp_comm=all_gather", "overlap.tp=true"}) {
    EXPECT_THAT(job_of(pretraining(""), "gpu=h100 " + key).warnings,
                ElementsAre(mentions(key.substr(0, key.find('=')), "has no effect")));
  }
  EXPECT_THAT(job_of(pretraining("--tp-comm-overlap"), "gpu=h100").warnings, IsEmpty());
  EXPECT_THAT(load_job(to_node(job_of(pretraining(""), "gpu=h100 cp_comm=all_gather")), {}).warnings,
              IsEmpty());
  for (const FrameworkPreset& framework : framework_presets()) {
    const Job filled = load_job(to_node(test::load("framework: " + framework.name)), {});
    EXPECT_THAT(filled.warnings, Not(testing::Contains(mentions("has no effect")))) << framework.name;
  }
}

}  // namespace
}  // namespace rankcast
