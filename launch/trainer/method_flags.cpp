// The flags and the script of each of TRL's methods, after trl/scripts/, trainer/*_config.py and
// experimental/ in huggingface/trl 1.9.
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "job/methods/companions.h"
#include "launch/frameworks.h"
#include "launch/trainer/parts.h"

namespace rankcast::launch {
namespace {

void write_grpo(const Job& job, const Rollout& rollout, Writing& out) {
  const Training& t = job.training;
  out.put("gradient_accumulation_steps",
          t.mini_batch.value_or(t.global_batch) / (t.micro_batch * job.parallel.dp));
  out.put("generation_batch_size", t.global_batch);
  if (t.update_epochs > 1) out.put("num_iterations", t.update_epochs.value_or(1));
  out.put("num_generations", rollout.generations);
  out.put("max_completion_length", t.seq_len - rollout.prompt_len);
  // Any weight above zero loads the reference. This one is that of the GRPO paper (arXiv:2402.03300).
  out.put("beta", companion_of(job, ModelRole::Reference) != nullptr ? "0.04" : "0");
  if (rollout.engine != RolloutEngine::Vllm) return;
  out.put("use_vllm", "true");
  out.put("vllm_mode", rollout.gpus > 0 ? "server" : "colocate");
  out.put("vllm_tensor_parallel_size", rollout.tp);
  if (rollout.gpus > 0) return;
  out.put("vllm_gpu_memory_utilization", Node::number(rollout.memory_share));
  out.put("vllm_enable_sleep_mode", Node::boolean(rollout.sleep));
  out.put("vllm_max_model_length", rollout.max_len.value_or(t.seq_len));
}

/// Not every trainer takes each of these.
void write_samples(const Training& t, Writing& out) {
  const Method method = t.method;
  if (method != Method::Grpo) out.put("max_length", t.seq_len);
  if (method == Method::Lm) out.put("loss_type", t.loss_chunks > 1 ? "chunked_nll" : "nll");
  if (t.packing == Packing::Packed && method == Method::Lm) out.put("packing", "true");
  if (t.packing == Packing::PaddingFree && method == Method::Lm) out.put("padding_free", "true");
  if (t.packing == Packing::MaxLength && method != Method::Orpo) out.put("pad_to_multiple_of", t.seq_len);
  if (t.offload.contains(Offload::Activations) && method != Method::Orpo && method != Method::Grpo)
    out.put("activation_offloading", "true");
}

/// What bears on the losses that compare with a reference.
void write_reference(const Job& job, Writing& out) {
  const Training& t = job.training;
  const Method method = t.method;
  if (method == Method::Dpo || method == Method::Kto) {
    if (companion_of(job, ModelRole::Reference) == nullptr) out.put("precompute_ref_log_probs", "true");
  }
  // Liger's losses of these methods never run the model's own head, which adds the routers' loss.
  const bool hides_routers = method == Method::Dpo || method == Method::Kto || method == Method::Grpo;
  if (hides_routers && job.model->moe && t.fused_loss != FusedLoss::Off) out.put("router_aux_loss_coef", "0");
}

/// TRL ships these trainers without a command.
std::string experimental_script(const Job& job) {
  const bool distils = job.training.method == Method::Distill;
  return fmt::format(
      "from datasets import load_dataset\n"
      "from transformers import AutoTokenizer\n"
      "from trl import ModelConfig, ScriptArguments, TrlParser, get_peft_config, get_quantization_config\n"
      "from trl.experimental.{0} import {1}Config, {1}Trainer\n\n"
      "data, args, model = TrlParser((ScriptArguments, {1}Config, ModelConfig)).parse_args_and_config()\n"
      "args.model_init_kwargs = dict(dtype=model.dtype, attn_implementation=model.attn_implementation)\n"
      "{2}"
      "if quantization := get_quantization_config(model):\n"
      "    args.model_init_kwargs[\"quantization_config\"] = quantization\n"
      "trainer = {1}Trainer(\n"
      "    model=model.model_name_or_path,\n"
      "{3}"
      "    args=args,\n"
      "    train_dataset=load_dataset(data.dataset_name, "
      "name=data.dataset_config)[data.dataset_train_split],\n"
      "    processing_class=AutoTokenizer.from_pretrained(model.model_name_or_path{4}),\n"
      "    peft_config=get_peft_config(model),\n"
      ")\n"
      "trainer.train()\n"
      "trainer.save_model(args.output_dir)\n",
      distils ? "gkd" : "orpo", distils ? "GKD" : "ORPO",
      distils ? fmt::format("args.teacher_model_init_kwargs = dict(args.model_init_kwargs, dtype=\"{}\")\n",
                            torch_type_name(job.training.precision))
              : "",
      distils ? "    teacher_model=args.teacher_model_name_or_path,\n" : "",
      distils ? ", padding_side=\"left\"" : "");
}

}  // namespace

TrlProgram write_method(const Job& job, Writing& out) {
  const Training& t = job.training;
  const Method method = t.method;
  if (method == Method::Ppo) {
    fail({},
         "{} has no command for method = ppo; export --to deepspeed, and start trl.experimental.ppo from a "
         "script of your own",
         kTransformers.release);
  }
  if (method > Method::Ppo) {
    fail({}, "{} has no command for method = {}; keep your own script, and let plan show the lines to change",
         kTransformers.release, name_of(method));
  }
  if (job.model->towers.encoder) {
    fail({},
         "TRL trains a decoder alone, and this model has an encoder; export --to deepspeed, and start "
         "Seq2SeqTrainer from a script of your own");
  }
  TrlProgram program{.command =
                         fmt::format("-m trl.scripts.{}", method == Method::Lm ? "sft" : name_of(method))};
  write_samples(t, out);
  if (method == Method::Reward && t.lora) out.put("lora_task_type", "SEQ_CLS");
  write_reference(job, out);
  if (method == Method::Grpo && job.rollout) write_grpo(job, *job.rollout, out);
  if (const Companion* reward = companion_of(job, ModelRole::Reward))
    program.models.push_back(checkpoint_flag("reward_model_name_or_path", "REWARD_MODEL", *reward->model));
  if (const Companion* teacher = companion_of(job, ModelRole::Teacher)) {
    program.models.push_back(checkpoint_flag("teacher_model_name_or_path", "TEACHER", *teacher->model));
    out.put("lmbda", Node::number(job.rollout ? job.rollout->on_policy : 0));
    if (job.rollout) out.put("max_new_tokens", t.seq_len - job.rollout->prompt_len);
  }
  if (method == Method::Orpo || method == Method::Distill) {
    program.command = method == Method::Orpo ? "rankcast_orpo.py" : "rankcast_gkd.py";
    program.script = experimental_script(job);
  }
  if (method != Method::Grpo) return program;
  program.advice = "# Also pass --reward_funcs, or another reward.\n";
  if (job.rollout && job.rollout->gpus > 0) {
    program.advice += fmt::format(
        "# First start the engine on {} other GPUs:\n#   trl vllm-serve --model \"$MODEL\" "
        "--tensor-parallel-size {} --data-parallel-size {} --max-model-len {}\n",
        job.rollout->gpus, job.rollout->tp, job.rollout->gpus / job.rollout->tp, t.seq_len);
  }
  return program;
}

}  // namespace rankcast::launch
