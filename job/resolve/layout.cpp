// The parallel degrees and the batch sizes, which fix each other.
#include <numeric>

#include "job/limits.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

bool settle_dp(Draft& draft) {
  const Parallel& p = draft.job.parallel;
  const std::int64_t gpus = draft.job.cluster->ranks();
  const std::int64_t replica = p.tp * p.pp * p.cp;
  if (gpus % replica != 0) {
    return draft.refuse<&Parallel::tp, &Parallel::pp, &Parallel::cp>(
        "tp * pp * cp = {} * {} * {} = {} does not divide the GPU count, {}; make the product {}, or use {} "
        "GPUs",
        p.tp, p.pp, p.cp, replica, gpus, Divisors{gpus, replica}, Multiples{replica, gpus});
  }
  draft.fill<&Parallel::dp>(gpus / replica, "the GPUs that tp, pp and cp leave");
  if (p.dp != gpus / replica) {
    return draft.refuse<&Parallel::dp>(
        "dp = {} does not match the GPU count, {}, with tp = {}, pp = {} and cp = {}; use dp = {}, or leave "
        "it out",
        p.dp, gpus, p.tp, p.pp, p.cp, gpus / replica);
  }
  return true;
}

bool settle_experts(Draft& draft) {
  Parallel& p = draft.job.parallel;
  const std::optional<Moe>& moe = draft.job.model->moe;
  if (!moe) {
    if (p.ep > 1)
      return draft.refuse<&Parallel::ep>("ep = {}, but the model has no experts; use ep = 1", p.ep);
    if (p.etp > 1) draft.warn("etp = {} has no effect: the model has no experts", p.etp);
    p.etp = 1;
    return true;
  }
  draft.fill<&Parallel::etp>(p.tp, "tp");
  const std::int64_t stage = p.dp * p.cp * p.tp;
  if (stage % p.etp != 0) {
    return draft.refuse<&Parallel::etp>("etp = {} does not divide the {} GPUs of a pipeline stage; use {}",
                                        p.etp, stage, Divisors{stage, p.etp});
  }
  const Divisors possible{std::gcd(moe->experts, stage / p.etp), p.ep};
  if (moe->experts % p.ep != 0) {
    return draft.refuse<&Parallel::ep>("ep = {} does not divide experts = {}; use {}", p.ep, moe->experts,
                                       possible);
  }
  if (stage % (p.ep * p.etp) != 0) {
    return draft.refuse<&Parallel::ep, &Parallel::etp>(
        "ep * etp = {} * {} does not divide the {} GPUs of a pipeline stage; lower etp, or use ep = {}", p.ep,
        p.etp, stage, possible);
  }
  return true;
}

bool convert_batch_tokens(Draft& draft) {
  Training& t = draft.job.training;
  if (!t.global_batch_tokens) return true;
  const std::int64_t tokens = *std::exchange(t.global_batch_tokens, std::nullopt);
  if (tokens % t.seq_len != 0) {
    return draft.refuse<&Training::global_batch_tokens>(
        "global_batch_tokens = {} is not a whole number of sequences of seq_len = {}; use {}", tokens,
        t.seq_len, Multiples{t.seq_len * draft.job.parallel.dp, tokens});
  }
  if (tokens / t.seq_len > kLargestBatch) {
    return draft.refuse<&Training::global_batch_tokens>(
        "global_batch_tokens = {} is above the limit of {} sequences a step; lower it", tokens,
        kLargestBatch);
  }
  draft.fill<&Training::global_batch>(tokens / t.seq_len, "global_batch_tokens / seq_len");
  if (t.global_batch != tokens / t.seq_len) {
    return draft.refuse<&Training::global_batch_tokens>(
        "global_batch_tokens = {} is {} sequences, but global_batch = {}; keep one of the two", tokens,
        tokens / t.seq_len, t.global_batch);
  }
  return true;
}

/// Finds the other batch size where `global_batch` is known.
bool divide_global_batch(Draft& draft) {
  const Training& t = draft.job.training;
  const std::int64_t dp = draft.job.parallel.dp;
  const bool by_accum = draft.has<&Training::grad_accum>() && !draft.has<&Training::micro_batch>();
  if (!by_accum) draft.fill<&Training::micro_batch>(1, "the default");
  const std::string_view name = by_accum ? "grad_accum" : "micro_batch";
  const std::int64_t known = by_accum ? t.grad_accum : t.micro_batch;
  if (t.global_batch % dp != 0) {
    return draft.refuse<&Training::global_batch, &Training::global_batch_tokens>(
        "global_batch = {} does not divide among dp = {} ranks with {} = {}; use {}", t.global_batch, dp,
        name, known, Multiples{dp * known, t.global_batch});
  }
  const std::int64_t share = t.global_batch / dp;
  if (share % known != 0) {
    return draft.refuse<&Training::micro_batch, &Training::grad_accum>(
        "{0} = {1} does not divide global_batch / dp = {2} / {3} = {4}; use {0} = {5}, or global_batch = {6}",
        name, known, t.global_batch, dp, share, Divisors{share, known},
        Multiples{dp * known, t.global_batch});
  }
  draft.fill<&Training::micro_batch>(share / known, "global_batch / (grad_accum * dp)");
  draft.fill<&Training::grad_accum>(share / known, "global_batch / (micro_batch * dp)");
  if (t.grad_accum != share / t.micro_batch) {
    return draft.refuse<&Training::grad_accum>(
        "grad_accum = {} does not match global_batch / (micro_batch * dp) = {} / ({} * {}); use {}, or leave "
        "one of the three out",
        t.grad_accum, t.global_batch, t.micro_batch, dp, share / t.micro_batch);
  }
  return true;
}

bool multiply_batches(Draft& draft) {
  const Training& t = draft.job.training;
  const std::int64_t dp = draft.job.parallel.dp;
  draft.fill<&Training::micro_batch>(1, "the default");
  draft.fill<&Training::grad_accum>(1, "the default");
  if (t.micro_batch * t.grad_accum > kLargestBatch / dp) {
    return draft.refuse<&Training::grad_accum, &Training::micro_batch>(
        "micro_batch * grad_accum * dp = {} * {} * {} is above the limit of {} sequences a step; lower one "
        "of them",
        t.micro_batch, t.grad_accum, dp, kLargestBatch);
  }
  draft.fill<&Training::global_batch>(t.micro_batch * t.grad_accum * dp, "micro_batch * grad_accum * dp");
  return true;
}

bool check_batch_limits(const Draft& draft) {
  const Training& t = draft.job.training;
  if (t.grad_accum > kMostMicrobatches) {
    return draft.refuse<&Training::global_batch, &Training::global_batch_tokens>(
        "global_batch = {} makes {} microbatches a step, and the limit is {}; global_batch counts sequences, "
        "and global_batch_tokens counts tokens",
        t.global_batch, t.grad_accum, kMostMicrobatches);
  }
  if (t.micro_batch > kLargestDegree) {
    return draft.refuse<&Training::global_batch, &Training::global_batch_tokens>(
        "global_batch = {} makes microbatches of {} sequences, and the limit is {}; lower it, or raise "
        "grad_accum",
        t.global_batch, t.micro_batch, kLargestDegree);
  }
  return true;
}

}  // namespace

bool settle_degrees(Draft& draft) { return settle_dp(draft) && settle_experts(draft); }

bool settle_batches(Draft& draft) {
  if (!draft.has<&Training::seq_len>()) {
    return draft.refuse<>("training.seq_len is missing; state the tokens in a sequence, such as 4096");
  }
  return convert_batch_tokens(draft) &&
         (draft.has<&Training::global_batch>() ? divide_global_batch(draft) : multiply_batches(draft)) &&
         check_batch_limits(draft);
}

}  // namespace rankcast
