// The changes that save memory, and those that change the result.
#include <algorithm>
#include <cmath>

#include "base/values.h"
#include "job/methods/companions.h"
#include "plan/advice/lever_list.h"

namespace rankcast {
namespace {

constexpr std::int64_t kAdapterRank = 16;

Override set_list(const std::string& key, const std::vector<std::string_view>& words) {
  Node list = Node::list();
  for (const std::string_view word : words) list.push(Node::plain(std::string(word)));
  return {key, std::move(list)};
}

/// The members of a set, with some more.
template <class Enum>
std::vector<std::string_view> with(EnumSet<Enum> set, std::initializer_list<Enum> more) {
  for (const Enum value : more) set.insert(value);
  std::vector<std::string_view> words;
  for (const auto& [name, value] : names_of(Enum{})) {
    if (set.contains(value) && name == name_of(value)) words.push_back(name);
  }
  return words;
}

class MemoryLevers : LeverList {
 public:
  using LeverList::LeverList;

  std::vector<Lever> for_memory() && {
    add_smaller_batches();
    add_switch("parallel.sequence_parallel", parallel_.tp > 1 && !parallel_.sequence_parallel);
    add_more_sharding();
    add_wider_degrees();
    add_leaner_kernels();
    add_slices();
    if (trains(job_)) add_more_recomputation();
    add_offload();
    add_room_between_phases();
    add(each("cluster.gpus", {2 * gpus(), 4 * gpus(), 8 * gpus()}), AdviceKind::Hardware);
    add_small_optimizer();
    add_adapters();
    return std::move(levers_);
  }

  std::vector<Lever> beyond_layouts(bool with_offload) && {
    if (with_offload) add_offload();
    add(offered(key_of<&Training::mlp_chunks>(), {SettingUse::Finish}));
    add_parking();
    add_small_optimizer();
    add_adapters();
    return std::move(levers_);
  }

  std::vector<Lever> for_other_results() && {
    add_lower_precision();
    add_small_optimizer();
    if (is_fine_tuner() && trains(job_) && !training_.lora)
      add({{set("training.lora.rank", kAdapterRank)}}, AdviceKind::Training);
    return std::move(levers_);
  }

 private:
  void add_smaller_batches() {
    const auto halved = [&](const char* key, std::optional<std::int64_t> size, std::int64_t least) {
      Sizes sizes;
      for (std::int64_t half = size.value_or(0) / 2; half >= least; half /= 2) sizes.push_back(half);
      add_each(key, sizes);
    };
    if (!training_.micro_batch_tokens)
      add_each("training.micro_batch", below(training_.micro_batch, replica_batch()));
    halved("training.micro_batch_tokens", training_.micro_batch_tokens, training_.seq_len);
    halved("training.logprob_micro_batch", training_.logprob_micro_batch, 1);
    halved("training.logprob_micro_batch_tokens", training_.logprob_micro_batch_tokens, training_.seq_len);
  }

  void add_more_sharding() {
    Sizes stages;
    for (int zero = parallel_.zero + 1; zero <= 3; ++zero) stages.push_back(zero);
    add_zero_stages(stages);
    add_each("parallel.shard_group", above(parallel_.shard_group, parallel_.dp * parallel_.cp, gpus()));
    add_switch("parallel.reshard_after_forward", parallel_.zero == 3 && !parallel_.reshard_after_forward);
  }

  void add_wider_degrees() {
    const std::int64_t dp = parallel_.dp;
    add_each("parallel.tp", above(parallel_.tp, parallel_.tp * dp, job_.cluster->intra_node.domain_gpus));
    add_each("parallel.cp", above(parallel_.cp, parallel_.cp * dp, 8 * parallel_.cp));
    add_depths(above(parallel_.pp, parallel_.pp * dp, 8 * parallel_.pp));
    if (job_.model->moe) add_each("parallel.ep", above(parallel_.ep, job_.model->moe->experts, gpus()));
    add_balance();
    if (parallel_.pp > 1 && parallel_.schedule != ScheduleKind::OneFOneB)
      add({{set("parallel.schedule", "1f1b")}});
  }

  /// The loss and the MLPs in more slices of the tokens than now.
  void add_slices() {
    for (const auto& [key, now] : {std::pair(key_of<&Training::loss_chunks>(), training_.loss_chunks),
                                   std::pair(key_of<&Training::mlp_chunks>(), training_.mlp_chunks)}) {
      std::vector<Overrides> notches = offered(key, {SettingUse::Memory, SettingUse::Resort});
      if (notches.empty()) notches = offered(key, {SettingUse::Finish});
      std::erase_if(notches,
                    [least = now](const Overrides& notch) { return as_int(notch.front().value) <= least; });
      add(std::move(notches));
    }
  }

  void add_more_recomputation() {
    add(recomputing(recomputed_layers() + 1, chunk_layers()));
    if (training_.recompute != Recompute::None) return;
    if (keeps_scores(training_.attention)) add({{set("training.recompute", "selective")}});
    add({{set("training.recompute", "op")}});
    const auto modules = [&](std::initializer_list<Module> more) {
      return Overrides{set_list("training.recompute_modules", with(training_.recompute_modules, more))};
    };
    using enum Module;
    if (!job_.model->moe) return add({modules({Norm}), modules({Norm, Mlp})});
    if (!job_.model->mla) return add({modules({Norm, MoeAct}), modules({Norm, Moe})});
    add({modules({Norm, MoeAct, MlaUp}), modules({Norm, Moe, MlaUp})});
  }

  void add_offload() {
    using enum Offload;
    const auto offload = [&](std::initializer_list<Offload> more) {
      return Overrides{set_list("training.offload", with(training_.offload, more))};
    };
    add({offload({Optimizer}), offload({Optimizer, Parameters})});
    add({offload({Activations}), offload({Optimizer, Activations})});
  }

  /// The other models of a method wait on the host, or are streamed from it.
  void add_parking() {
    for (const Companion& companion :
         job_.models ? std::span(job_.models->resolved) : std::span<const Companion>()) {
      const std::string section = fmt::format("models.{}.", name_of(companion.role));
      if (!companion.shares_weights && companion.training.offload_idle.empty() &&
          companion.training.offload.empty())
        add({{set_list(section + "offload_idle", {"parameters"})},
             {set_list(section + "offload", {"parameters"})}});
    }
  }

  /// What the other phases of a step leave on the GPU.
  void add_room_between_phases() {
    add_parking();
    if (!job_.rollout) return;
    const Rollout& rollout = *job_.rollout;
    add({{set_list("training.offload_idle", with(training_.offload_idle, {Offload::Optimizer}))},
         {set_list("training.offload_idle", {"optimizer", "parameters"})}});
    if (rollout.engine == RolloutEngine::Transformers) return;
    add_switch("rollout.sleep", !rollout.sleep && rollout.gpus == 0);
    add_each("rollout.tp", above(rollout.tp, rollout.gpus > 0 ? rollout.gpus : gpus(),
                                 job_.cluster->intra_node.domain_gpus));
    // A share can also be too small, for the engine's own weights.
    for (const int step : {-1, 1}) {
      std::vector<Overrides> shares;
      for (auto tenths = std::lround(10 * rollout.memory_share) + step; tenths >= 1 && tenths <= 9;
           tenths += step)
        shares.push_back({{"rollout.memory_share", Node::number(static_cast<double>(tenths) / 10)}});
      if (!shares.empty())
        levers_.push_back({AdviceKind::Setting, std::move(shares), /*may_overshoot=*/true});
    }
  }

  void add_small_optimizer() {
    if (trains(job_) && training_.optimizer == Optimizer::Adam && !training_.lora)
      add({{set("training.optimizer", "adam-8bit")}, {set("training.optimizer_state_dtype", "bf16")}},
          AdviceKind::Training);
  }

  void add_adapters() {
    if (!trains(job_)) return;
    const Override rank = set("training.lora.rank", training_.lora ? training_.lora->rank : kAdapterRank);
    if (!training_.lora) add({{rank}}, AdviceKind::Training);
    add({{rank, set("training.lora.base_dtype", "nf4")}}, AdviceKind::Training);
  }

  /// Whether the job's framework is one that people fine-tune with.
  [[nodiscard]] bool is_fine_tuner() const { return training_.engine || training_.framework == "torchtune"; }
};

}  // namespace

std::vector<Lever> memory_levers(const Job& job) { return MemoryLevers(job).for_memory(); }

std::vector<Lever> levers_beyond_layouts(const Job& job, bool with_offload) {
  return MemoryLevers(job).beyond_layouts(with_offload);
}

std::vector<Lever> result_levers(const Job& job) { return MemoryLevers(job).for_other_results(); }

}  // namespace rankcast
