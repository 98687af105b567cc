// A replica of the engine is `rollout.tp` GPUs. Its prefill and its decoding step are programs like any
// other, over the tokens that they take in; reading the cache of the earlier tokens is one kernel beside
// them.
#include "job/methods/generation.h"

#include <algorithm>
#include <cmath>

#include "job/compile.h"
#include "job/methods/lengths.h"
#include "job/methods/passes.h"
#include "model/cache.h"
#include "model/program.h"

namespace rankcast {
namespace {

/// Decoding waits for memory and leaves the GPU far below its power limit, so kernels run as in a benchmark.
std::shared_ptr<const Cluster> unthrottled(Cluster cluster) {
  for (Gpu& gpu : cluster.gpus) gpu.sustained = {};
  return std::make_shared<const Cluster>(std::move(cluster));
}

/// vLLM and SGLang fuse what can be fused. Transformers generates with the modules that it trains.
Behaviour engine_behaviour(const Job& job) {
  Behaviour behaviour = job.behaviour;
  behaviour.fp32_weights = false;
  behaviour.step_host_us = 0;
  if (job.rollout->engine == RolloutEngine::Transformers) return behaviour;
  behaviour.step_host_us = behaviour.decode_step_us;
  static_cast<Implementation&>(behaviour) = {};
  static_cast<Policy&>(behaviour) = {};
  behaviour.elementwise_passes = behaviour.launch_factor = 1;
  behaviour.exposed_launch = 0;
  behaviour.kernel_launch_us = behaviour.collective_launch_us =
      job.rollout->cuda_graphs ? 0 : behaviour.decode_launch_us;
  return behaviour;
}

class Replica {
 public:
  Replica(const Job& job, LoweringCache* cache) : job_(job), tp_(job.rollout->tp), cache_(cache) {
    const bool is_eager = job.rollout->engine == RolloutEngine::Transformers;
    Transformer model = *job.model;
    model.mtp_layers = 0;
    plain_.model = std::make_shared<const Transformer>(std::move(model));
    plain_.cluster = cluster_of(job, tp_);
    decoding_ = unthrottled(*plain_.cluster);
    plain_.behaviour = engine_behaviour(job);
    plain_.parallel = {.tp = tp_, .etp = job.model->moe ? tp_ : 1, .layers_per_stage = {job.model->layers}};
    Training& t = plain_.training;
    t.mode = Mode::Predict;
    t.global_batch = t.micro_batch = t.grad_accum = 1;
    t.precision = compute_dtype(job);
    t.moe_imbalance = 1;
    if (!keeps_scores(job.training.attention)) t.attention = job.training.attention;
    if (!is_eager) return;
    t.lora = job.training.lora;
    t.fused_norm = job.training.fused_norm;
  }

  /// One pass over `tokens` in sequences of `length`. Only a sequence's last token gets logits.
  [[nodiscard]] Estimate pass(std::int64_t tokens, std::int64_t length) const {
    Job job = plain_;
    job.training.seq_len = round_up(tokens, tp_);
    job.training.document_len = std::min(length, job.training.seq_len);
    if (length > 1) {
      job.pass.scoring = Scoring::Score;
    } else {
      job.cluster = decoding_;
      if (job.model->moe) job.model = with_touched_experts(tokens);
    }
    return estimate(job, {}, cache_);
  }

  [[nodiscard]] Seconds cache_read(double sequences, double context) const {
    const Bytes traffic = scaled(cache_traffic(*job_.model, tp_, context), sequences);
    return isolated_time(job_.cluster->gpu(), Streaming{.traffic = traffic});
  }

 private:
  /// A decoding step reads only the experts that some token is routed to.
  [[nodiscard]] std::shared_ptr<const Transformer> with_touched_experts(std::int64_t tokens) const {
    Transformer model = *plain_.model;
    Moe& moe = *model.moe;
    const double missed = std::pow(1 - real(moe.top_k) / real(moe.experts), real(tokens));
    moe.experts = std::max<std::int64_t>(moe.top_k, std::llround(real(moe.experts) * (1 - missed)));
    return std::make_shared<const Transformer>(std::move(model));
  }

  const Job& job_;
  std::int64_t tp_;
  LoweringCache* cache_;
  Job plain_;
  std::shared_ptr<const Cluster> decoding_;
};

/// The time of a decoding step without its cache, simulated at batches that grow fourfold and linear between
/// them.
class StepTimes {
 public:
  StepTimes(const Replica& replica, std::int64_t most) {
    for (std::int64_t batch = 1; points_.empty() || points_.back().first < real(most); batch *= 4)
      points_.emplace_back(real(std::min(batch, most)), replica.pass(std::min(batch, most), 1).step_time);
  }

  [[nodiscard]] Seconds at(double batch) const {
    const auto above = std::ranges::lower_bound(points_, batch, {}, &std::pair<double, Seconds>::first);
    if (above == points_.begin()) return above->second;
    if (above == points_.end()) return points_.back().second;
    const auto& [smaller, time] = *std::prev(above);
    return time + (above->second - time) * ((batch - smaller) / (above->first - smaller));
  }

 private:
  std::vector<std::pair<double, Seconds>> points_;
};

/// The batch stays full while sequences wait, and then drains. Some replica has a completion of the longest
/// length, and holds up all the others. Transformers decodes every row until then.
Seconds decode_time(const Replica& replica, const Lengths& lengths, double longest, double sequences,
                    double running, bool drains) {
  const StepTimes steps(replica, static_cast<std::int64_t>(std::ceil(running)));
  if (!drains) return steps.at(running) * (longest * std::ceil(sequences / running));
  constexpr int kSlices = 32;
  Seconds time = steps.at(running) * ((sequences - running) * lengths.mean() / running);
  for (int slice = 0; slice < kSlices; ++slice)
    time += steps.at(running * lengths.share_above(longest * (slice + 0.5) / kSlices)) * (longest / kSlices);
  return time;
}

/// Every GPU gathers the whole model, tensor by tensor, and the engine keeps its own part.
Seconds sync_time(const Job& job, Bytes weights) {
  if (job.rollout->engine == RolloutEngine::Transformers && job.parallel.zero < 3) return {};
  const std::int64_t gpus = job.cluster->ranks();
  Seconds time = microseconds(job.behaviour.sync_tensor_us * checkpoint_tensors(*job.model));
  const Collective gather{CollectiveOp::AllGather, weights};
  if (gpus > 1)
    time += sustained_time(*job.cluster, footprint(*job.cluster, Groups{.members = {{gpus, 1}}}), gather);
  if (job.rollout->gpus > 0) time += weights / job.cluster->network.nic_bandwidth;
  return time;
}

}  // namespace

Seconds decode_step_time(const Job& job, std::int64_t running, double context) {
  const Replica replica(job, nullptr);
  return replica.pass(running, 1).step_time + replica.cache_read(real(running), context);
}

Generation generation_of(const Job& job, LoweringCache* cache) {
  const Rollout& rollout = *job.rollout;
  const Training& t = job.training;
  const Transformer& model = *job.model;
  const bool is_engine = rollout.engine != RolloutEngine::Transformers;
  const Replica replica(job, cache);
  const std::int64_t replicas = (rollout.gpus > 0 ? rollout.gpus : job.cluster->ranks()) / rollout.tp;
  const double sequences = real(ceil_div(t.global_batch, replicas));
  const double longest = real(t.seq_len - rollout.prompt_len);
  const Lengths lengths(real(rollout.mean_completion_len), longest, job.behaviour.length_spread);
  const double context =
      real(rollout.mean_prompt_len) + lengths.token_weighted() / 2;  // of a random decoding step

  // An engine sizes its cache by what a full pass leaves of its share (determine_available_memory in vLLM).
  const std::int64_t prompt_tokens = std::llround(sequences) * rollout.mean_prompt_len;
  double running = std::min(sequences, real(rollout.max_seqs));
  const std::int64_t at_once =
      is_engine ? job.behaviour.prefill_tokens : std::llround(running) * rollout.prompt_len;
  const Estimate prefill = replica.pass(at_once, std::max<std::int64_t>(2, rollout.mean_prompt_len));
  const RankMemory& memory = limiting_rank(prefill).memory;
  const Bytes head =
      model.tied_embeddings ? Bytes{} : bytes_of(compute_dtype(job), model.vocab * model.hidden / rollout.tp);
  const Bytes longest_cache =
      cache_bytes(model, rollout.tp, real(is_engine ? rollout.max_len.value_or(t.seq_len) : t.seq_len));

  Generation generation{.weights = memory.resident[MemoryKind::Parameters] + head};
  const Bytes working = memory.allocated + head;
  if (is_engine) {
    generation.claimed = scaled(memory.capacity, rollout.memory_share);
    generation.needed = working + longest_cache;
    const double room = (generation.claimed - working) / cache_bytes(model, rollout.tp, context);
    running = std::clamp(std::floor(room), 1.0, running);
  } else {
    if (job.parallel.zero < 3) generation.weights = {};  // it reads the trained model's own
    generation.needed = generation.claimed =
        memory.allocated - memory.resident.total() + generation.weights + scaled(longest_cache, running);
    // The fp32 scores of every step, and then their stack.
    if (job.behaviour.keeps_rollout_logits)
      generation.needed = generation.claimed +=
          scaled(bytes_of(DType::Fp32, model.vocab), 2 * sequences * longest);
  }

  const double tokens = sequences * (is_engine ? lengths.mean() : longest);
  generation.time = prefill.step_time * (real(prompt_tokens) / real(at_once)) +
                    decode_time(replica, lengths, longest, sequences, running, is_engine) +
                    replica.cache_read(tokens, is_engine ? context : real(rollout.prompt_len) + longest / 2) +
                    microseconds(is_engine ? job.behaviour.token_host_us * tokens : 0);
  generation.sync_time = sync_time(job, bytes_of(compute_dtype(job), parameter_count(model)));
  const std::int64_t mean = rollout.mean_prompt_len + rollout.mean_completion_len;
  generation.flops = forward_flops(model, {mean}).total() * real(t.global_batch * mean);
  generation.time = generation.time * rollout.on_policy;
  generation.flops = generation.flops * rollout.on_policy;
  return generation;
}

}  // namespace rankcast
