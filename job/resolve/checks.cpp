// What no framework can run: a type or kernel that the GPU lacks, and a layout that does not divide the
// model.
#include <algorithm>
#include <numeric>

#include "job/limits.h"
#include "job/methods/batches.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

constexpr int kBlackwell = 100;

bool check_gpu(const Draft& draft, const Gpu& gpu) {
  const Training& t = draft.job.training;
  if (gpu.peak(t.precision).value == 0) {
    const DType half = gpu.peak(DType::Bf16).value > 0 ? DType::Bf16 : DType::Fp16;
    const DType other = t.precision == DType::Tf32 ? DType::Fp32 : half;
    return draft.refuse<&Training::precision>("precision = {0}, but {1} has no {0} matmuls; use {2}",
                                              name_of(t.precision), gpu.name, name_of(other));
  }
  if (t.precision == DType::Fp8 && t.fp8_recipe == Fp8Recipe::Mx && gpu.generation < kBlackwell) {
    return draft.refuse<&Training::fp8_recipe>(
        "fp8_recipe = mx needs Blackwell or later, not {}; use tensorwise, rowwise or blockwise", gpu.name);
  }
  if (gpu.generation < least_generation(t.attention)) {
    const bool has_flash2 = gpu.generation >= least_generation(AttentionKernel::Flash2);
    return draft.refuse<&Training::attention>(
        "attention = {} does not run on {}; use {}", name_of(t.attention), gpu.name,
        has_flash2 ? "flash2 or cudnn" : "flash1, fused_softmax or unfused");
  }
  return true;
}

bool check_heads(const Draft& draft) {
  const Transformer& model = *draft.job.model;
  const Parallel& p = draft.job.parallel;
  if (model.heads % p.tp != 0) {
    return draft.refuse<&Parallel::tp>("tp = {} does not divide heads = {}; use {}", p.tp, model.heads,
                                       Divisors{model.heads, p.tp});
  }
  if (model.kv_heads % p.tp != 0 && p.tp % model.kv_heads != 0) {
    return draft.refuse<&Parallel::tp>("tp = {} is neither a divisor nor a multiple of kv_heads = {}; use {}",
                                       p.tp, model.kv_heads, Divisors{model.kv_heads, p.tp});
  }
  if (p.cp_comm == CpComm::AllToAll && model.heads / p.tp % p.cp != 0) {
    return draft.refuse<&Parallel::cp>(
        "cp = {} does not divide the {} heads of a rank, which cp_comm = all_to_all splits; use {}, or "
        "cp_comm = ring",
        p.cp, model.heads / p.tp, Divisors{model.heads / p.tp, p.cp});
  }
  return true;
}

bool check_widths(const Draft& draft) {
  const Transformer& model = *draft.job.model;
  const Parallel& p = draft.job.parallel;
  const auto divides = [&](std::string_view name, std::int64_t width) {
    return width % p.tp == 0 ||
           draft.refuse<&Parallel::tp>("tp = {} does not divide {} = {}; use {}", p.tp, name, width,
                                       Divisors{std::gcd(width, model.heads), p.tp});
  };
  if (!model.moe) return divides("ffn_hidden", model.ffn_hidden);
  const Moe& moe = *model.moe;
  if (moe.ffn_hidden % p.etp != 0) {
    return draft.refuse<&Parallel::etp, &Parallel::tp>("etp = {} does not divide moe.ffn_hidden = {}; use {}",
                                                       p.etp, moe.ffn_hidden,
                                                       Divisors{moe.ffn_hidden, p.etp});
  }
  const bool has_dense_layers = moe.dense_layers > 0 || moe.every > 1 || !moe.dense_at.empty();
  return divides("moe.shared_ffn_hidden", moe.shared_ffn_hidden) &&
         (!has_dense_layers || divides("ffn_hidden", model.ffn_hidden));
}

bool check_sequence(const Draft& draft) {
  const Transformer& model = *draft.job.model;
  const Training& t = draft.job.training;
  const Parallel& p = draft.job.parallel;
  // Each rank takes one early and one late piece, which evens out the causal mask.
  const bool zigzag = p.cp > 1 && p.cp_comm != CpComm::AllToAll;
  const std::int64_t pieces = zigzag ? 2 * p.cp : p.cp;
  const std::int64_t shards = p.sequence_parallel ? p.tp * p.cp : 1;
  const Multiples lengths{std::lcm(pieces, shards), t.seq_len};
  if (t.seq_len % pieces != 0) {
    return draft.refuse<&Training::seq_len>(
        "seq_len = {} does not divide into the {} pieces that cp = {} needs; use {}", t.seq_len, pieces, p.cp,
        lengths);
  }
  if (t.seq_len % shards != 0) {
    return draft.refuse<&Training::seq_len>(
        "seq_len = {} does not divide by tp * cp = {} under sequence_parallel; use {}", t.seq_len, shards,
        lengths);
  }
  if (t.document_len > t.seq_len) {
    return draft.refuse<&Training::document_len>(
        "document_len = {} is above seq_len = {}; lower it, or leave it out", t.document_len, t.seq_len);
  }
  if (model.position == Position::Learned && t.seq_len > model.max_positions) {
    return draft.refuse<&Training::seq_len>(
        "seq_len = {} is above the model's {} learned positions; lower it, or raise model.max_positions",
        t.seq_len, model.max_positions);
  }
  return true;
}

bool check_sharding(const Draft& draft) {
  const Parallel& p = draft.job.parallel;
  if (p.dp * p.cp % p.shard_group == 0) return true;
  return draft.refuse<&Parallel::shard_group>("shard_group = {} does not divide dp * cp = {} * {}; use {}",
                                              p.shard_group, p.dp, p.cp,
                                              Divisors{p.dp * p.cp, p.shard_group});
}

bool check_lora(const Draft& draft) {
  const std::optional<Lora>& lora = draft.job.training.lora;
  if (!lora) return true;
  if (lora->rank == 0)
    return draft.refuse<&Lora::targets, &Lora::base_dtype>("lora has no rank; state one, such as 16");
  return !lora->targets.empty() ||
         draft.refuse<&Lora::targets>("lora.targets is empty; name some, such as [q, v]");
}

bool check_run_length(const Draft& draft) {
  const Training& t = draft.job.training;
  if ((t.tokens && (t.steps || t.samples)) || (t.steps && t.samples)) {
    return draft.refuse<&Training::samples, &Training::steps>(
        "{} and {} both give the length of the run; keep one", t.tokens ? "tokens" : "steps",
        t.samples ? "samples" : "steps");
  }
  if (t.epochs != 1 && !t.samples) {
    return draft.refuse<&Training::epochs>("epochs = {} has nothing to multiply; state samples too",
                                           t.epochs);
  }
  return true;
}

/// A generous bound on the bytes of one microbatch over all ranks, and on those that one rank may hold.
bool check_size(const Draft& draft) {
  const Transformer& model = *draft.job.model;
  const Training& t = draft.job.training;
  const Parallel& p = draft.job.parallel;
  double width = real(model.hidden) + real(model.ffn_hidden) + real(model.heads) * real(model.head_dim);
  if (t.loader_mask) width += real(t.seq_len);
  const double keys = real(t.seq_len) * real(rows_attended_as_one(t));
  if (t.attention >= AttentionKernel::Sdpa)
    width += keeps_scores(t.attention) ? real(model.heads) * keys : keys;
  if (model.moe) {
    const double copies =
        real(model.moe->top_k) * std::max(t.moe_imbalance.value_or(1), t.moe_capacity_factor.value_or(1));
    width += copies * real(model.hidden + model.moe->ffn_hidden);
  }
  const double held = p.pp > 1 || p.schedule != ScheduleKind::OneFOneB ? real(t.grad_accum) : 1;
  const double per_token =
      std::max(real(p.dp) * (width + real(model.vocab)), held * (width * model.layers + real(model.vocab)));
  constexpr double kBytesPerUnit = 32;
  if (real(t.micro_batch) * real(t.seq_len) * per_token * kBytesPerUnit <= kMostActivationBytes) return true;
  return draft.refuse<&Training::seq_len>(
      "seq_len = {} with micro_batch = {} makes activations too large to count, above 2^62 bytes; lower one "
      "of them",
      t.seq_len, t.micro_batch);
}

void warn_of_idle_keys(Draft& draft) {
  const Training& t = draft.job.training;
  if (t.recompute == Recompute::Selective && !keeps_scores(t.attention)) {
    draft.warn(
        "recompute = selective saves next to nothing with attention = {}, which keeps no score matrix; use "
        "op (torchtitan's \"selective\") or full",
        name_of(t.attention));
  }
  if (t.recompute_layers && t.recompute == Recompute::None) {
    draft.warn("recompute_layers = {} has no effect with recompute = none", *t.recompute_layers);
  }
  if (!draft.job.model->moe && (t.moe_imbalance.value_or(1) != 1 || t.moe_capacity_factor)) {
    draft.warn("moe_imbalance and moe_capacity_factor have no effect: the model has no experts");
  }
  const Parallel& p = draft.job.parallel;
  if (draft.job.model->moe && t.moe_imbalance.value_or(1) != 1 && (p.ep == 1 || t.moe_capacity_factor)) {
    draft.warn(
        "moe_imbalance has no effect with ep = 1 or a capacity factor: every rank then has the same load");
  }
  if (!draft.job.model->moe &&
      (t.recompute_modules.contains(Module::Moe) || t.recompute_modules.contains(Module::MoeAct))) {
    draft.warn("recompute_modules moe and moe_act have no effect: the model has no experts");
  }
  if (t.fp8_recipe != Fp8Recipe::Tensorwise && t.precision != DType::Fp8) {
    draft.warn("fp8_recipe = {} has no effect with precision = {}", name_of(t.fp8_recipe),
               name_of(t.precision));
  }
}

void warn_of_adapted_experts(Draft& draft) {
  const std::optional<Lora>& lora = draft.job.training.lora;
  if (!lora || !draft.job.model->moe) return;
  const auto is_target = [&](LoraTarget target) { return lora->targets.contains(target); };
  if (!is_target(LoraTarget::Gate) && !is_target(LoraTarget::Up) && !is_target(LoraTarget::Down)) return;
  draft.warn(
      "LoRA on experts is priced with kernels of its own for each expert, which can make a step slower than "
      "full "
      "training and which no measured run confirms; lora.targets = [q, k, v, o] leaves the experts out");
}

}  // namespace

bool check_hardware(Draft& draft) {
  return std::ranges::all_of(draft.job.cluster->gpus, [&](const Gpu& gpu) { return check_gpu(draft, gpu); });
}

bool check_model(Draft& draft) {
  warn_of_idle_keys(draft);
  warn_of_idle_choices(draft);
  warn_of_adapted_experts(draft);
  return check_layer_parts(draft) && check_heads(draft) && check_widths(draft) && check_sequence(draft) &&
         check_sharding(draft) && check_lora(draft) && check_run_length(draft) && check_size(draft);
}

}  // namespace rankcast
