// The one table of keys. A new key is a field in job.h and a row here.
#include "job/keys/table.h"

#include <stdexcept>

#include "base/file.h"
#include "job/keys/codec.h"
#include "job/keys/method_keys.h"
#include "job/limits.h"

namespace rankcast {
namespace {

using enum KeyScope;
constexpr KeyInfo::Kind kCount = KeyInfo::Kind::Count;

/// A word, a CSV file, or the text of one.
void read_schedule_key(const Setting& self, const Node& value, const Path& folder, Job& job) {
  Parallel& parallel = job.parallel;
  const std::string& text = as_text(value);
  const bool is_table = text.find_first_of(",;\t\n") != std::string::npos;
  const bool is_path = text.find_first_of("./") != std::string::npos;
  parallel.schedule_place = value.place();
  parallel.schedule_csv = nullptr;
  if (!is_table && !is_path) {
    parallel.schedule = Codec<ScheduleKind>::read(self, value);
    return;
  }
  parallel.schedule = ScheduleKind::File;
  if (is_table) {
    parallel.schedule_csv = std::make_shared<const std::string>(text);
    return;
  }
  const Path path = existing_file(value, folder);
  parallel.schedule_csv = std::make_shared<const std::string>(read_text(path));
  parallel.schedule_place = Place::in(display_name(path.name));
}

Node write_schedule_key(const Job& job) {
  if (job.parallel.schedule != ScheduleKind::File) return Codec<ScheduleKind>::write(job.parallel.schedule);
  const std::string& csv = *job.parallel.schedule_csv;
  return Node::text(csv.ends_with('\n') ? csv : csv + '\n');
}

Setting schedule_setting() {
  Setting row = setting<&Parallel::schedule>("parallel.schedule",
                                             "The pipeline schedule, or a CSV file of actions. Default: "
                                             "1f1b, or interleaved with several chunks a rank",
                                             {.scope = AnyLayout, .aliases = {"pipeline_schedule"}});
  row.info.kind = KeyInfo::Kind::Text;
  row.read = read_schedule_key;
  row.write = write_schedule_key;
  return row;
}

Setting framework_setting() {
  Setting row = setting<&Training::framework>(
      "training.framework", "A framework profile, or the path of your own. Default: megatron",
      {.scope = AnyJob});
  row.write = [](const Job& job) {
    return Node::text(job.training.framework_file.empty() ? job.training.framework
                                                          : job.training.framework_file);
  };
  return row;
}

Setting imbalance_setting() {
  static constexpr std::string_view kLearned = "learned";
  Setting row = setting<&Training::moe_imbalance>(
      "training.moe_imbalance",
      "The busiest expert rank's tokens over the mean, or learned for a trained router's. Default: learned",
      {.most = 1024});
  row.info.kind = KeyInfo::Kind::Any;
  row.read = [](const Setting& self, const Node& value, const Path& /*folder*/, Job& job) {
    job.training.moe_imbalance.reset();
    if (!same_word(as_text(value), kLearned)) job.training.moe_imbalance = Codec<double>::read(self, value);
  };
  row.has_value = [](const Job& /*job*/) { return true; };
  row.write = [](const Job& job) {
    const std::optional<double> ratio = job.training.moe_imbalance;
    return ratio ? Node::number(*ratio) : Node::word(kLearned);
  };
  return row;
}

std::vector<Setting> batch_settings() {
  return {
      framework_setting(),
      setting<&Training::engine>(
          "training.engine", "What shards a job of transformers, verl or nemo-rl. Default: follows from zero",
          {.scope = AnyJob}),
      setting<&Training::added_axes>(
          "training.added_axes",
          "Axes that the script adds to its framework, as Axolotl does to the Trainer. Default: none",
          {.choices = {"tp", "cp", "ep", "dp"}}),
      setting<&Training::device_map>(
          "training.device_map",
          "One process spreads the layers over pp GPUs, of which one works at a time. Default: false"),
      setting<&Training::mode>("training.mode",
                               "eval is forward and loss; predict is forward only. Default: train",
                               {.scope = AnyJob}),
      setting<&Training::seq_len>("training.seq_len", "Tokens in the longest sequence, prompt included",
                                  {.scope = Layout,
                                   .kind = kCount,
                                   .most = kLongestSequence,
                                   .aliases = {"seq_length", "sequence_length"}}),
      setting<&Training::document_len>(
          "training.document_len",
          "Length of packed documents; attention stops at their borders. Default: seq_len",
          {.kind = kCount, .most = kLongestSequence}),
      setting<&Training::global_batch>(
          "training.global_batch", "Sequences in a step: micro_batch * grad_accum * dp",
          {.scope = Layout, .most = kLargestBatch, .aliases = {"global_batch_size", "gbs"}}),
      setting<&Training::global_batch_tokens>("training.global_batch_tokens",
                                              "Tokens in a step, in place of global_batch",
                                              {.scope = Layout, .kind = kCount, .decimal = true}),
      setting<&Training::micro_batch>(
          "training.micro_batch", "Sequences in one pass on one data-parallel rank. Default: 1",
          {.scope = Layout,
           .most = kLargestDegree,
           .aliases = {"micro_batch_size", "mbs", "per_device_train_batch_size"}}),
      setting<&Training::grad_accum>("training.grad_accum",
                                     "Microbatches in a step. Default: follows from the batches, or 1",
                                     {.scope = AnyLayout,
                                      .most = kMostMicrobatches,
                                      .aliases = {"gradient_accumulation_steps", "microbatches"}}),
      setting<&Training::tokens>("training.tokens", "Length of the whole run, in tokens",
                                 {.kind = kCount, .decimal = true, .most = kLongestRun}),
      setting<&Training::steps>("training.steps", "Length of the whole run, in steps",
                                {.scope = AnyJob,
                                 .kind = kCount,
                                 .decimal = true,
                                 .most = kLongestRun,
                                 .aliases = {"max_steps", "train_iters"}}),
      setting<&Training::samples>("training.samples", "Length of one epoch, in sequences",
                                  {.kind = kCount, .decimal = true, .most = kLongestRun}),
      setting<&Training::epochs>("training.epochs", "Multiplies samples. Default: 1",
                                 {.least = 0, .most = 1'000'000}),
  };
}

std::vector<Setting> tower_settings() {
  return {
      setting<&Training::images>("training.images",
                                 "Images in a sample; their tokens are part of seq_len. Default: 0",
                                 {.least = 0, .most = 65'536}),
      setting<&Training::image_size>(
          "training.image_size",
          "Pixels on a side, or [height, width]. Default: the largest that seq_len has room for"),
      setting<&Training::audio_seconds>(
          "training.audio_seconds",
          "Sound in a sample, for an audio tower; its tokens are part of seq_len. Default: 0",
          {.least = 0, .most = 86'400}),
      setting<&Training::source_len>(
          "training.source_len",
          "Tokens that an encoder reads; seq_len is then the decoder's. Default: seq_len",
          {.kind = kCount, .most = kLongestSequence, .aliases = {"encoder_seq_length", "max_source_length"}}),
      setting<&Training::frozen>("training.frozen",
                                 "Parts that get neither gradients nor adapters. Default: under lora, the "
                                 "towers and their projector"),
      setting<&Training::trained_layers>("training.trained_layers",
                                         "Trains only the last so many layers. Default: all",
                                         {.most = kMostLayers}),
      setting<&Training::input_gradient>("training.input_gradient",
                                         "The backward runs through the layers below those, even to a frozen "
                                         "embedding. Default: true under recompute"),
  };
}

std::vector<Setting> state_settings() {
  const SettingOptions dtype{.scope = AnyJob, .choices = {"fp32", "bf16", "fp16"}};
  return {
      setting<&Training::precision>(
          "training.precision",
          "The type of matmuls. Default: bf16, or fp16 on a GPU without it; for a "
          "program, that of its weights",
          {.scope = AnyJob, .choices = {"bf16", "fp16", "fp32", "tf32", "fp8", "fp4"}}),
      setting<&Training::autocast>("training.autocast",
                                   "False runs everything in the weights' type. Default: true"),
      setting<&Training::fp8_modules>("training.fp8_modules",
                                      "In low precision too, beyond the layers' matmuls. Default: nothing"),
      setting<&Training::fp8_recipe>("training.fp8_recipe", "How fp8 tensors are scaled. Default: tensorwise",
                                     {.scope = AnyJob}),
      setting<&Training::fp8_weights>(
          "training.fp8_weights",
          "Under fp8, weights are kept and gathered in fp8, with no 16-bit copy. Default: the framework's",
          {.aliases = {"fp8_param_gather"}}),
      setting<&Training::optimizer>("training.optimizer", "Default: adam", {.scope = AnyJob}),
      setting<&Training::optimizer_kernel>(
          "training.optimizer_kernel",
          "foreach makes several passes, with a temporary of the weights' size. Default: the framework's",
          {.scope = AnyJob}),
      setting<&Training::optimizer_in_backward>(
          "training.optimizer_in_backward",
          "Each weight is updated as soon as it has its gradient, which is then freed. Default: false",
          {.aliases = {"optimizer_in_bwd"}}),
      setting<&Training::paged_optimizer>(
          "training.paged_optimizer",
          "The driver may page the optimizer's state out, as with bitsandbytes' paged ones. Default: false"),
      setting<&Training::fsdp_version>("training.fsdp_version", "1 or 2. Default: the framework's",
                                       {.scope = AnyJob, .most = 2}),
      setting<&Training::grad_dtype>("training.grad_dtype", "Accumulated gradients. Default: the framework's",
                                     dtype),
      setting<&Training::grad_reduce_dtype>("training.grad_reduce_dtype",
                                            "Gradients on the wire. Default: the framework's", dtype),
      setting<&Training::optimizer_state_dtype>("training.optimizer_state_dtype",
                                                "The optimizer's moments. Default: the framework's", dtype),
      setting<&Training::master_weights>("training.master_weights",
                                         "An fp32 copy of 16-bit weights. Default: the framework's",
                                         {.scope = AnyJob}),
      setting<&Training::fp32_embeddings>(
          "training.fp32_embeddings",
          "The embedding, the head, the norms and the routers of a 16-bit model are in fp32. Default: false"),
      setting<&Training::offload>("training.offload", "What moves to host memory. Default: nothing",
                                  {.scope = AnyJob}),
      setting<&Training::offload_share>(
          "training.offload_share",
          "The share of an offloaded optimizer's state that is on the host. Default: 1",
          {.least = 0, .most = 1}),
      setting<&Training::offload_layers>("training.offload_layers",
                                         "Layers whose activations offload covers. Default: all",
                                         {.least = 0, .most = kMostLayers}),
      setting<&Training::nvme>("training.nvme",
                               "What is offloaded to NVMe disks, not to host memory. Default: nothing",
                               {.choices = {"optimizer", "parameters"}}),
      setting<&Lora::rank>("training.lora.rank", "Freezes the model and trains adapters of this rank",
                           {.most = 65'536, .aliases = {"r"}}),
      setting<&Lora::targets>("training.lora.targets",
                              "The matrices that get adapters. Default: the framework's",
                              {.aliases = {"target_modules"}}),
      setting<&Lora::base_dtype>(
          "training.lora.base_dtype",
          "The frozen weights; nf4 is QLoRA, int4 AWQ or GPTQ. Default: a quantized "
          "checkpoint's, or bf16",
          {.choices = {"bf16", "fp16", "fp32", "nf4", "int4", "int8", "fp8", "mxfp4"}}),
      setting<&Lora::double_quant>("training.lora.double_quant",
                                   "The scales of an nf4 base are quantized too. Default: false"),
      setting<&Lora::quantize_experts>(
          "training.lora.quantize_experts",
          "An nf4 or int8 base covers the experts, as where they are linear modules "
          "(Transformers 4). Default: false"),
      setting<&Lora::dropout>("training.lora.dropout",
                              "Each adapter's input passes through dropout. Default: false"),
      setting<&Lora::dora>("training.lora.dora",
                           "The adapters are DoRA's, which also learn magnitudes. Default: false"),
      setting<&Lora::modules_to_save>("training.lora.modules_to_save",
                                      "Trained whole beside the adapters, each as a copy. Default: nothing"),
      setting<&Lora::upcast>(
          "training.lora.upcast",
          "What is not quantized becomes fp32, as by PEFT's prepare_model_for_kbit_training. Default: false"),
      setting<&FakeQuant::weights>(
          "training.fake_quant.weights",
          "Quantization-aware training rounds each matrix to this type. Default: it is off",
          {.choices = {"int4", "int4_range", "fp8", "fp4"}}),
      setting<&FakeQuant::inputs>("training.fake_quant.inputs",
                                  "It rounds each matrix's input too. Default: it does not",
                                  {.choices = {"int8", "fp8", "fp4"}}),
      setting<&FakeQuant::head_copies>(
          "training.fake_quant.head_copies",
          "How often a pass rounds the head, as for each chunk of a loss. Default: 1",
          {.least = 0, .most = 1024}),
      setting<&Training::startup>(
          "training.startup", "gpu or host: every rank first holds the whole model there. Default: sharded",
          {.scope = AnyJob}),
      setting<&Training::startup_dtype>("training.startup_dtype",
                                        "The type of that whole model. Default: that of the stored weights",
                                        {.scope = AnyJob, .choices = dtype.choices}),
      setting<&Training::save>("training.save",
                               "How checkpoints are written. With weights and full one rank gathers them in "
                               "host memory. Default: the framework's",
                               {.scope = AnyJob}),
      setting<&Training::loader_mask>("training.loader_mask",
                                      "The data loader builds a seq_len by seq_len mask, as Megatron's does "
                                      "unless told not to. Default: false"),
      setting<&Training::expandable_segments>("training.expandable_segments",
                                              "The caching allocator's option of that name. Default: false",
                                              {.scope = AnyJob}),
  };
}

std::vector<Setting> kernel_settings() {
  return {
      setting<&Training::attention>("training.attention",
                                    "The kernel; fused_softmax and unfused keep the score matrix, and sdpa a "
                                    "square mask where Transformers passes one. Default: the framework's",
                                    {.scope = AnyJob}),
      setting<&Training::causal>("training.causal", "Masks later tokens. Default: the model's"),
      setting<&Training::recompute>("training.recompute",
                                    "selective covers attention's core; op keeps every other matmul and "
                                    "attention's output. Default: none",
                                    {.scope = AnyJob}),
      setting<&Training::recompute_layers>(
          "training.recompute_layers", "Layers of each pipeline chunk that recompute covers. Default: all",
          {.least = 0, .most = kMostLayers}),
      setting<&Training::recompute_modules>("training.recompute_modules",
                                            "Recomputed whatever recompute says. Default: nothing"),
      setting<&Training::reentrant>(
          "training.reentrant",
          "A checkpoint replays all of its layer, and holds both ends. Default: the framework's",
          {.aliases = {"use_reentrant"}}),
      setting<&Training::compile>("training.compile", "Runs under torch.compile. Default: false",
                                  {.aliases = {"torch_compile"}}),
      setting<&Training::fused_norm>("training.fused_norm", "A norm is one kernel. Default: the framework's"),
      setting<&Training::fused_mixers>("training.fused_mixers",
                                       "Mamba, delta nets and sparse attention run their fused kernels, not "
                                       "Transformers' fallback. Default: the framework's"),
      setting<&Training::fused_loss>(
          "training.fused_loss",
          "The cross-entropy is a fused kernel; native is Megatron's own, on fp32 logits. "
          "Default: the framework's"),
      setting<&Training::loss_chunks>(
          "training.loss_chunks",
          "The head and the loss run on this many slices of the tokens in turn. Default: 1", {.most = 1024}),
      setting<&Training::label_smoothing>("training.label_smoothing",
                                          "The loss reads every logit's probability. Default: false"),
      setting<&Training::loss_dtype>("training.loss_dtype",
                                     "The logits of an unfused loss. Default: the framework's",
                                     {.choices = {"fp32", "bf16", "fp16"}}),
      setting<&Training::mlp_chunks>(
          "training.mlp_chunks",
          "Each MLP runs on this many slices of the tokens in turn, and again in backward. Default: 1",
          {.most = 65'536}),
      setting<&Training::cuda_graphs>("training.cuda_graphs", "What CUDA graphs capture. Default: nothing"),
      setting<&FusedKernels::rope>("training.fused.rope",
                                   "The rotation is one kernel. Default: the framework's"),
      setting<&FusedKernels::activation>(
          "training.fused.activation",
          "The MLP's activation and gate are one kernel. Default: the framework's"),
      setting<&FusedKernels::lora>("training.fused.lora",
                                   "Adapters share kernels with their frozen matrices. Default: false"),
      setting<&FusedKernels::router>("training.fused.router",
                                     "The router's scores and top-k are one kernel. Default: false"),
      setting<&FusedKernels::permute>("training.fused.permute",
                                      "One kernel sorts tokens by expert. Default: true"),
      setting<&FusedKernels::grouped_mlp>(
          "training.fused.grouped_mlp",
          "The experts' matmuls and activation are fused, with no wait for the host. Default: false"),
      setting<&FusedKernels::accumulation>(
          "training.fused.accumulation",
          "Megatron's matmuls add weight gradients straight into their buffer. Default: true there"),
      setting<&Training::router_loss>("training.router_loss",
                                      "The balance loss of Transformers before 5.17, which holds all layers' "
                                      "choices at once. Default: none"),
      imbalance_setting(),
      setting<&Training::moe_capacity_factor>(
          "training.moe_capacity_factor",
          "Tokens are dropped and padded to this times the mean. Default: dropless",
          {.least = 0, .most = 1024}),
  };
}

SettingOptions degree(KeyScope scope, std::vector<std::string_view> aliases) {
  return {.scope = scope, .most = kLargestDegree, .aliases = std::move(aliases)};
}

std::vector<Setting> parallel_settings() {
  return {
      setting<&Parallel::tp>("parallel.tp", "Tensor-parallel degree. Default: 1",
                             degree(Layout, {"tensor_parallel_size", "tensor_model_parallel_size"})),
      setting<&Parallel::pp>("parallel.pp", "Pipeline stages. Default: 1",
                             degree(AnyLayout, {"pipeline_parallel_size", "pipeline_model_parallel_size"})),
      setting<&Parallel::cp>("parallel.cp", "Context-parallel degree. Default: 1",
                             degree(Layout, {"context_parallel_size"})),
      setting<&Parallel::dp>("parallel.dp", "Data-parallel degree. Default: GPUs / (tp * pp * cp)",
                             {.scope = Layout, .aliases = {"data_parallel_size"}}),
      setting<&Parallel::ep>("parallel.ep", "Expert-parallel degree. Default: 1",
                             degree(Layout, {"expert_parallel_size", "expert_model_parallel_size"})),
      setting<&Parallel::etp>("parallel.etp", "Tensor-parallel degree of the experts. Default: tp",
                              degree(Layout, {"expert_tensor_parallel_size"})),
      setting<&Parallel::sequence_parallel>(
          "parallel.sequence_parallel",
          "Splits norms and residuals along the sequence over tp. Default: the framework's",
          {.aliases = {"sp"}}),
      setting<&Parallel::zero>(
          "parallel.zero",
          "1 shards optimizer state, 2 also gradients, 3 also weights (FSDP). Default: the framework's",
          {.scope = AnyJob, .least = 0, .most = 3, .aliases = {"zero_stage"}}),
      setting<&Parallel::shard_group>(
          "parallel.shard_group",
          "Shards inside groups of this size and replicates across them. Default: dp * cp"),
      setting<&Parallel::shard_unit>(
          "parallel.shard_unit",
          "What zero 3 gathers at once; model is FSDP without a wrapping policy. Default: layer"),
      setting<&Parallel::bucket_size>(
          "parallel.bucket_size", "Gradient elements that one reduction carries. Default: the framework's",
          {.scope = AnyJob, .kind = kCount, .decimal = true}),
      setting<&Parallel::reshard_after_forward>(
          "parallel.reshard_after_forward",
          "With zero 3, frees gathered weights until backward. Default: true", {.scope = AnyJob}),
      schedule_setting(),
      setting<&Parallel::virtual_stages>(
          "parallel.virtual_stages",
          "Chunks on each pipeline rank. Default: what the schedule or the split needs",
          {.scope = AnyLayout,
           .most = kMostPipelineChunks,
           .aliases = {"vpp", "virtual_pipeline_model_parallel_size"}}),
      setting<&Parallel::layers_per_stage>(
          "parallel.layers_per_stage",
          "A list with one entry a chunk, balanced, or Megatron's layout string. Default: an even split",
          {.scope = AnyLayout, .aliases = {"pipeline_model_parallel_layout"}}),
      setting<&Parallel::cp_comm>("parallel.cp_comm",
                                  "How context-parallel ranks attend. Default: the framework's"),
      setting<&Parallel::moe_dispatcher>("parallel.moe_dispatcher",
                                         "How tokens reach their experts. Default: all_to_all"),
      setting<&Parallel::moe_dispatch_dtype>(
          "parallel.moe_dispatch_dtype", "Tokens on their way to the experts. Default: that of activations",
          {.choices = {"bf16", "fp16", "fp8"}}),
      setting<&Overlap::grad_reduce>("parallel.overlap.grad_reduce",
                                     "Hides gradient reduction under backward. Default: the framework's",
                                     {.scope = AnyJob}),
      setting<&Overlap::param_gather>("parallel.overlap.param_gather",
                                      "Hides the gathering of weights. Default: the framework's",
                                      {.scope = AnyJob}),
      setting<&Overlap::tp>("parallel.overlap.tp",
                            "Hides tensor-parallel traffic under its matmuls. Default: false",
                            {.scope = AnyJob}),
      setting<&Overlap::pp>("parallel.overlap.pp", "Hides pipeline transfers. Default: the framework's",
                            {.scope = AnyJob}),
      setting<&Overlap::ep>("parallel.overlap.ep",
                            "Hides expert traffic under another microbatch. Default: the framework's"),
      setting<&Parallel::order>(
          "parallel.order",
          "The axes from the fastest-varying; those left out follow. Default: tp-cp-ep-dp-pp"),
  };
}

std::vector<Setting> make_table() {
  std::vector<Setting> table;
  for (const auto part : {batch_settings, tower_settings, state_settings, kernel_settings, data_settings,
                          parallel_settings, rollout_settings}) {
    std::ranges::move(part(), std::back_inserter(table));
  }
  return table;
}

}  // namespace

std::span<const Setting> settings() {
  static const std::vector<Setting> table = make_table();
  return table;
}

JobKey key_of_tag(const void* tag) {
  const auto found = std::ranges::find(settings(), tag, &Setting::field);
  if (found == settings().end()) throw std::logic_error("this field of a job has no key");
  return found - settings().begin();
}

}  // namespace rankcast
