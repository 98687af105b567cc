// The keys of `rollout`: the lengths of prompts and completions, and the engine's GPUs.
#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "job/limits.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

bool settle_rollout_lengths(Draft& draft) {
  constexpr std::int64_t kUsualPrompt =
      512;  // max_prompt_length in verl's trainer/config/data/legacy_data.yaml
  const Training& t = draft.job.training;
  draft.fill<&Rollout::prompt_len>(std::clamp<std::int64_t>(t.seq_len / 2, 1, kUsualPrompt),
                                   "half of seq_len, and at most 512");
  const Rollout& r = *draft.job.rollout;
  if (r.prompt_len >= t.seq_len) {
    return draft.refuse<&Rollout::prompt_len, &Training::seq_len>(
        "rollout.prompt_len = {} leaves no completion in seq_len = {}, which counts both; raise seq_len",
        r.prompt_len, t.seq_len);
  }
  const std::int64_t longest = t.seq_len - r.prompt_len;
  const std::int64_t mean = t.mean_seq_len.value_or(t.seq_len);
  if (draft.has<&Rollout::mean_completion_len>() && t.mean_seq_len)
    draft.fill<&Rollout::mean_prompt_len>(
        std::clamp<std::int64_t>(mean - r.mean_completion_len, 1, r.prompt_len), "mean_seq_len");
  draft.fill<&Rollout::mean_prompt_len>(std::max<std::int64_t>(1, r.prompt_len * mean / t.seq_len),
                                        "prompt_len, as full as a sample");
  draft.fill<&Rollout::mean_completion_len>(std::clamp<std::int64_t>(mean - r.mean_prompt_len, 1, longest),
                                            t.mean_seq_len ? "mean_seq_len" : "the longest completion");
  if (r.mean_prompt_len > r.prompt_len) {
    return draft.refuse<&Rollout::mean_prompt_len>(
        "rollout.mean_prompt_len = {} is above prompt_len = {}; lower it", r.mean_prompt_len, r.prompt_len);
  }
  return r.mean_completion_len <= longest ||
         draft.refuse<&Rollout::mean_completion_len>(
             "rollout.mean_completion_len = {} is above seq_len - prompt_len = {}; lower it",
             r.mean_completion_len, longest);
}

bool settle_engine(Draft& draft) {
  const Job& job = draft.job;
  const Rollout& r = *job.rollout;
  const std::int64_t gpus = r.gpus > 0 ? r.gpus : job.cluster->ranks();
  const std::int64_t possible = std::gcd(gpus, job.model->heads);
  if (r.engine == RolloutEngine::Transformers) {
    if ((r.tp > 1 && draft.spec().states<&Rollout::tp>()) || r.gpus > 0) {
      return draft.refuse<&Rollout::gpus, &Rollout::tp>(
          "rollout.engine = transformers generates with the trained model, on each GPU alone; use engine = "
          "vllm, or leave tp and gpus out");
    }
    if (r.tp > 1) draft.replace<&Rollout::tp>(1, "the engine");
  }
  if (!draft.spec().states<&Rollout::tp>() && possible % r.tp != 0)
    draft.replace<&Rollout::tp>(std::gcd(possible, r.tp), "the GPUs and the heads");
  const std::int64_t node = job.cluster->gpus_per_node;
  if (possible % r.tp == 0 && (r.tp <= node || r.tp % node == 0)) return true;
  return draft.refuse<&Rollout::tp>(
      "rollout.tp = {} must divide the engine's {} GPUs and heads = {}, and above a node be whole nodes; use "
      "{}",
      r.tp, gpus, job.model->heads, Divisors{possible, r.tp});
}

void settle_max_len(Draft& draft) {
  constexpr std::int64_t kUsualContext = 131072;  // that of Llama 3.1, Gemma 3 and gpt-oss
  std::optional<std::int64_t>& max_len = draft.job.rollout->max_len;
  if (max_len != 0) return;
  max_len = parse_integer(constants_of(*draft.job.model)["context"]);
  if (!max_len) {
    draft.warn(
        "the engine wants room for the model's whole context, which is not known and is taken as {} tokens; "
        "state rollout.max_len",
        kUsualContext);
  }
  max_len = std::clamp(max_len.value_or(kUsualContext), draft.job.training.seq_len, kLongestSequence);
}

}  // namespace

bool settle_rollout(Draft& draft) {
  const Training& t = draft.job.training;
  if (draft.job.model->towers.encoder || !t.causal) {
    return draft.refuse<&Training::method>(
        "method = {} generates, which is modelled for causal decoders only; use another method",
        name_of(t.method));
  }
  if (!draft.has<&Rollout::mean_completion_len>() && !t.mean_seq_len) {
    draft.warn(
        "no mean length is stated, so the time is for completions that all reach the limit; state "
        "rollout.mean_completion_len");
  }
  if (t.method == Method::Distill && draft.job.rollout->engine == RolloutEngine::Transformers &&
      !draft.spec().states<&Rollout::max_seqs>())
    draft.replace<&Rollout::max_seqs>(t.micro_batch, "micro_batch");
  if (!settle_rollout_lengths(draft) || !settle_engine(draft)) return false;
  settle_max_len(draft);
  const Rollout& r = *draft.job.rollout;
  if (t.mean_seq_len && (*t.mean_seq_len < r.mean_completion_len ||
                         *t.mean_seq_len > 2 * (r.mean_prompt_len + r.mean_completion_len))) {
    return draft.refuse<&Training::mean_seq_len>(
        "mean_seq_len = {} contradicts the rollout's means, {} + {}; leave it out", *t.mean_seq_len,
        r.mean_prompt_len, r.mean_completion_len);
  }
  if (r.max_len.value_or(t.seq_len) < r.prompt_len) {
    return draft.refuse<&Rollout::max_len>("rollout.max_len = {} is below prompt_len = {}; raise it",
                                           r.max_len.value_or(0), r.prompt_len);
  }
  if (t.global_batch % r.generations != 0 && draft.spec().states<&Training::global_batch>())
    draft.warn("global_batch = {} counts completions, but is no multiple of rollout.generations = {}",
               t.global_batch, r.generations);
  if (t.method == Method::Distill) return true;
  return draft.job.rollout->on_policy == 1 ||
         draft.refuse<&Rollout::on_policy>("method = {} generates every batch; remove rollout.on_policy",
                                           name_of(t.method));
}

}  // namespace rankcast
