// The recipes of fine-tuning and RL tools: what their tables read, refuse, and write back. The expected
// values are worked out from each tool's source, which its table names.
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/one_of.h"
#include "job/keys.h"
#include "launch/imported.h"
#include "launch/recipe/changes.h"
#include "launch/recipe/tables.h"
#include "support/errors.h"

namespace rankcast {
namespace {

using test::expect_keys;
using test::imported;
using testing::ElementsAreArray;
using testing::IsEmpty;

constexpr std::string_view kFactoryRecipe = "model_name_or_path: llama-3.2-1b\nstage: sft\nbf16: true\n";
constexpr std::string_view kAxolotlRecipe =
    "base_model: llama-3.2-1b\nsequence_len: 1024\nflash_attention: true\n";
constexpr std::string_view kTuneRecipe =
    "optimizer: {_component_: torch.optim.AdamW, fused: True}\nbatch_size: 4\ndtype: bf16\n"
    "tokenizer: {max_seq_len: 512}\nmodel:\n  _component_: torchtune.models.";
constexpr std::string_view kAutomodelRecipe =
    "model: {pretrained_model_name_or_path: llama-3.2-1b}\ndataset: {seq_length: 512}\n"
    "step_scheduler: {global_batch_size: 64, local_batch_size: 8}\n";
constexpr std::string_view kVerlCommand =
    "python3 -m verl.trainer.main_ppo actor_rollout_ref.model.path=$HOME/Qwen2.5-1.5B "
    "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=4 ";
constexpr std::string_view kSwiftCommand =
    "NPROC_PER_NODE=2 swift sft --model llama-3.2-1b --max_length 512 ";

std::string with(std::string_view start, std::string_view rest) { return std::string(start).append(rest); }

TEST(RecipeTables, GiveOnlyKeysThatAJobHas) {
  for (const std::string& name : launch::recipe_table_names()) {
    const Node& table = *launch::Lineage(name).tables().front();
    for (const std::string_view section : {"launch", "rules"}) {
      for (const Node& rule : launch::section_of(table, section)) {
        for (const Node& entry : rule.children()) {
          std::string key = entry.key().substr(0, entry.key().find('+'));
          if (const auto at = key.find(".parallel."); at != std::string::npos) key.erase(0, at + 1);
          if (key.starts_with('$') ||
              is_one_of(key, {"when", "refuse", "refuse_word", "stop", "warn", "unpriced"}))
            continue;
          EXPECT_EQ(std::ranges::count(job_keys(), key, &KeyInfo::name), 1)
              << entry.place().text() << ' ' << key;
        }
      }
    }
  }
}

TEST(Recipes, AreReadWithTheirToolsDefaults) {
  const std::vector<std::pair<std::string, std::string_view>> recipes{
      {with(kFactoryRecipe, "packing: true\nquantization_bit: 8\nadditional_target: lm_head"),
       "training.packing=packed training.lora.base_dtype=int8 training.lora.modules_to_save=head"},
      {"model_name_or_path: gpt2\nstage: dpo\npref_loss: simpo", "training.method=orpo"},
      {"model: gpt2\ntrain_dataset: d\ndist_config: {name: fsdp2}\nglobal_batch_size: 32",
       "training.framework=fsdp parallel.zero=3 training.recompute=full training.lora= "
       "training.global_batch=32"},
      {with(kAxolotlRecipe, "model_type: LlamaForCausalLM\nlora_r:\nbatch_size: 8\nmicro_batch_size: 2"),
       "training.recompute=none training.precision=bf16 training.master_weights=false training.grad_accum=4"},
      {with(kAxolotlRecipe,
            "adapter: qlora\nload_in_4bit: true\nlora_r: 4\ngradient_checkpointing: true\n"
            "activation_offloading: true\nlora_target_modules: 'layers.[\\d]+.(mlp|attn).(up|q)_proj'"),
       "training.lora.base_dtype=nf4 training.lora.targets=q,up training.recompute=none "
       "training.offload=activations"},
      {with(kAxolotlRecipe, "deepspeed: deepspeed_configs/zero2.json\noptimizer: adamw_bnb_8bit"),
       "parallel.zero=2 training.offload=optimizer training.optimizer=adam"},
      {with(kAxolotlRecipe, "unfrozen_parameters: ['model.layers.[0-9]+.*']"), "training.trained_layers=16"},
      {with(kAxolotlRecipe, "unfrozen_parameters: ['model.layers.1.*']"), "training.trained_layers=7"},
      {with(kFactoryRecipe, "packing: true"), "training.attention=sdpa"},
      {"model: gpt2\ntrain_dataset: data/dpo_demo.yaml", "training.method=dpo"},
      {"base_model: llama-3.2-1b\nsequence_len: 512\nadapter: lora\nlora_r: 8\nsample_packing: "
       "true\nsdp_attention: true",
       "training.attention=flash2"},
      {with(kAxolotlRecipe, "adapter: lora\nlora_r: 8\nload_in_8bit: true\ngradient_checkpointing: true"),
       "training.reentrant=true"},
      {"base_model: qwen3-30b-a3b\nsequence_len: 512\nadapter: qlora\nlora_r: 8\nload_in_4bit: true",
       "training.lora.upcast=true"},
      {"trl sft --model_name_or_path llama-3.2-1b --packing",
       "training.joins_rows=true training.attention=sdpa"},
      {"trl sft --model_name_or_path llama-3.2-1b --packing --attn_implementation flash_attention_2",
       "training.joins_rows="},
      {with(kSwiftCommand, "--use_liger_kernel true --sequence_parallel_size 2"),
       "training.fused_loss=false"},
      {with(kSwiftCommand, "--use_liger_kernel true --loss_scale hermes"), "training.fused_loss=false"},
      {with(kSwiftCommand, "--use_liger_kernel true --loss_scale ignore_empty_think"),
       "training.fused_loss=true"},
      {with(kVerlCommand,
            "actor_rollout_ref.actor.use_kl_loss=True actor_rollout_ref.ref.log_prob_micro_batch_size=128 "
            "actor_rollout_ref.rollout.log_prob_use_dynamic_bsz=True algorithm.adv_estimator=grpo "
            "actor_rollout_ref.rollout.n=4"),
       "models.reference.micro_batch=16 training.logprob_micro_batch_tokens=16384"},
      {with(kVerlCommand,
            "actor_rollout_ref.actor.ulysses_sequence_parallel_size=2 critic.ppo_micro_batch_size=64"),
       "parallel.cp=2 models.critic.parallel.cp=1 models.critic.micro_batch=8"},
      {with(kSwiftCommand, "--tuner_type adalora --modules_to_save lm_head"),
       "training.lora.modules_to_save=head"},
      {with(kTuneRecipe,
            "llama3_2.llama3_2_1b\nenable_activation_checkpointing: True\nac_mode: selective\nac_option: 2"),
       "training.recompute=none"},
      // ceil(16 / 3 / 2)
      {with(kSwiftCommand,
            "--per_device_train_batch_size 3 --external_plugins mine.py\nCUDA_VISIBLE_DEVICES=0 swift infer"),
       "training.grad_accum=3 training.micro_batch=3 training.lora.rank=8 cluster.gpus_per_node=2"},
      {"swift rlhf --rlhf_type grpo --model gpt2 --max_length 100 --use_vllm true --sleep_level 1",
       "training.seq_len=612 rollout.prompt_len=100 rollout.memory_share=0.9 rollout.sleep=true "
       "cluster.gpus=1"},
      {"megatron sft --model qwen3-30b-a3b --expert_model_parallel_size 4 --pipeline_model_parallel_size 2 "
       "--decoder_last_pipeline_num_layers 20",
       "training.recompute=selective parallel.zero=1 parallel.etp=1 parallel.layers_per_stage=28,20 "
       "training.lora="},
      {"trl grpo --model_name_or_path gpt2 --use_vllm --steps_per_generation 4 --max_prompt_length 8 "
       "--accelerate_config zero2",
       "training.grad_accum=4 training.mini_batch=64 models.reference=false rollout.memory_share=0.3 "
       "training.seq_len=520"},
      {with(kTuneRecipe,
            "qwen2_5.qlora_qwen2_5_1_5b_instruct\n  lora_attn_modules: [output_proj]\n  apply_lora_to_mlp: "
            "True"),
       "model.name=qwen2.5-1.5b training.lora.base_dtype=nf4 training.lora.targets=o,gate,up,down"},
      {with(kVerlCommand,
            "algorithm.adv_estimator=rloo actor_rollout_ref.rollout.n=4 "
            "actor_rollout_ref.actor.fsdp_config.param_offload=True"),
       "model.name=qwen2.5-1.5b training.method=grpo training.global_batch=4096 training.mini_batch=1024 "
       "training.offload= training.offload_idle=parameters rollout.tp=2 cluster.gpus_per_node=8"},
      {with(kVerlCommand,
            "--config-name ppo_megatron_trainer actor_rollout_ref.ref.megatron.tensor_model_parallel_size=4 "
            "actor_rollout_ref.actor.megatron.tensor_model_parallel_size=2"),
       "training.engine=megatron training.method=ppo parallel.tp=2 parallel.zero=1 training.recompute=none"},
      {"read -r -d '' c <<E\nopenrlhf.cli.train_dpo --pretrain gpt2 --adam_offload\nE\n"
       "if [[ $1 != slurm ]]; then deepspeed --module $c; fi",
       "training.method=dpo training.seq_len=512 training.global_batch=128 parallel.zero=2 "
       "training.offload=optimizer"},
      {"python3 -m openrlhf.cli.train_ppo_ray --algo.advantage.estimator rloo --reward.remote_url r.py "
       "--vllm.num_engines 2 --vllm.tensor_parallel_size 2",
       "training.method=grpo rollout.gpus=4 training.global_batch=1024 training.mini_batch=128"},
      {with(kFactoryRecipe, "finetuning_type: freeze\nfreeze_extra_modules: lm_head"),
       "training.trained_layers=2 training.frozen=embedding training.input_gradient=false "
       "training.master_weights="},
      {with(kAxolotlRecipe,
            "unfrozen_parameters: ['^model.layers.1[0-5]+.', lm_head]\ncontext_parallel_size: 2"),
       "training.trained_layers=6 training.frozen=embedding training.added_axes=cp"},
      {with(
           kAxolotlRecipe,
           "qat: {weight_dtype: int4, activation_dtype: int8}\ndeepspeed: /opt/deepspeed_configs/zero1.json"),
       "training.fake_quant.weights=int4_range training.fake_quant.inputs=int8 parallel.zero=1"},
      {with(kTuneRecipe,
            "llama3.llama3_8b\nloss: {_component_: torchtune.modules.loss.LinearCrossEntropyLoss}\n"
            "quantizer: {_component_: torchtune.training.quantization.Int8DynActInt4WeightQATQuantizer}"),
       "training.fake_quant.weights=int4 training.fake_quant.head_copies=8"},
      {with("MAX_NEGATIVE_SAMPLES=3 ", kSwiftCommand) +
           "--task_type generative_reranker --loss_type listwise_reranker",
       "training.method=rerank training.sequences_per_sample=4"},
      {with(kAxolotlRecipe, "optimizer: adamw_torch\nfsdp_config: {offload_params: true}"),
       "training.optimizer_kernel=foreach training.fsdp_version=1"},
      {with(kSwiftCommand, "--sft_type full --batch_size 4"), "training.lora= training.micro_batch=4"},
      {"CUDA_VISIBLE_DEVICES=0,1,2,3 NPROC_PER_NODE=2 swift sft --model llama-3-8b",
       "training.device_map=true parallel.pp=2 cluster.gpus_per_node=4 training.grad_accum=8"},
      {"python examples/scripts/online_dpo.py --model_name_or_path gpt2 --per_device_train_batch_size 4",
       "training.method=online_dpo training.micro_batch=8 training.seq_len=512 rollout.prompt_len=448"},
      {with(kAutomodelRecipe,
            "teacher_model: {pretrained_model_name_or_path: llama-3-8b}\nseparate_meshes: true\n"
            "teacher_distributed: {dp_size: 2, tp_size: 2}"),
       "models.teacher.gpus=4 models.teacher.parallel.tp=2"},
      // 16 layers in stages of 3 make 6 stages.
      {with(kAutomodelRecipe,
            "peft: {_target_: x, target_modules: ['*q_proj']}\ndistributed:\n  pp_size: 2\n"
            "  pipeline: {pp_schedule: interleaved1f1b, layers_per_stage: 3, pp_microbatch_size: 2}"),
       "training.framework=automodel training.micro_batch=2 parallel.virtual_stages=3 "
       "training.lora.targets=q"},
  };
  for (const auto& [text, keys] : recipes) {
    SCOPED_TRACE(text);
    const ImportedJob result = imported({text});
    expect_keys(result, keys);
    EXPECT_THAT(result.ignored, IsEmpty());
  }
}

TEST(Recipes, AreRefusedForWhatTheyDo) {
  const std::vector<std::pair<std::string, std::string>> recipes{
      {with(kFactoryRecipe, "use_galore: true"), "--ignore use_galore "},
      {"llamafactory-cli chat a.yaml", "runs inference"},
      {with(kAxolotlRecipe, "rl: ebft"), "--ignore ebft "},
      {with(kAxolotlRecipe, "qat: {weight_dtype: int4}"), "form that is not counted"},
      {with(kAxolotlRecipe, "unfrozen_parameters: [model.layers.3.mlp.up_proj]"), "only whole layers"},
      {with(kFactoryRecipe, "finetuning_type: freeze\nfreeze_trainable_layers: -2"), "--ignore freeze "},
      {with(kAxolotlRecipe, "selective_checkpointing: true"), "output of attention"},
      {"axolotl train far.yml", "far.yml holds settings"},
      {with(kSwiftCommand, "--tuner_type boft"), "--ignore boft "},
      {"swift export --model gpt2 --tuner_type lora", "exports a model"},
      {"model: {_component_: torchtune.models.llama3.llama3_8b}\nmax_new_tokens: 9", "generate text"},
      {"python3 -m verl.trainer.main_generation data.path=d", "generates text"},
      {with(kAutomodelRecipe, "recipe: TrainEagle3Recipe"), "draft model"},
  };
  for (const auto& [text, reason] : recipes) {
    const std::string recipe = text;
    const std::string why = reason;
    EXPECT_REFUSED(imported({recipe}), why);
  }
}

TEST(Recipes, AskForAllThatIsOpenAtOnce) {
  EXPECT_REFUSED(require_complete(imported({"NPROC_PER_NODE=$N swift sft --model $M"})), "--model: a:1",
                 "--seq-len: ", "--gpu: ");
  EXPECT_THAT(imported({std::string(kSwiftCommand)}, "gpu=h100").open, IsEmpty());
}

TEST(Recipes, NameTheirToolAsTheSourceOfADefault) {
  const Job job = load_job(imported({std::string(kSwiftCommand)}, "gpu=h100").job, {});
  const auto source = [&](std::string_view key) {
    const auto found = std::ranges::find(job.defaults, key, &Default::key);
    return found != job.defaults.end() ? found->source : "stated";
  };
  EXPECT_EQ(source("training.lora.rank"), "ms-swift's default");
  EXPECT_EQ(source("training.seq_len"), "stated");
}

/// The lines that give the recipe's job the keys of `change`, which is "key=value ...".
std::vector<std::string> lines_for(const std::string& text, std::string_view change) {
  const ImportOptions options{.override_keys = [](Node& job) {
    override_key(job, "gpu", Node::plain("h100"));
    override_key(job, "gpus", Node::plain("2"));
  }};
  const std::vector files{launch_file(text, Place::in("a"))};
  Node wanted = import_job(files, options).job;
  std::vector<std::string> keys;
  for (const std::string_view pair : split_words(change)) {
    keys.emplace_back(split(pair, '=')[0]);
    override_key(wanted, keys.back(), Node::plain(std::string(split(pair, '=')[1])));
  }
  const std::optional<RecipeEditor> editor = RecipeEditor::of(files, options);
  const std::optional<RecipeChange> result =
      editor ? editor->towards(load_job(wanted, {}), keys) : std::nullopt;
  if (!result) return {"no job"};
  std::vector<std::string> lines = result->unreached;
  for (const RecipeLine& line : result->lines) lines.push_back(line.text);
  return lines;
}

TEST(Recipes, AreChangedInTheirOwnWords) {
  struct Case {
    std::string text;
    std::string_view change;
    std::vector<std::string> lines;
  };
  const std::vector<Case> cases{
      {std::string(kFactoryRecipe), "training.fused_loss=true", {"enable_liger_kernel: true"}},
      // Evaluation keeps whole logits, at a batch of 8 unless told otherwise.
      {"trl sft --model_name_or_path qwen2.5-0.5b --max_length 32768 --per_device_train_batch_size 4 "
       "--loss_type nll --eval_strategy steps",
       "training.micro_batch=1 training.grad_accum=4 training.fused_loss=true",
       {"--per_device_train_batch_size 1", "--use_liger_kernel true", "--gradient_accumulation_steps 4",
        "--per_device_eval_batch_size 1"}},
      {std::string(kFactoryRecipe), "training.recompute=none", {"disable_gradient_checkpointing: true"}},
      // use_unsloth_gc does nothing without checkpoints.
      {std::string(kFactoryRecipe),
       "training.offload=activations training.recompute=none",
       {"training.offload", "disable_gradient_checkpointing: true"}},
      // Either of two switches brings a reference, and the other would change the loss.
      {std::string(kVerlCommand) +
           " actor_rollout_ref.actor.use_kl_loss=true algorithm.use_kl_in_reward=false",
       "models.reference.micro_batch=2",
       {"actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu=2"}},
      {std::string(kFactoryRecipe), "training.mlp_chunks=4", {"training.mlp_chunks"}},
      {with(kAxolotlRecipe, "micro_batch_size: 4"),
       "training.micro_batch=1 training.grad_accum=4",
       {"micro_batch_size: 1", "gradient_accumulation_steps: 4"}},
      {with(kAxolotlRecipe, "plugins: [mine]"),
       "training.fused_loss=true",
       {"plugins: [mine, axolotl.integrations.liger.LigerPlugin]", "liger_fused_linear_cross_entropy: true"}},
      {std::string(kSwiftCommand), "parallel.zero=3 training.engine=deepspeed", {"--deepspeed zero3"}},
      {"megatron sft --model gpt2 --max_length 64",
       "training.recompute=full",
       {"--recompute_granularity full", "--recompute_method uniform", "--recompute_num_layers 1"}},
      {std::string(kVerlCommand),
       "rollout.memory_share=0.4",
       {"actor_rollout_ref.rollout.gpu_memory_utilization=0.4"}},
      {"deepspeed --module openrlhf.cli.train_sft --pretrain gpt2 --max_len 64",
       "training.offload=optimizer",
       {"--adam_offload"}},
      {with(kTuneRecipe, "llama3_2.llama3_2_1b"),
       "training.optimizer=adam-8bit",
       {"optimizer._component_: bitsandbytes.optim.PagedAdamW8bit"}},
      {std::string(kAutomodelRecipe),
       "training.recompute=full",
       {"distributed.activation_checkpointing: true"}},
  };
  for (const Case& one : cases)
    EXPECT_THAT(lines_for(one.text, one.change), ElementsAreArray(one.lines)) << one.text;
}

}  // namespace
}  // namespace rankcast
