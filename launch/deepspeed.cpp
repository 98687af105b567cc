// DeepSpeed's JSON, after deepspeed/runtime/config.py and zero/config.py in deepspeedai/DeepSpeed.
#include <algorithm>
#include <array>

#include "base/json_writer.h"
#include "base/text.h"
#include "launch/frameworks.h"
#include "launch/table.h"
#include "model/transformer_check.h"

namespace rankcast::launch {
namespace {

constexpr std::string_view kTypes =
    "fp32=fp32 bf16=bf16 fp16=fp16 float32>fp32 bfp16>bf16 bfloat16>bf16 float16>fp16";

constexpr auto kBatches = std::to_array<Row>({
    {"train_batch_size", "training.global_batch"},
    {"train_micro_batch_size_per_gpu", "training.micro_batch"},
    {"gradient_accumulation_steps", "training.grad_accum"},
});

constexpr auto kState = std::to_array<Row>({
    {"optimizer.type", "training.optimizer", "",
     "AdamW=adam Lion=lion Muon=muon SGD=sgd *adam>adam *adamw>adam *lion>lion"},
    {"data_types.grad_accum_dtype", "training.grad_dtype", "", kTypes},
    {"communication_data_type", "training.grad_reduce_dtype", "", kTypes},
    {"zero_optimization.stage", "parallel.zero"},
    {"zero_optimization.overlap_comm", "parallel.overlap.grad_reduce", "", kSwitch},
    {"zero_optimization.reduce_bucket_size", "parallel.bucket_size"},
});

constexpr std::string_view kGathersToSave =
    "zero_optimization.stage3_gather_16bit_weights_on_model_save|"
    "zero_optimization.gather_16bit_weights_on_model_save|"
    "zero_optimization.stage3_gather_fp16_weights_on_model_save";

constexpr auto kDeepSpeedGaps = std::to_array<Gap>({
    {"*.zero_hpz_partition_size=1", "keeps a second copy of the weights in each group of GPUs"},
    {"*.offload_optimizer.ratio=1", "leaves a part of the optimizer on the GPU"},
    {"*.zenflow.* *.super_offload", "offloads in another way than ZeRO-Offload"},
    {"*.zero_quantized_nontrainable_weights weight_quantization.*", "stores weights quantized"},
    {"*_master_weights_and_grads bf16.bf16_optimizer_states", "keeps the optimizer's tensors in 16 bits"},
    {"amp.enabled torch_autocast.enabled", "computes in 16 bits on fp32 weights"},
    {"tensor_parallel.autotp_size=1 sequence_parallel_size=1", "splits the model or the sequence over GPUs"},
    {"hybrid_engine.enabled", "also holds the model for generation"},
    {"compile.deepcompile", "lets a compiler choose what is gathered and offloaded"},
});

/// A count of elements that bounds what stage 3 holds gathered or widened at once.
struct Bound {
  std::string_view name;
  double usual;  // DeepSpeed's default
  double most;   // up to here it adds no memory to speak of, and only gets a warning
};

constexpr auto kBounds = std::to_array<Bound>({
    {"zero_optimization.stage3_prefetch_bucket_size", 5e7, 1e9},
    {"zero_optimization.stage3_max_live_parameters", 1e9, 1e9},
    {"zero_optimization.stage3_max_reuse_distance", 1e9, 2e9},
    {"zero_optimization.stage3_param_persistence_threshold", 1e5, 1e6},
    {"zero_optimization.sub_group_size", 1e9, 1e9},
});

constexpr Leftovers kDeepSpeedLeftovers{.costly = R"(
        *.contiguous_gradients=true *.reduce_scatter=true
        *.allgather_partitions=true activation_checkpointing.partition_activations
        activation_checkpointing.cpu_checkpointing)",
                                        .harmless = R"(
        *.allgather_bucket_size amp.* hybrid_engine.* torch_autocast.*
        optimizer.* scheduler.* fp16.* bf16.* bfloat16.* *lr* warmup* gradient_clipping steps_per_print
        wall_clock_breakdown prescale_gradients gradient_predivide_factor zero_allow_untested_optimizer
        zero_force_ds_cpu_optimizer flops_profiler.* tensorboard.* wandb.* csv_monitor.* comet.*
        comms_logger.* checkpoint.* memory_breakdown dump_state aio.* activation_checkpointing.*
        *.offload_*.* *_on_model_save *.round_robin_gradients *.ignore_unused_parameters
        *.cpu_offload_use_pin_memory *.mics_hierarchical_params_gather cuda_visible_devices)"};

bool is_auto(Settings& settings, std::string_view names) {
  return std::ranges::any_of(split(names, '|'), [&](std::string_view name) {
    const Settings::Entry* entry = settings.read(name);
    return entry != nullptr && same_word(entry->value.scalar(), "auto");
  });
}

void read_precision(Settings& settings, Reading& in) {
  Findings& findings = in.findings();
  const Node* bf16 = in.on("bf16.enabled|bfloat16.enabled", "training.precision");
  if (bf16 != nullptr && !findings.is("training.precision", "fp8"))
    in.fix("training.precision", "bf16", *bf16);
  if (const Node* fp16 = in.on("fp16.enabled", "training.precision"))
    in.fix("training.precision", "fp16", *fp16);
  if (!is_auto(settings, "bf16.enabled|bfloat16.enabled|fp16.enabled")) {
    in.assume("training.precision", "fp32");
  } else if (findings.find("training.precision") == nullptr) {
    findings.warnings.push_back(
        settings.file().text() +
        ": the precision is \"auto\", so the job's default holds unless --precision states it");
  }
}

void read_batches(Settings& settings, Reading& in) {
  Findings& findings = in.findings();
  in.apply(kBatches);
  if (is_auto(settings, "train_batch_size|train_micro_batch_size_per_gpu|gradient_accumulation_steps")) {
    findings.leave_open("training.global_batch", settings.file().text() + ": a batch size is \"auto\"");
  } else if (findings.find("training.global_batch") != nullptr &&
             findings.find("training.micro_batch") == nullptr) {
    in.assume("training.grad_accum", 1);
  }
}

void read_zero(Settings& settings, Reading& in) {
  if (const Node* old = in.on("zero_optimization", "parallel.zero")) in.fix("parallel.zero", 1, *old);
  if (!is_auto(settings, "zero_optimization.stage")) in.assume("parallel.zero", 0);
  if (in.integer("zero_optimization.mics_shard_size", "parallel.shard_group", -1) > 0) {
    in.findings().fix("parallel.shard_group",
                      *in.find("zero_optimization.mics_shard_size", "parallel.shard_group"));
  }
  const Node* optimizer = offload_device(in, "zero_optimization.offload_optimizer.device");
  const Node* parameters = offload_device(in, "zero_optimization.offload_param.device");
  if (optimizer == nullptr) optimizer = in.on("zero_optimization.cpu_offload", "training.offload");
  if (parameters == nullptr)
    parameters =
        in.on("zero_optimization.cpu_offload_param|zero_optimization.cpu_offload_params", "training.offload");
  fix_offload(in, optimizer, parameters);
  if (!in.findings().is("parallel.zero", "3")) return;
  if (const Node* gathers = in.on(kGathersToSave, "training.save")) in.fix("training.save", "full", *gathers);
}

void read_sizes(Settings& settings, Reading& in) {
  Findings& findings = in.findings();
  // The Trainer's "auto" (integrations/deepspeed.py in huggingface/transformers).
  if (const auto hidden = findings.integer("model.hidden");
      hidden && *hidden <= kMostHidden && is_auto(settings, "zero_optimization.reduce_bucket_size"))
    in.fix("parallel.bucket_size", *hidden * *hidden,
           settings.read("zero_optimization.reduce_bucket_size")->value);
  for (const auto& [name, usual, most] : kBounds) {
    const Settings::Entry* size = settings.read(name);
    if (size == nullptr || !findings.is("parallel.zero", "3")) continue;
    const double count = parse_number(size->value.scalar()).value_or(usual);
    if (count > most) {
      in.refuse(size->value, "lets stage 3 hold more at once than by default");
    } else if (count != usual) {
      in.ignore(size->value);
    }
  }
}

}  // namespace

const Node* offload_device(Reading& in, std::string_view names) {
  const Node* device = in.find(names, "training.offload");
  if (device == nullptr || same_word(device->scalar(), "none")) return nullptr;
  if (same_word(device->scalar(), "nvme")) {
    const bool is_optimizer = device->key().find("optimizer") != std::string::npos;
    in.findings().extend("training.nvme",
                         Node::plain(is_optimizer ? "optimizer" : "parameters", device->place()));
  } else if (!same_word(device->scalar(), "cpu")) {
    in.findings().unmodelled(
        text_of(*device), device->place(),
        fmt::format("{} = {} is neither cpu nor nvme; without it the tensors count as in host memory",
                    excerpt(device->key()), excerpt(text_of(*device))));
  }
  return device;
}

void fix_offload(Reading& in, const Node* optimizer, const Node* parameters) {
  if (const auto stage = in.findings().integer("parallel.zero");
      stage && *stage < 3 && parameters != nullptr && parameters != optimizer) {
    in.findings().warnings.push_back(fmt::format("{}: {} has no effect below ZeRO stage 3",
                                                 parameters->place().text(), excerpt(parameters->key())));
    parameters = nullptr;
  }
  if (optimizer == nullptr && parameters == nullptr) return;
  const std::string_view with_parameters = optimizer == nullptr ? "parameters" : "optimizer,parameters";
  const std::string_view what = parameters == nullptr ? "optimizer" : with_parameters;
  in.fix("training.offload", what, optimizer != nullptr ? *optimizer : *parameters);
}

namespace {

void read_deepspeed(Sources& sources, Findings& findings) {
  if (sources.deepspeed.empty()) return;
  Reading in(sources.deepspeed, findings);
  in.assume("training.framework", "deepspeed");
  read_batches(sources.deepspeed, in);
  read_precision(sources.deepspeed, in);
  in.apply(kState);
  read_zero(sources.deepspeed, in);
  read_sizes(sources.deepspeed, in);
  in.refuse(kDeepSpeedGaps);
  in.list(kDeepSpeedLeftovers);
}

std::string write_deepspeed(const Job& job) {
  const Training& t = job.training;
  const Parallel& p = job.parallel;
  Writing out(job);
  out.apply(kBatches);
  out.put("bf16.enabled", Node::boolean(t.precision == DType::Bf16));
  out.put("fp16.enabled", Node::boolean(t.precision == DType::Fp16));
  out.apply(kState);
  if (p.zero == 3 && p.shard_group != p.dp * p.cp)
    out.put("zero_optimization.mics_shard_size", p.shard_group);
  if (p.zero == 3 && t.save >= Save::Weights) out.put(split(kGathersToSave, '|').front(), "true");
  if (t.offload.contains(Offload::Optimizer)) out.put("zero_optimization.offload_optimizer.device", "cpu");
  if (t.offload.contains(Offload::Parameters)) out.put("zero_optimization.offload_param.device", "cpu");
  for (const auto& [state, section] :
       {std::pair{Offload::Optimizer, "offload_optimizer"}, {Offload::Parameters, "offload_param"}}) {
    if (!t.nvme.contains(state)) continue;
    out.put(fmt::format("zero_optimization.{}.device", section), "nvme");
    out.put(fmt::format("zero_optimization.{}.nvme_path", section), "/local_nvme");
  }
  if (p.zero > 0 && (t.optimizer != Optimizer::Adam || t.engine))
    out.put("zero_allow_untested_optimizer", "true");
  if (t.engine) out.put("gradient_clipping", "auto");
  Node config = out.nested();
  // The Trainer brings its own optimizer, with the learning rate of its flags.
  if (t.engine) config.erase("optimizer");
  if (config.find("optimizer") != nullptr) config.set_path("optimizer.params", Node::map());
  return JsonWriter(JsonWriter::Style::Indented).value(config).text() + '\n';
}

std::string outside_deepspeed(const Job& job) {
  std::string keys =
      "model.* training.engine training.seq_len training.steps training.mode training.attention "
      "training.image* training.audio_seconds training.source_len training.frozen "
      "training.causal training.recompute* training.startup* "
      "training.compile training.fused_* training.loss_chunks training.lora.* training.expandable_segments "
      "training.method training.packing training.*batch_tokens training.mini_batch training.update_epochs "
      "training.logprob_* "
      "training.fused.* training.loss_dtype training.mlp_chunks training.label_smoothing training.reentrant "
      "training.joins_rows training.router_loss "
      "training.cuda_graphs training.offload_[la]* training.fsdp_version rollout.* models.*";
  if (job.parallel.zero < 3) keys += " training.save";
  // Megatron-DeepSpeed's own flags hold the layout, and the Trainer's the optimizer.
  if (descends_from(job.training, "megatron-deepspeed"))
    keys += " parallel.?p parallel.etp parallel.sequence_parallel parallel.layers_per_stage";
  return job.training.engine ? keys + " training.optimizer training.optimizer_kernel training.paged_optimizer"
                             : keys;
}

/// A script moves activations to the host by itself.
void drop_offloaded_activations(const Job& job, KeyValues& keys) {
  std::vector<std::string> states;
  for (const Offload state : {Offload::Optimizer, Offload::Parameters}) {
    if (job.training.offload.contains(state)) states.emplace_back(name_of(state));
  }
  keys.erase("training.offload");
  if (!states.empty()) keys["training.offload"] = joined(states, ",");
  if (job.training.offload.contains(Offload::Activations)) keys["training.offload_activations"] = "true";
}

bool runs_on_deepspeed(const Training& training) {
  return training.engine == Engine::DeepSpeed || descends_from(training, "megatron-deepspeed");
}

}  // namespace

constexpr auto kDeepSpeedTools = std::to_array<Tool>({
    {.name = "DeepSpeed",
     .keys = R"(zero_optimization zero_optimization.* train_batch_size train_micro_batch_size_per_gpu
                fp16.enabled bf16.enabled bfloat16.enabled)",
     .settings = &Sources::deepspeed,
     .marks = Marks::Borrowed},
});

constinit const LaunchFormat kDeepSpeed{.name = "deepspeed",
                                        .tools = kDeepSpeedTools,
                                        .read = read_deepspeed,
                                        .write = write_deepspeed,
                                        .release = "DeepSpeed 0.19",
                                        .writes_json = true,
                                        .elsewhere = outside_deepspeed,
                                        .also_runs = runs_on_deepspeed,
                                        .drop_idle = drop_offloaded_activations};

}  // namespace rankcast::launch
