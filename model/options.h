// All that the graph of a model depends on, beside the model itself.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>

#include "base/enum_set.h"
#include "graph/mode.h"
#include "graph/precision.h"
#include "model/choices.h"
#include "model/towers.h"

namespace rankcast {

/// The kernels of the cross-entropy.
enum class LossKernel : std::uint8_t {
  Fp32InPlace,  // an fp32 copy becomes the probabilities and then the gradient
  Fp32Fused,    // the same in fewer passes
  Fp32Copy,     // the probabilities are a second fp32 tensor
  LogSoftmax,   // PyTorch's eager loss on fp32 logits
  Half,         // one kernel on the 16-bit logits
  HalfInPlace,  // the same, and the gradient overwrites them
  Compiled,     // the same, beside the fp32 logits that a compiled model returns
};

/// At the peak of each, on a 16-bit model. A test holds the graphs to these.
constexpr int bytes_a_logit(LossKernel kernel) {
  return std::array{6, 6, 10, 12, 4, 2, 6}.at(static_cast<std::size_t>(kernel));
}

constexpr auto names_of(LossKernel /*tag*/) {
  using enum LossKernel;
  return std::to_array<Named<LossKernel>>({{"fp32_in_place", Fp32InPlace},
                                           {"fp32_fused", Fp32Fused},
                                           {"fp32_copy", Fp32Copy},
                                           {"log_softmax", LogSoftmax},
                                           {"half", Half},
                                           {"half_in_place", HalfInPlace},
                                           {"compiled", Compiled}});
}

/// How a trainer takes the log-probabilities of given tokens, as preference and RL methods need them.
enum class LogProbs : std::uint8_t {
  Loss,        // from its cross-entropy kernel
  Selective,   // TRL's selective_log_softmax
  LogSoftmax,  // LLaMA-Factory's get_batch_logps, on fp32 logits that it keeps while a reference runs
};

constexpr auto names_of(LogProbs /*tag*/) {
  using enum LogProbs;
  return std::to_array<Named<LogProbs>>(
      {{"loss", Loss}, {"selective", Selective}, {"log_softmax", LogSoftmax}});
}

/// How a framework writes a model's layers. The defaults are those of one that fuses everything. "Passes"
/// count how often a tensor goes through memory where one op stands for several kernels.
struct Implementation {
  std::int64_t vocab_multiple = 1;  // the vocabulary is padded to a multiple of this times tp
  bool fused_projections = true;    // queries, keys and values are one matmul, and so are gate and up
  bool fused_activation = true;     // the gate's activation and product are one kernel
  bool fused_dropout = true;        // dropout shares a kernel with the bias and the residual addition
  bool saves_statistics = true;     // norms and attention keep their row statistics for the backward
  bool transformers_modules =
      false;  // the model is Transformers' own, with PEFT's adapters and Liger's kernels

  // Attention.
  double rope_passes = 1;  // over queries and keys
  bool rope_in_place = true;
  bool repeats_kv = false;              // keys and values are brought to the full head count
  bool copies_repeated_heads = true;    // repeating a head copies it
  bool copies_keys_and_values = false;  // even where they have every head already
  bool keeps_score_buffer = false;      // attention that keeps its scores holds one more square throughout
  double saved_mask = 0;  // a mask of numbers that attention keeps, in tensors of the hidden state's size
  bool copies_values = false;    // values are copied out of the fused projection, which can then be freed
  bool pads_values = false;      // a fused kernel takes only values that are as wide as the keys
  double attention_copies = 0;   // layout changes around attention, in tensors of the queries' size
  bool softmax_in_fp32 = false;  // attention that keeps its scores widens them for the softmax
  std::int64_t longest_fused_softmax = 1 << 30;  // in tokens

  bool builds_mtp_layers = false;    // it trains the prediction modules that a config.json names
  bool mamba_norm_in_kernel = true;  // Mamba-2's fused kernel runs its gated norm again in the backward

  // The loss.
  LossKernel loss = LossKernel::Fp32InPlace;
  LossKernel fused_loss = LossKernel::HalfInPlace;
  LogProbs log_probs = LogProbs::Loss;
  bool holds_logits = false;           // the caller keeps the 16-bit logits until the loss is known
  bool keeps_logits = false;           // and until their gradient is
  bool copies_shifted_logits = false;  // a preference loss copies each model's logits to drop the last token
  bool widens_chunked_head = false;    // each chunk of an unfused loss multiplies by an fp32 copy of the head

  // Experts.
  double router_launches = 1;         // kernels in a router, with its masks, counts and balance loss
  double fused_router_launches = 1;   // the same under `fused.router`
  double expert_launches = 0;         // further launches for each local expert in each of their matmuls
  double dispatch_passes = 1;         // over the routed tokens, to sort them by expert and back
  double fused_dispatch_passes = 1;   // the same where they are sorted only on arrival, as by DeepEP
  double unfused_permute_passes = 0;  // further passes without `fused.permute`: index_select and scatter_add
  double routing_spread = 0;  // a learned router's standard deviation of the experts' loads, over their mean
  bool weighs_activations = false;  // routing weights scale an expert's activation, not its output
  double extra_saved_routed = 0;    // tensors of the routed tokens' size that a layer keeps beyond its ops'

  bool fp8_activation_input = false;   // under fp8, a fused gated activation saves its input in fp8
  bool shards_scales = false;          // ZeRO 3 shards a quantized weight's scales with it
  bool placeholder_gradients = false;  // there is a dummy gradient for each distinct shape of weight

  bool borrows_towers =
      false;  // a tower that it does not split is Transformers' own, and is never recomputed

  // Tensor parallelism. A buffer holds a rank's tokens by the hidden size.
  bool keeps_gathered_input = false;   // a sequence-parallel input is saved whole, and not gathered again
  double gather_buffers = 0;           // that sequence parallelism gathers into
  double overlap_gather_buffers = 0;   // that `overlap.tp` takes from the driver, in the type of matmuls
  double overlap_scatter_buffers = 0;  // the same in 16 bits

  friend auto operator<=>(const Implementation&, const Implementation&) = default;
};

struct Lora {
  std::int64_t rank = 0;
  EnumSet<LoraTarget> targets;
  DType base_dtype = DType::Bf16;  // of the frozen weights, as they are loaded
  bool double_quant = false;       // the scales of a 4-bit base are quantized too
  bool quantize_experts = false;   // the experts are linear modules, which bitsandbytes converts
  bool dropout = false;            // each adapter's input passes through dropout
  bool upcast = false;  // what is not quantized becomes fp32, as by PEFT's prepare_model_for_kbit_training
  bool dora = false;    // each adapted matrix also learns the length of its columns
  EnumSet<SavedModule> modules_to_save;
  friend auto operator<=>(const Lora&, const Lora&) = default;
};

/// Quantization-aware training: what a linear layer rounds before it multiplies.
struct FakeQuant {
  std::optional<Quantizer> weights;
  std::optional<Quantizer> inputs;
  int head_copies = 1;  // how often a pass rounds the head: once for each chunk of the loss that calls it
  friend auto operator<=>(const FakeQuant&, const FakeQuant&) = default;
};

/// Kernels that each stand for several of PyTorch's. None: as the framework writes that part.
struct FusedKernels {
  std::optional<bool> rope;
  std::optional<bool> activation;
  std::optional<bool> lora;
  std::optional<bool> router;
  std::optional<bool> permute;
  std::optional<bool> grouped_mlp;
  std::optional<bool> accumulation;
  friend auto operator<=>(const FusedKernels&, const FusedKernels&) = default;
};

/// The axes from the fastest-varying to the slowest.
using RankOrder = std::array<Axis, 5>;
inline constexpr RankOrder kUsualRankOrder{Axis::Tp, Axis::Cp, Axis::Ep, Axis::Dp, Axis::Pp};

/// How a model is split over the ranks of one pipeline stage.
struct StageSplit {
  std::int64_t tp = 1;
  std::int64_t cp = 1;
  std::int64_t dp = 1;
  std::int64_t ep = 1;
  std::int64_t etp = 1;
  std::int64_t shard_group = 1;  // divides dp * cp
  bool sequence_parallel = false;
  bool overlaps_tp = false;
  CpComm cp_comm = CpComm::Ring;
  MoeDispatcher moe_dispatcher = MoeDispatcher::AllToAll;
  std::optional<DType> moe_dispatch_dtype;
  RankOrder order = kUsualRankOrder;
  friend auto operator<=>(const StageSplit&, const StageSplit&) = default;
};

/// Which scores attention computes.
struct AttentionSpan {
  std::int64_t seq_len = 1;
  std::int64_t document_len = 0;  // 0: the whole sequence
  bool causal = true;
  friend auto operator<=>(const AttentionSpan&, const AttentionSpan&) = default;
};

/// The last two compute and keep the whole matrix of scores.
enum class AttentionForm : std::uint8_t { Fused, FusedSoftmax, Unfused };

/// The parts of each layer that CUDA graphs capture.
struct Captured {
  bool mixer = false;
  bool mlp = false;     // a dense one
  bool router = false;  // with the shared expert
  bool layer = false;   // all of it in one graph, but for experts that wait for the host
  bool step = false;    // everything, so nothing waits for the host
  friend auto operator<=>(const Captured&, const Captured&) = default;
};

/// Transformers' balance loss, in the form that holds the choices of all layers at once.
enum class RouterLoss : std::uint8_t {
  None,
  OneHot,
  MaskedOneHot,  // the model is given a mask for padding
};

constexpr auto names_of(RouterLoss /*tag*/) {
  using enum RouterLoss;
  return std::to_array<Named<RouterLoss>>(
      {{"none", None}, {"one_hot", OneHot}, {"masked_one_hot", MaskedOneHot}});
}

/// What a pass computes from the last hidden state.
enum class Scoring : std::uint8_t {
  NextToken,     // the cross-entropy
  LogProbs,      // the log-probability of each given token
  Entropy,       // the same, and the entropy of each position
  EntropyBonus,  // the same, where the entropy is part of the loss and a compiled kernel
  EagerEntropyBonus,
  Preference,        // the same, beside a reference's
  OnlinePreference,  // the same, with no entropy to log
  Divergence,        // the Jensen-Shannon divergence from a teacher's logits
  Score,             // one number for each token, and no logits: a reward model or a critic
  Embedding,         // the hidden state itself; the head is held, and does not run
  TwoTokens,         // the logits of "yes" and "no" alone, as in a generative reranker
};

/// Memory that other phases of a step leave on each GPU.
struct Resting {
  Bytes weights;
  Bytes optimizer;  // with the gradients' buffers
  Bytes engine;     // the inference engine's, which PyTorch's allocator does not see
  friend auto operator<=>(const Resting&, const Resting&) = default;
};

/// The place of one pass in a step that runs several models. The defaults are those of plain training.
struct PassContext {
  Scoring scoring = Scoring::NextToken;
  double scored_positions = 1;  // the share of the positions that get logits
  bool fp32_weights = false;    // though it does not train
  bool uneven_samples = false;  // rows are padded, or hold several samples
  bool wide_logits = false;     // the model returns its logits in fp32
  Resting resting;
  Bytes
      inner_pass;  // the peak of another model's forward, which runs between this one's forward and backward
  friend auto operator<=>(const PassContext&, const PassContext&) = default;
};

struct BuildOptions {
  Mode mode = Mode::Train;
  std::int64_t micro_batch = 1;
  AttentionSpan span;
  StageSplit split;
  Precision precision;
  bool fp8_weights = false;      // the matrices of fp8 matmuls have no 16-bit copy
  bool fp32_embeddings = false;  // and all other weights but the layers' matrices
  std::optional<Lora> lora;
  AttentionForm attention = AttentionForm::Fused;
  bool sdpa =
      false;  // Transformers calls PyTorch's own function, which takes what is hidden as a square mask
  FusedKernels fused;
  bool fused_norm = true;
  bool handwritten = false;  // LayerNorm and GELU are chains of PyTorch's plain ops
  bool autocast = true;
  bool fused_mixers = true;
  FusedLoss fused_loss = FusedLoss::Off;
  int loss_chunks = 1;
  std::optional<DType> loss_dtype;  // none: fp32
  bool label_smoothing = false;
  RouterLoss router_loss = RouterLoss::None;
  int mlp_chunks = 1;
  EnumSet<Fp8Module> fp8_modules;
  Captured captured;
  std::optional<double> moe_imbalance = 1;  // none: that of a learned router
  std::optional<double> moe_capacity_factor;
  int mask_loaders = 0;        // of the embedding and the head, how many load a square attention mask
  bool caches_casts = false;   // autocast holds copies of the layers' weights that autograd does not
  bool non_reentrant = false;  // autograd is on in the first forward of a recomputed layer too
  bool twin_layers = false;    // each kind of layer is built a second time, to be recomputed
  Implementation framework;
  TowerInputs inputs;
  EnumSet<ModelPart> frozen;
  std::optional<int> trained_layers;  // the last; none: all
  bool input_gradient = true;         // false: the backward ends at the first of them
  bool returns_logits = false;        // to the first stage, as under a device map
  FakeQuant fake_quant;
  PassContext pass;
  friend auto operator<=>(const BuildOptions&, const BuildOptions&) = default;
};

}  // namespace rankcast
