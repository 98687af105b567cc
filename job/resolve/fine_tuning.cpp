// What the mechanisms of fine-tuning need of a job, and when one that it asks for does nothing.
#include <algorithm>
#include <array>

#include "job/profile/profile.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

struct IdleMechanism {
  bool (*is_idle)(const Job& job, const Behaviour& framework);
  std::string_view warning;
};

constexpr auto kIdleMechanisms = std::to_array<IdleMechanism>({
    {[](const Job& job, const Behaviour& framework) {
       const Training& t = job.training;
       return t.label_smoothing && framework.transformers_modules &&
              (t.fused_loss != FusedLoss::Off || t.loss_chunks > 1);
     },
     "label_smoothing takes the labels away from the model, so its fused or chunked loss does not run and "
     "all logits are held"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.loss_dtype && job.training.fused_loss == FusedLoss::On;
     },
     "loss_dtype has no effect with fused_loss = true"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       const Training& t = job.training;
       return t.joins_rows && (t.packing != Packing::Packed || t.attention < AttentionKernel::Sdpa);
     },
     "joins_rows has no effect without packing = packed, or on a kernel that learns where samples end"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.fused.lora.value_or(false) && !job.training.lora;
     },
     "fused.lora has no effect without lora"},
    {[](const Job& job, const Behaviour& framework) {
       return job.training.lora && job.training.lora->upcast && !framework.fp32_weights;
     },
     "lora.upcast has no effect under an engine that casts the whole model to 16 bits"},
    {[](const Job& job, const Behaviour& framework) {
       const Training& t = job.training;
       return t.fp32_embeddings && (t.master_weights || t.lora || !framework.fp32_weights);
     },
     "fp32_embeddings has an effect only on full tuning with master_weights = false, under an engine that "
     "leaves the model's types alone"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.mlp_chunks > 1 && job.model->moe &&
              expert_layer_count(*job.model) >= job.model->layers && !job.model->moe->beside_mlp;
     },
     "mlp_chunks has no effect on experts"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.router_loss != RouterLoss::None && !job.model->moe;
     },
     "router_loss has no effect without experts"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.paged_optimizer && job.training.offload.contains(Offload::Optimizer);
     },
     "paged_optimizer has no effect on an optimizer that is offloaded"},
    {[](const Job& job, const Behaviour& framework) {
       const Training& t = job.training;
       return !t.autocast && !t.lora && t.master_weights && framework.fp32_weights && job.parallel.zero == 0;
     },
     "autocast = false has no effect on fp32 master weights, which are still narrowed for each matmul; state "
     "master_weights = false or precision = fp32"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.fake_quant != FakeQuant{} && !job.training.fake_quant.weights;
     },
     "fake_quant has no effect without fake_quant.weights"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.input_gradient && !job.training.trained_layers;
     },
     "input_gradient has no effect without trained_layers"},
    {[](const Job& job, const Behaviour& /*framework*/) {
       return job.training.offload_share < 1 && !job.training.offload.contains(Offload::Optimizer);
     },
     "offload_share has no effect without offload = optimizer"},
});

bool check_tuners(const Draft& draft) {
  const Training& t = draft.job.training;
  const Transformer& model = *draft.job.model;
  if (t.trained_layers > model.layers)
    return draft.refuse<&Training::trained_layers>("trained_layers = {} is above the model's {}; lower it",
                                                   *t.trained_layers, model.layers);
  if (t.trained_layers && t.lora)
    return draft.refuse<&Training::trained_layers>(
        "trained_layers trains whole layers, and lora none; leave one of them out");
  if (t.fake_quant.weights && (is_scaled(t.precision) || (t.lora && is_low_bit(t.lora->base_dtype))))
    return draft.refuse<&FakeQuant::weights>(
        "fake_quant rounds weights that are not quantized yet; use a precision and a base of 16 bits or "
        "more");
  using enum LoraTarget;
  const auto is_target = [&](LoraTarget matrix) { return t.lora->targets.contains(matrix); };
  if (t.lora && t.lora->dora && model.moe && std::ranges::any_of(std::array{Gate, Up, Down}, is_target))
    return draft.refuse<&Lora::dora>("lora.dora is not modelled on experts; use lora.targets = [q, k, v, o]");
  return t.offload_share == 1 || draft.job.parallel.zero < 2 || !t.offload.contains(Offload::Optimizer) ||
         draft.refuse<&Training::offload_share>(
             "offload_share = {} is modelled for Megatron's optimizer, which shards no gradients; use zero = "
             "0 or 1",
             t.offload_share);
}

bool check_step_in_backward(const Draft& draft, const Behaviour& framework) {
  const Job& job = draft.job;
  if (!job.training.optimizer_in_backward) return true;
  if (job.training.grad_accum > 1 || job.parallel.pp > 1) {
    return draft.refuse<&Training::optimizer_in_backward>(
        "optimizer_in_backward frees each gradient at once, so it cannot add up {} microbatches; use "
        "grad_accum = 1 and pp = 1",
        job.training.grad_accum);
  }
  return framework.fp32_weights || draft.refuse<&Training::optimizer_in_backward>(
                                       "optimizer_in_backward needs PyTorch's own optimizer, and this engine "
                                       "updates flat buffers; remove the key, or use torchtune");
}

bool check_nvme(Draft& draft, const Behaviour& framework) {
  const Job& job = draft.job;
  if (job.training.nvme.empty()) return true;
  if (job.parallel.zero < 3 || framework.fp32_weights)
    return draft.refuse<&Training::nvme>(
        "only DeepSpeed's stage 3 offloads to NVMe; use that engine with zero = 3, or remove nvme");
  if (!job.cluster->nvme_bandwidth)
    draft.warn("each node is taken to have one NVMe disk of {:g} GB/s; state cluster.nvme_bandwidth",
               kOneNvmeDisk.value / 1e9);
  return true;
}

}  // namespace

void settle_nvme(Draft& draft) {
  const Training& t = draft.job.training;
  EnumSet<Offload> offload = t.offload;
  offload.bits |= t.nvme.bits;
  if (offload != t.offload) draft.replace<&Training::offload>(offload, "nvme");
}

bool check_fine_tuning(Draft& draft) {
  const Behaviour& framework = draft.spec().profile->behaviour(draft.job);
  for (const auto& [is_idle, warning] : kIdleMechanisms) {
    if (!draft.quiet() && is_idle(draft.job, framework)) draft.warn("{}", warning);
  }
  return check_step_in_backward(draft, framework) && check_nvme(draft, framework) &&
         (!draft.job.model || check_tuners(draft));
}

}  // namespace rankcast
