#include "job/compile.h"

#include <algorithm>

#include "job/methods/batches.h"
#include "job/resolve/program_outline.h"
#include "job/schedule_file.h"
#include "model/build/stage_mesh.h"
#include "model/program.h"

namespace rankcast {
namespace {

constexpr std::size_t kCachedGraphs = 8;
constexpr int kCachedLengths = 3;  // of one graph

Precision precision_of(const Job& job) {
  const Training& training = job.training;
  Precision precision{.compute = compute_dtype(job),
                      .matmul = training.precision,
                      .fp32_masters = job.pass.fp32_weights ||
                                      (job.behaviour.fp32_weights && training.master_weights && trains(job)),
                      .gathered = job.parallel.zero == 3,
                      .fp8 = job.behaviour};
  // Only with one scale for the whole tensor can shards be cast before they are gathered.
  precision.fp8.fp8_gathers = precision.fp8.fp8_gathers && training.fp8_recipe == Fp8Recipe::Tensorwise;
  return precision;
}

/// What scaled_dot_product_attention runs without a mask (priority_order in PyTorch's
/// aten/src/ATen/native/transformers/cuda/sdp_utils.cpp). cuDNN comes first from release 2.9 on.
AttentionKernel unmasked_kernel(const Job& job) {
  using enum AttentionKernel;
  if (job.training.attention != Sdpa) return job.training.attention;
  const Gpu& gpu = job.cluster->gpu();
  if (gpu.generation < 80 || compute_dtype(job) == DType::Fp32) return Flash1;
  return gpu.vendor == Vendor::Nvidia && gpu.generation >= 90 && gpu.generation < 110 ? Cudnn : Flash2;
}

AttentionForm form_of(AttentionKernel kernel) {
  if (!keeps_scores(kernel)) return AttentionForm::Fused;
  return kernel == AttentionKernel::FusedSoftmax ? AttentionForm::FusedSoftmax : AttentionForm::Unfused;
}

/// `fp8_weights` makes a model's matrices in fp8, frozen ones too (fp8_model_init in Transformer Engine).
bool has_fp8_base(const Job& job) {
  const Training& t = job.training;
  return t.lora && !is_low_bit(t.lora->base_dtype) && t.precision == DType::Fp8 && t.fp8_weights &&
         !job.behaviour.fp32_weights;
}

/// An engine that keeps 16-bit weights beside the master copy casts the whole model to them.
std::optional<Lora> lora_of(const Job& job) {
  std::optional<Lora> lora = job.training.lora;
  if (!lora || job.behaviour.fp32_weights) return lora;
  if (lora->base_dtype == DType::Fp32) lora->base_dtype = DType::Bf16;
  if (has_fp8_base(job)) lora->base_dtype = DType::Fp8;
  lora->upcast = false;
  return lora;
}

Captured captured_by(EnumSet<GraphScope> scopes) {
  using enum GraphScope;
  if (scopes.contains(Step)) return {.step = true};
  if (scopes.contains(Layer)) return {.mixer = true, .mlp = true, .router = true, .layer = true};
  return {scopes.contains(Attention), scopes.contains(Mlp), scopes.contains(Router)};
}

/// Transformer Engine spreads the copies of the offloaded layers over the forward of all layers, so each
/// layer is given its share.
double offloaded_share(const Job& job) {
  if (!job.model || !job.training.offload_layers) return 1;
  return std::min(1.0, real(*job.training.offload_layers) / real(job.model->layers));
}

BuildOptions build_options(const Job& job, const PipelineTraits& pipeline) {
  const Training& t = job.training;
  const Parallel& p = job.parallel;
  const int ends_apart = pipeline.ends_meet ? 0 : 1;
  const std::int64_t joined = rows_attended_as_one(t);
  PassContext pass = job.pass;
  pass.uneven_samples |= t.packing == Packing::Packed;
  return {.mode = t.mode,
          .micro_batch = t.micro_batch / joined,
          .span = {t.seq_len * joined, t.document_len, t.causal},
          .split = {p.tp, p.cp, p.dp, p.ep, p.etp, p.shard_group, p.sequence_parallel, p.overlap.tp,
                    p.cp_comm, p.moe_dispatcher, p.moe_dispatch_dtype, p.order},
          .precision = precision_of(job),
          .fp8_weights = stores_fp8_weights(job) || has_fp8_base(job),
          .fp32_embeddings = t.fp32_embeddings && !t.lora && job.behaviour.fp32_weights,
          .lora = lora_of(job),
          .attention = form_of(t.attention),
          .sdpa = t.attention == AttentionKernel::Sdpa && job.behaviour.transformers_modules,
          .fused = t.fused,
          .fused_norm = t.fused_norm,
          .handwritten =
              !t.fused_norm && job.model->norm == Norm::LayerNorm && !job.behaviour.transformers_modules,
          .autocast = t.autocast,
          .fused_mixers = t.fused_mixers,
          .fused_loss = t.fused_loss,
          .loss_chunks = t.loss_chunks,
          .loss_dtype = t.loss_dtype,
          .label_smoothing = t.label_smoothing,
          .router_loss = t.router_loss,
          .mlp_chunks = t.mlp_chunks,
          .fp8_modules = t.fp8_modules,
          .captured = captured_by(t.cuda_graphs),
          .moe_imbalance = t.moe_imbalance,
          .moe_capacity_factor = t.moe_capacity_factor,
          .mask_loaders = t.loader_mask ? 1 + ends_apart : 0,
          .caches_casts = t.autocast && job.behaviour.transformers_modules && p.zero < 3 && p.pp == 1 &&
                          trains(job) && t.recompute == Recompute::Full,
          .non_reentrant = trains(job) && t.recompute == Recompute::Full &&
                           !t.reentrant.value_or(job.behaviour.replays_whole_layer),
          .twin_layers = trains(job) && t.recompute != Recompute::None && t.recompute_layers,
          .framework = job.behaviour,
          .inputs = tower_inputs(t),
          .frozen = t.frozen,
          .trained_layers = t.trained_layers,
          .input_gradient = !t.trained_layers || !t.frozen.contains(ModelPart::Embedding) ||
                            t.input_gradient.value_or(t.recompute != Recompute::None),
          .returns_logits =
              t.device_map && p.pp > 1 && t.fused_loss != FusedLoss::On && job.pass.scoring < Scoring::Score,
          .fake_quant = t.fake_quant,
          .pass = pass};
}

/// tf32 changes no tensor, and only picks the kernels for fp32.
ProgramUse program_use(const Job& job, const LoweringOptions& lowering) {
  const auto stored = [](DType dtype) { return dtype == DType::Tf32 ? DType::Fp32 : dtype; };
  Precision precision = precision_of(job);
  precision.compute = stored(precision.compute);
  precision.matmul = stored(precision.matmul);
  const std::optional<DType> written = outline_of(*job.program).weights;
  return {.ranks = job.cluster->ranks() / job.parallel.pp,
          .mode = job.training.mode,
          .precision = precision,
          .converts = written && stored(*written) != precision.matmul,
          .separates_layers =
              job.parallel.pp * job.parallel.virtual_stages > 1 || lowering.offloads_activations(),
          .unrolls_in_layers = job.parallel.zero >= 2 || lowering.offloads_activations() ||
                               (trains(job) && job.training.recompute != Recompute::None),
          .rope_passes = job.behaviour.rope_passes};
}

Strategy strategy_of(const Job& job) {
  const Training& t = job.training;
  const Parallel& p = job.parallel;
  return {
      .mode = t.mode,
      .sharding = {p.zero, p.shard_unit, p.reshard_after_forward, t.startup, t.startup_dtype},
      .optimization = {t.optimizer, t.grad_dtype, t.grad_reduce_dtype, t.optimizer_state_dtype,
                       t.master_weights, t.optimizer_in_backward, t.paged_optimizer, t.offload_share, t.nvme},
      .recompute = {t.recompute, static_cast<Regions>(t.recompute_modules.bits)},
      .offload = t.offload,
      .offloaded_share = offloaded_share(job),
      .overlap = p.overlap,
      .partition = {p.layers_per_stage, t.recompute_layers}};
}

Runtime runtime_of(const Job& job) {
  Runtime runtime{job.behaviour, job.behaviour, job.behaviour};
  if (job.behaviour.untuned_fp8_speed > 0) runtime.costs.fp8_matmul_speed *= job.behaviour.untuned_fp8_speed;
  runtime.allocator.expandable_segments = job.training.expandable_segments;
  runtime.kernels = {unmasked_kernel(job), job.training.precision == DType::Tf32,
                     job.training.fused.grouped_mlp.value_or(false)};
  runtime.policy.captures_step = job.training.cuda_graphs.contains(GraphScope::Step);
  if (job.training.fsdp_version) runtime.policy.unpacks_weights = *job.training.fsdp_version == 2;
  if (job.training.reentrant)
    runtime.policy.replays_whole_layer = runtime.policy.holds_replay_ends = *job.training.reentrant;
  runtime.measured_kernels = job.kernel_times.get();
  return runtime;
}

/// Each microbatch goes through all stages and back before the next starts.
std::string one_at_a_time(const PipelineShape& shape) {
  std::string csv;
  for (int stage = 0; stage < shape.stages; ++stage) {
    for (int batch = 0; batch < shape.microbatches; ++batch)
      csv += fmt::format("{0}F{1},{0}B{1}{2}", stage, batch, batch + 1 < shape.microbatches ? ',' : '\n');
  }
  return csv;
}

std::shared_ptr<const Lowered> lowered_anew(const Job& job, const GraphRecipe& recipe) {
  return std::make_shared<const Lowered>(lower(program_of(job, recipe), recipe.lowering));
}

}  // namespace

GraphRecipe recipe_of(const Job& job, const PipelineTraits& pipeline) {
  const LoweringOptions lowering = lowering_options(setup_of(job), pipeline);
  if (job.model) return {build_options(job, pipeline), lowering};
  return {program_use(job, lowering), lowering};
}

Program program_of(const Job& job, const GraphRecipe& recipe) {
  return job.model ? build_program(*job.model, std::get<BuildOptions>(recipe.source))
                   : read_program(*job.program, std::get<ProgramUse>(recipe.source));
}

Setup setup_of(const Job& job) { return {strategy_of(job), runtime_of(job), *job.cluster}; }

int stage_of_rank(const Job& job, std::int64_t rank) {
  const std::int64_t ranks_per_stage = job.cluster->ranks() / job.parallel.pp;
  const std::int64_t stride =
      job.model ? stage_mesh(*job.model, build_options(job, {}).split).stage_stride : ranks_per_stage;
  return Grid{static_cast<int>(job.parallel.pp), ranks_per_stage, stride}.stage_of(rank);
}

Schedule schedule_of(const Job& job, Listing listing) {
  const Parallel& parallel = job.parallel;
  const PipelineShape shape{
      .stages = static_cast<int>(parallel.pp),
      .virtual_stages = parallel.virtual_stages,
      .microbatches = static_cast<int>(job.training.grad_accum),
      .forward_only = !trains(job),
      .overlap_passes = parallel.overlap.ep && parallel.ep > 1,
      .backward_first = parallel.overlap.ep && parallel.ep > 1 && job.behaviour.interleaves_pairs};
  if (job.training.device_map && parallel.pp > 1) return read_schedule(one_at_a_time(shape), {}, shape);
  if (parallel.schedule == ScheduleKind::File)
    return read_schedule(*parallel.schedule_csv, parallel.schedule_place, shape);
  return (listing == Listing::Periodic ? generate_periodic_schedule : generate_schedule)(parallel.schedule,
                                                                                         shape);
}

std::shared_ptr<const Lowered> LoweringCache::lowered(const Job& job, const GraphRecipe& recipe) {
  if (std::shared_ptr<const Lowered> same = known(job, recipe)) return same;
  Entry entry{job.model, job.program, recipe};
  Program program = program_of(job, recipe);
  if (job.model) {  // a program's file fixes its lengths
    NumberedLengths lengths;
    take_lengths(program, lengths);
    entry.skeleton = shared_skeleton(program);
    put_back(lengths, program);
    if (std::shared_ptr<const Lowered> similar = resized(entry, program)) return similar;
  }
  entry.lowered = std::make_shared<Lowered>(lower(std::move(program), recipe.lowering));
  entry.lowered->latest_plan = std::make_shared<LatestPlan>();
  if (entry.lowered->program.depends_on_lengths) entry.skeleton.reset();
  const std::scoped_lock lock(mutex_);
  return keep(std::move(entry));
}

std::shared_ptr<const Lowered> LoweringCache::known(const Job& job, const GraphRecipe& recipe) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.recipe == recipe && entry.program == job.program &&
           (entry.model == job.model || *entry.model == *job.model);
  });
  return found != entries_.end() ? found->lowered : nullptr;
}

std::shared_ptr<const Program> LoweringCache::shared_skeleton(const Program& skeleton) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.skeleton && *entry.skeleton == skeleton; });
  return found != entries_.end() ? found->skeleton : std::make_shared<const Program>(skeleton);
}

std::shared_ptr<const Lowered> LoweringCache::resized(Entry& entry, const Program& program) {
  const std::scoped_lock lock(mutex_);
  const auto is_similar = [&](const Entry& other) {
    return other.skeleton == entry.skeleton && other.recipe.lowering == entry.recipe.lowering;
  };
  const auto similar = std::ranges::find_if(entries_, is_similar);
  if (similar == entries_.end()) return nullptr;
  // A graph that nobody else holds need not be copied, if an entry has to go in any case.
  const bool is_full =
      entries_.size() == kCachedGraphs || std::ranges::count_if(entries_, is_similar) >= kCachedLengths;
  if (is_full && similar->lowered.use_count() == 1) {
    entry.lowered = similar->lowered;
    entries_.erase(similar);
  } else {
    entry.lowered = std::make_shared<Lowered>(*similar->lowered);
  }
  resize(*entry.lowered, program);
  return keep(std::move(entry));
}

const std::shared_ptr<Lowered>& LoweringCache::keep(Entry entry) {
  if (entries_.size() == kCachedGraphs) entries_.pop_back();
  return entries_.emplace_front(std::move(entry)).lowered;
}

Workload prepare(const Job& job, const PipelineTraits& pipeline, bool fold, LoweringCache* cache) {
  const GraphRecipe recipe = recipe_of(job, pipeline);
  return prepare(setup_of(job), cache != nullptr ? cache->lowered(job, recipe) : lowered_anew(job, recipe),
                 fold);
}

}  // namespace rankcast
