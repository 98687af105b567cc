#include "job/profile/facts.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <type_traits>
#include <vector>

#include "base/text.h"
#include "job/methods/batches.h"

#include "job/methods/companions.h"

namespace rankcast {
namespace {

template <auto Get>
constexpr Fact job_fact(std::string_view name) {
  return {name, [](const Job& job) { return static_cast<double>(Get(job)); },
          std::is_same_v<std::invoke_result_t<decltype(Get), const Job&>, bool>};
}

/// A program has none of a model's features, and its sizes are NaN, of which no comparison holds.
template <auto Get>
constexpr Fact model_fact(std::string_view name) {
  constexpr bool kIsFlag =
      std::is_same_v<std::remove_cvref_t<std::invoke_result_t<decltype(Get), const Transformer&>>, bool>;
  constexpr double kOfProgram = kIsFlag ? 0 : std::numeric_limits<double>::quiet_NaN();
  return {name,
          [](const Job& job) {
            return job.model ? static_cast<double>(std::invoke(Get, *job.model)) : kOfProgram;
          },
          kIsFlag};
}

int generation(const Job& job) { return job.cluster->gpu().generation; }
bool is_amd(const Job& job) { return job.cluster->gpu().vendor == Vendor::Amd; }
std::int64_t nodes(const Job& job) { return job.cluster->nodes; }
std::int64_t gpus_per_node(const Job& job) { return job.cluster->gpus_per_node; }
std::int64_t domain_gpus(const Job& job) { return job.cluster->intra_node.domain_gpus; }
std::int64_t replicas(const Job& job) { return job.parallel.dp * job.parallel.cp / job.parallel.shard_group; }

/// The ranks that hold the same piece of an expert.
std::int64_t expert_dp(const Job& job) {
  const Parallel& p = job.parallel;
  return p.dp * p.cp * p.tp / (p.ep * p.etp);
}

std::int64_t spare_microbatches(const Job& job) { return job.training.grad_accum % job.parallel.pp; }

/// An interleaved pipeline takes its microbatches in rounds of at least pp, over which the spare ones are
/// spread. This counts the rounds that get one fewer than the others.
std::int64_t short_rounds(const Job& job) {
  const std::int64_t rounds = std::max<std::int64_t>(1, job.training.grad_accum / job.parallel.pp);
  return round_up(job.training.grad_accum, rounds) - job.training.grad_accum;
}

bool has_uneven_stages(const Job& job) {
  const std::vector<int>& split = job.parallel.layers_per_stage;
  if (split.empty()) return job.parallel.pp > 1;
  return std::ranges::adjacent_find(split, std::not_equal_to()) != split.end();
}

/// As a key, `reentrant` is also false where the job leaves it to the framework.
bool is_non_reentrant(const Job& job) {
  return job.training.recompute == Recompute::Full && job.training.reentrant == false;
}

/// Whether one microbatch holds more tokens than another.
bool has_varying_lengths(const Job& job) { return lengths_vary(job) && !job.training.micro_batch_tokens; }

/// The most tokens that a chunk of the loss can have, if a microbatch is still to need all `loss_chunks`.
std::int64_t loss_chunk_tokens(const Job& job) {
  const Training& t = job.training;
  return (t.micro_batch * t.seq_len - 1) / std::max(1, t.loss_chunks - 1);
}

bool has_reference(const Job& job) {
  return job.models && std::ranges::count(job.models->resolved, ModelRole::Reference, &Companion::role) != 0;
}

bool has_experts(const Transformer& model) { return model.moe.has_value(); }
int experts_every(const Transformer& model) { return model.moe ? model.moe->every : 0; }
bool has_latent_attention(const Transformer& model) { return model.mla.has_value(); }
bool has_mixer_kernels(const Transformer& model) { return !kernel_packages(model).empty(); }
bool has_liger_patch(const Transformer& model) {
  return liger_patches(model_type_of(model.constants["model_type"], model.name));
}
bool has_rmsnorm(const Transformer& model) { return model.norm == Norm::RmsNorm; }
bool has_swiglu(const Transformer& model) { return model.mlp == Mlp::Swiglu; }
bool has_squared_relu(const Transformer& model) { return model.mlp == Mlp::SquaredRelu; }

bool has_qk_norm(const Transformer& model) { return model.qk_norm == QkNorm::PerHead && !model.mla; }
std::int64_t sliding_window(const Transformer& model) {
  return model.chunked_window ? 0 : model.sliding_window;
}
bool has_mlp_bias(const Transformer& model) { return model.bias.mlp; }
bool has_qkv_bias(const Transformer& model) { return model.bias.qkv; }
bool has_alibi(const Transformer& model) { return model.position == Position::Alibi; }
bool has_learned_positions(const Transformer& model) { return model.position == Position::Learned; }

}  // namespace

std::span<const Fact> derived_facts() {
  static constexpr std::array kFacts{
      job_fact<generation>("generation"),
      job_fact<is_amd>("amd"),
      job_fact<nodes>("nodes"),
      job_fact<gpus_per_node>("gpus_per_node"),
      job_fact<domain_gpus>("domain_gpus"),
      job_fact<replicas>("replicas"),
      job_fact<expert_dp>("expert_dp"),
      job_fact<spare_microbatches>("spare_microbatches"),
      job_fact<short_rounds>("short_rounds"),
      job_fact<has_uneven_stages>("uneven_stages"),
      job_fact<is_non_reentrant>("non_reentrant"),
      job_fact<has_varying_lengths>("varying_lengths"),
      job_fact<loss_chunk_tokens>("loss_chunk_tokens"),
      job_fact<has_reference>("reference"),
      job_fact<recompute_stride>("recompute_stride"),
      model_fact<has_experts>("experts"),
      model_fact<experts_every>("experts_every"),
      model_fact<has_latent_attention>("latent_attention"),
      model_fact<has_sparse_attention>("sparse_attention"),
      model_fact<has_mixer_kernels>("mixer_kernels"),
      model_fact<has_liger_patch>("liger_patch"),
      model_fact<has_rmsnorm>("rmsnorm"),
      model_fact<has_swiglu>("swiglu"),
      model_fact<has_squared_relu>("squared_relu"),
      model_fact<has_qk_norm>("qk_norm"),
      model_fact<has_mlp_bias>("mlp_bias"),
      model_fact<has_qkv_bias>("qkv_bias"),
      model_fact<has_alibi>("alibi"),
      model_fact<&Transformer::one_part_layers>("one_part_layers"),
      model_fact<&Transformer::parallel_block>("parallel_block"),
      model_fact<has_learned_positions>("learned_positions"),
      model_fact<&Transformer::dropout>("dropout"),
      model_fact<&Transformer::attention_sinks>("attention_sinks"),
      model_fact<sliding_window>("sliding_window"),
      model_fact<&Transformer::chunked_window>("chunked_window"),
      model_fact<&Transformer::tied_embeddings>("tied_embeddings"),
      model_fact<&Transformer::kv_heads>("kv_heads"),
      model_fact<&Transformer::mtp_layers>("mtp_layers"),
  };
  return kFacts;
}

std::optional<Fact> find_fact(std::string_view name) {
  for (const Fact& fact : derived_facts()) {
    if (same_word(fact.name, name)) return fact;
  }
  const std::optional<JobKey> key = find_setting(name);
  if (!key || settings()[*key].number == nullptr) return std::nullopt;
  const Setting& setting = settings()[*key];
  const bool is_boolean = setting.info.kind == KeyInfo::Kind::Boolean && setting.info.choices.empty();
  return Fact{setting.short_name(), setting.number, is_boolean, key};
}

int recompute_stride(const Job& job) {
  if (!job.model || !job.training.recompute_layers) return 1;
  const int recomputed = *job.training.recompute_layers;
  const Parallel& p = job.parallel;
  const std::vector<int>& split = p.layers_per_stage;
  const auto mean = static_cast<int>(job.model->layers / (p.pp * p.virtual_stages));
  if (recomputed >= (split.empty() ? mean : std::ranges::max(split))) return 1;
  const int stride = recomputed > 0 ? mean / recomputed : 0;
  if (stride < 2 || mean / stride != recomputed) return 0;
  for (const int& layers : split) {
    // The last chunk is usually the shortest, and holds the fewest microbatches at a time.
    const int slack = &layers == &split.back() ? 1 : 0;
    if (layers / stride + slack < std::min(layers, recomputed)) return 0;
  }
  return stride;
}

}  // namespace rankcast
