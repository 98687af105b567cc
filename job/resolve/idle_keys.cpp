// Keys that a job states, and that its other keys leave without effect.
#include <algorithm>
#include <array>
#include <string_view>

#include "job/loader.h"
#include "job/profile/profile.h"
#include "job/resolve/draft.h"
#include "job/tool_default.h"

namespace rankcast {
namespace {

struct IdleKey {
  std::string_view name;
  bool (*is_idle)(const Job& job);  // may be false at the value that the key has where no profile gives one
  std::string_view why;
};

bool lacks_nf4(const Job& job) { return job.training.lora && job.training.lora->base_dtype != DType::Nf4; }

bool lacks_engine(const Job& job) {
  return job.rollout && job.rollout->engine == RolloutEngine::Transformers;
}

constexpr std::string_view kWithoutEngine =
    "with rollout.engine = transformers, which generates with the trained model itself";

constexpr auto kIdleKeys = std::to_array<IdleKey>({
    {"reshard_after_forward",
     [](const Job& job) { return !job.parallel.reshard_after_forward && job.parallel.zero < 3; },
     "below zero = 3, where no weights are sharded"},
    {"shard_unit",
     [](const Job& job) { return job.parallel.shard_unit != ShardUnit::Layer && job.parallel.zero < 3; },
     "below zero = 3, where no weights are sharded"},
    {"startup_dtype",
     [](const Job& job) {
       const Training& t = job.training;
       return t.startup_dtype && t.startup == Startup::Sharded && t.engine != Engine::Fsdp;
     },
     "with startup = sharded, where no rank holds the whole model"},
    {"save", [](const Job& job) { return job.training.save != Save::Sharded && !trains(job); },
     "on a job that trains nothing"},
    {"rollout.memory_share", lacks_engine, kWithoutEngine},
    {"rollout.sleep", lacks_engine, kWithoutEngine},
    {"rollout.cuda_graphs", lacks_engine, kWithoutEngine},
    {"rollout.max_len", lacks_engine, kWithoutEngine},
    {"rollout.sleep", [](const Job& job) { return job.rollout && job.rollout->gpus > 0; },
     "on an engine with GPUs of its own"},
    {"fp8_weights",
     [](const Job& job) { return job.training.fp8_weights && job.training.precision != DType::Fp8; },
     "without precision = fp8"},
    {"fp8_modules",
     [](const Job& job) { return !job.training.fp8_modules.empty() && !is_scaled(job.training.precision); },
     "without precision = fp8 or fp4"},
    {"offload_layers",
     [](const Job& job) {
       return job.training.offload_layers && !job.training.offload.contains(Offload::Activations);
     },
     "without offload = activations"},
    {"fused.router", [](const Job& job) { return job.training.fused.router == true && !job.model->moe; },
     "on a model without experts"},
    {"fused.grouped_mlp",
     [](const Job& job) { return job.training.fused.grouped_mlp == true && !job.model->moe; },
     "on a model without experts"},
    {"moe_dispatcher",
     [](const Job& job) { return job.parallel.moe_dispatcher != MoeDispatcher::AllToAll && !job.model->moe; },
     "on a model without experts"},
    {"moe_dispatch_dtype", [](const Job& job) { return job.parallel.moe_dispatch_dtype && !job.model->moe; },
     "on a model without experts"},
    {"cp_comm", [](const Job& job) { return job.parallel.cp_comm != CpComm::Ring && job.parallel.cp == 1; },
     "with cp = 1"},
    {"overlap.tp", [](const Job& job) { return job.parallel.overlap.tp && job.parallel.tp == 1; },
     "with tp = 1"},
    {"lora.double_quant", [](const Job& job) { return lacks_nf4(job) && job.training.lora->double_quant; },
     "without lora.base_dtype = nf4"},
    {"lora.quantize_experts",
     [](const Job& job) {
       return lacks_nf4(job) && job.training.lora->base_dtype != DType::Int8 &&
              job.training.lora->quantize_experts;
     },
     "without lora.base_dtype = nf4 or int8"},
});

/// A job that was saved with its defaults states them, and must not be blamed for them.
bool is_profile_default(const Draft& draft, JobKey key) {
  const Setting& setting = settings()[key];
  return std::ranges::any_of(draft.spec().profile->variants, [&](const ProfileVariant& variant) {
    return std::ranges::count(variant.keys, key) != 0 && variant.when.holds(draft.job) &&
           setting.write(*variant.values).scalar() == setting.write(draft.job).scalar();
  });
}

/// Whether a plan has chosen the layout around `key`, in this search or in the one that saved the job. It may
/// well choose tp = 1 for a user who allows overlap.tp.
bool is_planned(const JobSpec& spec, JobKey key) {
  const SpecOrigin& origin = *spec.origin;
  const auto has_own_place = [&](JobKey one) { return origin.places[one].text() != origin.document.text(); };
  const auto is_chosen = [&](JobKey one) { return spec.stated.test(one) && !has_own_place(one); };
  const bool is_saved = spec.states<&Parallel::order>() && spec.states<&Parallel::shard_group>() &&
                        spec.states<&Training::document_len>();
  if (is_saved) return origin.places[key].kind != Place::Kind::Flag;
  return has_own_place(key) && is_chosen(key_of<&Parallel::tp>()) &&
         is_chosen(key_of<&Training::micro_batch>());
}

}  // namespace

void warn_of_idle_choices(Draft& draft) {
  if (draft.quiet()) return;
  for (const auto& [name, is_idle, why] : kIdleKeys) {
    if (!is_idle(draft.job)) continue;
    const JobKey key = find_setting(name).value();
    if (is_tool_default(draft.spec().origin->places[key])) continue;
    if (!draft.spec().stated.test(key) || is_profile_default(draft, key) || is_planned(draft.spec(), key))
      continue;
    const Node value = settings()[key].write(draft.job);
    draft.warn("{}{} has no effect {}", name, value.is_scalar() ? " = " + value.scalar() : "", why);
  }
}

}  // namespace rankcast
