// The defaults that depend on other keys: a profile's variants, then what follows from the GPU and the model.
#include <array>

#include "job/profile/profile.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

/// The type of weights and activations under a precision.
DType storage_type(DType precision) {
  if (is_scaled(precision)) return DType::Bf16;
  return precision == DType::Tf32 ? DType::Fp32 : precision;
}

/// A variant sees the defaults of those before it. It cannot test a key that is still to be derived.
void take_variants(Draft& draft) {
  static const std::array derived_later{key_of<&Training::grad_dtype>(),
                                        key_of<&Training::grad_reduce_dtype>(),
                                        key_of<&Training::document_len>(), key_of<&Training::causal>()};
  for (const ProfileVariant& variant : draft.spec().profile->variants) {
    if (variant.always || variant.keys.empty()) continue;
    const auto is_awaited = [&](JobKey key) {
      return variant.when.keys().test(key) && !draft.given().test(key);
    };
    if (std::ranges::none_of(derived_later, is_awaited) && variant.when.holds(draft.job))
      draft.take_defaults(variant);
  }
}

/// With neither autocast nor a sharding engine, nothing would narrow fp32 weights for their matmuls.
void settle_plain_weights(Draft& draft) {
  const Training& t = draft.job.training;
  if (t.autocast || t.lora || draft.job.parallel.zero > 0 || !draft.spec().states<&Training::autocast>() ||
      draft.spec().states<&Training::master_weights>() ||
      !draft.spec().profile->behaviour(draft.job).fp32_weights)
    return;
  draft.replace<&Training::master_weights>(false, "autocast = false");
  take_variants(draft);
}

void settle_state_types(Draft& draft) {
  const Training& t = draft.job.training;
  const DType weights = storage_type(t.precision);
  draft.fill<&Training::grad_dtype>(weights, "the type of the weights");
  draft.fill<&Training::grad_reduce_dtype>(t.grad_dtype, "grad_dtype");
  if (weights == DType::Fp32 && !draft.spec().states<&Training::master_weights>()) {
    draft.replace<&Training::master_weights>(false, "the weights are fp32 already");
  }
}

/// A program's `attention` op is always one kernel.
void settle_attention(Draft& draft) {
  const Training& t = draft.job.training;
  if (t.attention == AttentionKernel::Sdpa &&
      !draft.spec().profile->behaviour(draft.job).transformers_modules)
    draft.replace<&Training::attention>(AttentionKernel::Flash2, "what sdpa runs without a mask");
  if (draft.spec().states<&Training::attention>()) return;
  if (draft.job.program && keeps_scores(t.attention))
    draft.replace<&Training::attention>(AttentionKernel::Flash2, "the default");
  if (draft.job.cluster->gpu().generation < least_generation(t.attention))
    draft.replace<&Training::attention>(AttentionKernel::Flash1, "the newest fused kernel that the GPU runs");
}

void settle_positions(Draft& draft) {
  const Transformer& model = *draft.job.model;
  if (model.position != Position::Learned || model.max_positions != 0) return;
  auto complete = std::make_shared<Transformer>(model);
  complete->max_positions = draft.job.training.seq_len;
  draft.job.model = std::move(complete);
  if (!draft.quiet()) draft.job.defaults.push_back({"model.max_positions", "seq_len"});
}

void settle_sharding(Draft& draft) {
  Parallel& p = draft.job.parallel;
  if (p.zero != 0 || p.shard_group == p.dp * p.cp) return;
  if (draft.spec().states<&Parallel::shard_group>()) {
    draft.warn("shard_group = {} has no effect with zero = 0, which shards nothing", p.shard_group);
  }
  draft.replace<&Parallel::shard_group>(p.dp * p.cp, "dp * cp");
}

}  // namespace

// FlashAttention-1 also stands for the Triton and memory-efficient kernels, which run on Volta.
int least_generation(AttentionKernel kernel) {
  if (kernel == AttentionKernel::Flash3) return 90;
  return kernel == AttentionKernel::Flash2 || kernel == AttentionKernel::Cudnn ? 80 : 0;
}

void settle_defaults(Draft& draft) {
  Job& job = draft.job;
  if (job.cluster->gpu().peak(DType::Bf16).value == 0)
    draft.fill<&Training::precision>(DType::Fp16, "the GPU has no bf16");
  if (job.model) draft.fill<&Parallel::shard_group>(job.parallel.dp * job.parallel.cp, "dp * cp");
  take_variants(draft);
  settle_plain_weights(draft);
  settle_state_types(draft);
  settle_attention(draft);
  if (job.program) return;
  draft.fill<&Training::causal>(job.model->causal, "the model");
  draft.fill<&Training::document_len>(job.training.seq_len, "seq_len");
  if (has_sparse_attention(*job.model) && !draft.spec().stated.test(key_of<&Parallel::cp_comm>()))
    draft.replace<&Parallel::cp_comm>(CpComm::AllGather, "sparse attention");
  settle_positions(draft);
  settle_sharding(draft);
  if (job.training.lora) {
    EnumSet<LoraTarget> targets;
    targets.insert(LoraTarget::Q);
    targets.insert(LoraTarget::V);
    draft.fill<&Lora::targets>(targets, "the default of PEFT");
  }
}

}  // namespace rankcast
