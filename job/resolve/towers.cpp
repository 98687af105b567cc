// The keys that feed a model's towers and its encoder, and the parts that a job freezes.
#include <algorithm>
#include <numeric>

#include "job/limits.h"
#include "job/resolve/draft.h"
#include "model/tower.h"

namespace rankcast {
namespace {

/// The largest square whose images fit into the sequence: nothing that a dataset holds can then cost much
/// more.
ImageSize largest_fitting_image(const Job& job) {
  constexpr std::int64_t kLongestSide = 4096;  // of Qwen3-VL's processor, which allows the most
  const std::int64_t step = job.model->towers.vision->patch_size * job.model->towers.vision->merge;
  TowerInputs inputs = tower_inputs(job.training);
  for (std::int64_t side = kLongestSide / step * step; side > 0; side -= step) {
    inputs.image_size = {side, side};
    if (tower_tokens(*job.model, inputs) <= job.training.seq_len) break;
  }
  return inputs.image_size;
}

bool settle_images(Draft& draft) {
  const Training& t = draft.job.training;
  const Tower* vision = draft.job.model->towers.vision.get();
  if (vision == nullptr) {
    return t.images == 0 ||
           draft.refuse<&Training::images>(
               "images = {}, but the model has no vision tower; use 0, or a model with one", t.images);
  }
  if (!draft.has<&Training::images>()) {
    draft.warn(
        "the vision tower is held but does not run, as samples have no images; state images and image_size, "
        "or set model.vision to false where only the language model is loaded");
  }
  if (t.images == 0 || t.image_size || !follows_image_size(*vision)) return true;
  draft.fill<&Training::image_size>(largest_fitting_image(draft.job),
                                    "the largest that seq_len has room for");
  draft.warn(
      "image_size is not stated, so the images are taken as the largest that seq_len = {} has room for, {} "
      "pixels on a side",
      t.seq_len, t.image_size->height);
  return true;
}

bool settle_encoder(Draft& draft) {
  const Training& t = draft.job.training;
  const Tower* encoder = draft.job.model->towers.encoder.get();
  if (encoder == nullptr) {
    return !t.source_len || draft.refuse<&Training::source_len>(
                                "source_len = {}, but the model has no encoder; leave it out", *t.source_len);
  }
  const std::int64_t positions = encoder->stack.max_positions;
  const bool is_fixed = encoder->mel_bins > 0;
  draft.fill<&Training::source_len>(is_fixed ? positions : t.seq_len, is_fixed ? "the model" : "seq_len");
  if (is_fixed && t.source_len != positions) {
    return draft.refuse<&Training::source_len>(
        "source_len = {}, but this encoder pads all sound to {} positions; leave it out", *t.source_len,
        positions);
  }
  if (encoder->stack.position == Position::Learned && *t.source_len > positions) {
    return draft.refuse<&Training::source_len>(
        "source_len = {} is above the encoder's {} learned positions; lower it", *t.source_len, positions);
  }
  return draft.job.parallel.cp == 1 ||
         draft.refuse<&Parallel::cp>("cp = {} is not modelled for a model with an encoder; use cp = 1",
                                     draft.job.parallel.cp);
}

/// A bias on the scores rules out the fused kernels (`_supports_flash_attn` in Transformers' modeling_t5.py).
bool settle_relative_positions(Draft& draft) {
  const Transformer& model = *draft.job.model;
  const bool is_relative =
      model.position == Position::Relative ||
      (model.towers.encoder && model.towers.encoder->stack.position == Position::Relative);
  const AttentionKernel kernel = draft.job.training.attention;
  if (!is_relative || keeps_scores(kernel) || kernel == AttentionKernel::Sdpa) return true;
  if (draft.spec().states<&Training::attention>()) {
    return draft.refuse<&Training::attention>(
        "attention = {} cannot add the bias of relative positions to its scores; use unfused",
        name_of(kernel));
  }
  draft.replace<&Training::attention>(AttentionKernel::Unfused, "the model's relative positions");
  return true;
}

bool settle_frozen(Draft& draft) {
  using enum ModelPart;
  const Training& t = draft.job.training;
  const Towers& towers = draft.job.model->towers;
  if (t.lora && (towers.vision || towers.audio)) {
    EnumSet<ModelPart> parts;
    if (towers.vision) parts.insert(Vision);
    if (towers.audio) parts.insert(Audio);
    parts.insert(Projector);
    draft.fill<&Training::frozen>(parts, "adapters go on the language model");
  }
  const auto is_trained = [&](ModelPart part, std::int64_t inputs) {
    return inputs > 0 && !(t.frozen.contains(part) && t.frozen.contains(Projector));
  };
  if (!t.frozen.contains(Language) || !trains(draft.job) || is_trained(Vision, t.images) ||
      is_trained(Audio, t.audio_seconds))
    return true;
  return draft.refuse<&Training::frozen>(
      "frozen leaves nothing to train; take language out of it, or give a tower that is not frozen some "
      "input");
}

bool check_tower_split(const Draft& draft, std::string_view name, const Transformer& stack) {
  const std::int64_t tp = draft.job.parallel.tp;
  const std::int64_t common = std::gcd(stack.heads, stack.ffn_hidden);
  if (common % tp == 0 && (stack.kv_heads % tp == 0 || tp % stack.kv_heads == 0)) return true;
  return draft.refuse<&Parallel::tp>("tp = {} does not divide the {}'s {} heads and ffn_hidden = {}; use {}",
                                     tp, name, stack.heads, stack.ffn_hidden,
                                     Divisors{std::gcd(common, stack.kv_heads), tp});
}

/// A generous bound on the bytes of a tower's activations, as `check_size` has for the decoder's.
bool has_countable_activations(const Job& job, const Tower* tower, double sequences, double rows) {
  if (tower == nullptr) return true;
  constexpr double kBytesPerUnit = 32;
  const Transformer& stack = tower->stack;
  const Training& t = job.training;
  const double joined = tower->joins_images ? real(t.micro_batch) * sequences : 1;
  const double width =
      real(stack.hidden * tower->feature_layers + stack.ffn_hidden + stack.heads * stack.head_dim) +
      real(stack.heads) * rows * joined + real(job.model->hidden);
  return real(t.micro_batch) * real(std::max(job.parallel.dp, t.grad_accum)) * sequences * rows * width *
             real(stack.layers + tower->gated_layers) * kBytesPerUnit <=
         kMostActivationBytes;
}

bool check_tower_sizes(const Draft& draft) {
  const Job& job = draft.job;
  const Towers& towers = job.model->towers;
  const TowerInputs inputs = tower_inputs(job.training);
  if (const std::int64_t tokens = tower_tokens(*job.model, inputs); tokens > job.training.seq_len) {
    return draft.refuse<&Training::images, &Training::audio_seconds>(
        "images and sound take {} tokens of a sample, which are part of seq_len = {}; raise seq_len, or "
        "lower images, "
        "image_size or audio_seconds",
        tokens, job.training.seq_len);
  }
  const ImageLayout image = towers.vision ? image_layout(*towers.vision, inputs.image_size) : ImageLayout();
  if (has_countable_activations(job, towers.vision.get(), real(inputs.images * image.sequences),
                                real(image.rows)) &&
      has_countable_activations(job, towers.audio.get(), 1,
                                real(inputs.audio_seconds * kAudioTokensASecond)) &&
      has_countable_activations(job, towers.encoder.get(), 1, real(inputs.source_len)))
    return true;
  return draft.refuse<&Training::images, &Training::source_len, &Training::audio_seconds>(
      "the input of a tower or the encoder makes activations too large to count, above 2^62 bytes; lower it, "
      "or "
      "micro_batch");
}

}  // namespace

bool settle_towers(Draft& draft) {
  const Towers& towers = draft.job.model->towers;
  const Training& t = draft.job.training;
  if (t.audio_seconds > 0 && !towers.audio) {
    return draft.refuse<&Training::audio_seconds>(
        "audio_seconds = {}, but the model has no audio tower; use 0, or a model with one", t.audio_seconds);
  }
  const bool splits_vision = towers.vision && towers.vision->tensor_parallel;
  return settle_images(draft) && settle_encoder(draft) && settle_relative_positions(draft) &&
         settle_frozen(draft) &&
         (!splits_vision || check_tower_split(draft, "vision tower", towers.vision->stack)) &&
         (!towers.encoder || check_tower_split(draft, "encoder", towers.encoder->stack)) &&
         check_tower_sizes(draft);
}

}  // namespace rankcast
