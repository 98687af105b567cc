// A job with every default filled in and every rule checked: what is trained, on what, and how it is split.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/node.h"
#include "cluster/cluster.h"
#include "cluster/kernels.h"
#include "job/behaviour.h"
#include "job/choices.h"
#include "model/transformer.h"
#include "sim/strategy.h"

namespace rankcast {

class Calibration;
class KernelProfile;
struct Companions;

struct Training {
  std::string framework;  // for titles and calibration only: what it does is in `Job::behaviour`
  std::vector<std::string> framework_chain;  // the profile's name, then its base's, and so on
  std::string framework_file;                // of a user's own profile
  std::optional<Engine> engine;
  Mode mode = Mode::Train;
  Method method = Method::Lm;
  std::int64_t seq_len = 0;  // the longest sequence
  std::optional<std::int64_t> mean_seq_len;
  std::optional<std::int64_t> sequences_per_sample;  // none: the method's
  Packing packing = Packing::None;
  bool joins_rows = false;  // the packed rows of a microbatch reach the model as one
  std::int64_t document_len = 0;
  std::optional<std::int64_t> source_len;  // tokens that an encoder reads
  std::int64_t images = 0;                 // in a sample; their tokens are part of `seq_len`
  std::optional<ImageSize> image_size;
  std::int64_t audio_seconds = 0;
  std::int64_t global_batch = 0;
  std::optional<std::int64_t> global_batch_tokens;  // only as stated: it resolves to `global_batch`
  std::int64_t micro_batch = 0;
  std::int64_t grad_accum = 0;                     // microbatches a step
  std::optional<std::int64_t> micro_batch_tokens;  // a budget, which takes the place of `micro_batch`
  std::optional<std::int64_t> mini_batch;          // completions in one optimizer step; none: all
  std::optional<std::int64_t> update_epochs;       // passes over a rollout's samples; none: one
  bool entropy_bonus = false;                      // the loss has an entropy term
  std::optional<std::int64_t> logprob_micro_batch;
  std::optional<std::int64_t> logprob_micro_batch_tokens;
  DType precision = DType::Bf16;
  bool autocast = true;  // false: everything runs in the weights' type
  EnumSet<Fp8Module> fp8_modules;
  Fp8Recipe fp8_recipe = Fp8Recipe::Tensorwise;
  bool fp8_weights = false;  // no 16-bit copy stands between the master weights and fp8 matmuls
  Optimizer optimizer = Optimizer::Adam;
  OptimizerKernel optimizer_kernel = OptimizerKernel::Fused;
  bool optimizer_in_backward = false;  // each weight is updated as soon as it has its gradient
  bool paged_optimizer = false;  // its state lies in unified memory, which the driver may move to the host
  DType grad_dtype = DType::Bf16;
  DType grad_reduce_dtype = DType::Bf16;
  DType optimizer_state_dtype = DType::Fp32;
  bool master_weights = true;
  bool fp32_embeddings = false;  // without master weights, only the layers' matrices are in 16 bits
  AttentionKernel attention = AttentionKernel::Flash2;
  bool causal = true;
  Recompute recompute = Recompute::None;
  std::optional<int> recompute_layers;  // of each chunk; none: all
  EnumSet<Module> recompute_modules;
  std::optional<bool> reentrant;  // the form of PyTorch's checkpoint; none: the framework has its own
  bool compile = false;
  EnumSet<GraphScope> cuda_graphs;
  FusedKernels fused;
  bool fused_norm = true;
  bool fused_mixers = true;
  FusedLoss fused_loss = FusedLoss::Off;
  int loss_chunks = 1;  // above 1, the head and the loss run on this many slices of the tokens in turn
  std::optional<DType> loss_dtype;  // of an unfused loss's logits; none: the framework's
  bool label_smoothing = false;
  int mlp_chunks = 1;  // the same for each MLP, whose slices are replayed in the backward
  EnumSet<Offload> offload;
  EnumSet<Offload> nvme;              // of that, what goes on to disks
  double offload_share = 1;           // of the optimizer's state, where `offload` has that
  std::optional<int> offload_layers;  // whose activations `offload` covers; none: all
  EnumSet<Offload> offload_idle;      // what waits on the host while other phases run
  std::optional<int> fsdp_version;
  std::optional<Lora> lora;
  EnumSet<ModelPart> frozen;
  std::optional<int> trained_layers;   // the last of the decoder; none: all
  std::optional<bool> input_gradient;  // the backward reaches the embedding even if that is frozen
  FakeQuant fake_quant;
  bool device_map = false;  // one process spreads the layers over the stages, and runs a microbatch at a time
  EnumSet<Axis> added_axes;                 // that the training script adds to its framework
  std::optional<double> moe_imbalance = 1;  // none: that of a learned router
  std::optional<double> moe_capacity_factor;
  RouterLoss router_loss = RouterLoss::None;
  bool expandable_segments = false;
  bool loader_mask = false;  // the data loader builds a seq_len by seq_len attention mask
  Startup startup = Startup::Sharded;
  std::optional<DType> startup_dtype;  // of the whole model at start-up; none: as its weights are stored
  Save save = Save::Sharded;
  std::optional<std::int64_t> tokens;  // the length of the whole run: at most one of these three
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> samples;
  double epochs = 1;
};

struct Parallel {
  std::int64_t tp = 1;
  std::int64_t pp = 1;
  std::int64_t cp = 1;
  std::int64_t dp = 1;
  std::int64_t ep = 1;
  std::int64_t etp = 1;
  bool sequence_parallel = false;
  int zero = 0;
  std::int64_t shard_group = 1;  // divides dp * cp
  ShardUnit shard_unit = ShardUnit::Layer;
  bool reshard_after_forward = true;
  std::optional<std::int64_t> bucket_size;  // gradient elements in one reduction; none: the framework's
  ScheduleKind schedule = ScheduleKind::OneFOneB;
  std::shared_ptr<const std::string> schedule_csv;  // with `ScheduleKind::File`
  Place schedule_place;
  int virtual_stages = 1;
  /// One entry for each of the pp * virtual_stages chunks; empty for `balanced`, which the simulator works
  /// out.
  std::vector<int> layers_per_stage;
  CpComm cp_comm = CpComm::Ring;
  MoeDispatcher moe_dispatcher = MoeDispatcher::AllToAll;
  std::optional<DType> moe_dispatch_dtype;
  Overlap overlap;
  RankOrder order = kUsualRankOrder;
};

/// How the samples of a step are generated.
struct Rollout {
  std::int64_t prompt_len = 0;  // the longest; the longest completion is the rest of `seq_len`
  std::int64_t mean_prompt_len = 0;
  std::int64_t mean_completion_len = 0;
  std::int64_t generations = 1;  // completions of a prompt
  RolloutEngine engine = RolloutEngine::Vllm;
  std::int64_t tp = 1;
  bool cuda_graphs = true;
  std::int64_t max_seqs = 256;          // that a replica runs at once
  std::int64_t gpus = 0;                // of its own, beyond the cluster's
  double memory_share = 0.5;            // of a GPU
  bool sleep = true;                    // the share is given back while other phases run
  std::optional<std::int64_t> max_len;  // the sequence that the engine must have room for; none: `seq_len`
  bool layered_sync = true;  // sharded weights reach the engine piece by piece, and are never gathered whole
  double on_policy = 1;      // the share of the batches that are generated; the others come from a dataset
};

inline constexpr int kJobFormat = 1;

struct Job {
  std::shared_ptr<const Transformer> model;  // exactly one of these two is set
  std::shared_ptr<const Node> program;
  std::shared_ptr<const Cluster> cluster;
  Training training;
  Parallel parallel;
  std::optional<Rollout> rollout;            // of grpo, ppo and on-policy distillation
  std::shared_ptr<const Companions> models;  // beside the trained one; null for a job that has and names none
  Behaviour behaviour;
  PassContext pass;                                  // of a job that stands for one pass of another's step
  std::shared_ptr<const Calibration> fitted_values;  // that it was resolved with
  // Sections that the planner, the report on a whole run and calibration read; null where left out.
  std::shared_ptr<const Node> search;
  std::shared_ptr<const Node> run;
  std::shared_ptr<const Node> calibration;
  std::shared_ptr<const KernelProfile> kernel_times;  // measured; null where there are none
  std::vector<Default> defaults;
  std::vector<std::string> warnings;
};

inline bool trains(const Job& job) { return job.training.mode == Mode::Train; }

inline TowerInputs tower_inputs(const Training& training) {
  return {training.images, training.image_size.value_or(ImageSize()), training.audio_seconds,
          training.source_len.value_or(1)};
}

/// The type of activations and of working weights. fp8 and fp4 change only the inputs of matmuls.
inline DType compute_dtype(const Job& job) {
  return is_scaled(job.training.precision) ? DType::Bf16 : job.training.precision;
}

/// Whether the matrices of fp8 matmuls have no 16-bit copy.
inline bool stores_fp8_weights(const Job& job) {
  return job.training.precision == DType::Fp8 && job.training.fp8_weights && !job.training.lora &&
         !job.behaviour.fp32_weights;
}

/// The job as a file would state it, every default included. Loading it gives the same estimate.
Node to_node(const Job& job);

}  // namespace rankcast
