// What a quantized checkpoint means for a job: the type of its frozen weights, and what cannot be trained.
#include "base/text.h"
#include "job/resolve/draft.h"

namespace rankcast {
namespace {

constexpr std::string_view kSixteenBitRelease =
    "name the 16-bit release of the model (model.quantization = false stands in for it)";

/// Weights that are packed as integers are no parameters that FSDP or DeepSpeed could shard. LLaMA-Factory
/// refuses these too (model/model_utils/quantization.py).
bool check_packed_sharding(const Draft& draft) {
  const std::optional<Lora>& lora = draft.job.training.lora;
  const Parallel& p = draft.job.parallel;
  if (!lora || (lora->base_dtype != DType::Int4 && lora->base_dtype != DType::Int8)) return true;
  if (p.zero < 3 || draft.job.training.added_axes.contains(Axis::Dp) ||
      (p.shard_group == 1 && !draft.job.training.offload.contains(Offload::Parameters)))
    return true;
  return draft.refuse<&Parallel::zero, &Lora::base_dtype>(
      "zero = 3 cannot shard or offload {} weights; use zero = 0, 1 or 2, or an nf4 base",
      name_of(lora->base_dtype));
}

bool check_frozen_type(const Draft& draft, const Quantization& stored) {
  const std::optional<Lora>& lora = draft.job.training.lora;
  if (stored.can_be_dequantized()) {
    if (!lora || stored.dtype() || draft.has<&Lora::base_dtype>()) return true;
    return draft.refuse<&Lora::rank>(
        "the checkpoint is quantized with {}, whose memory is not modelled; state the type that it is loaded "
        "in, such as lora.base_dtype = bf16",
        stored.method);
  }
  if (!stored.dtype()) {
    return draft.refuse<>("the checkpoint is quantized with {}{}, whose memory is not modelled; {}",
                          excerpt(stored.method),
                          stored.bits > 0 ? fmt::format(" to {} bits", stored.bits) : "", kSixteenBitRelease);
  }
  if (!lora) {
    return draft.refuse<>(
        "the checkpoint is quantized with {}, so its weights can only be frozen under adapters; state "
        "lora.rank, or {}",
        stored.method, kSixteenBitRelease);
  }
  if (lora->base_dtype == stored.dtype()) return true;
  return draft.refuse<&Lora::base_dtype>(
      "lora.base_dtype = {}, but the checkpoint holds {} weights of {}; remove the key, or {}",
      name_of(lora->base_dtype), name_of(*stored.dtype()), stored.method, kSixteenBitRelease);
}

}  // namespace

void settle_checkpoint(Draft& draft) {
  const std::optional<Quantization>& stored = draft.job.model->quantization;
  if (!draft.job.training.lora || !stored || !stored->dtype()) return;
  constexpr std::string_view kSource = "the checkpoint";
  draft.fill<&Lora::base_dtype>(*stored->dtype(), kSource);
  draft.fill<&Lora::double_quant>(stored->nested_scales, kSource);
  if (stored->method == "gptq") draft.fill<&Lora::quantize_experts>(true, kSource);
}

bool check_checkpoint(Draft& draft) {
  const std::optional<Quantization>& stored = draft.job.model->quantization;
  if ((stored && !check_frozen_type(draft, *stored)) || !check_packed_sharding(draft)) return false;
  const std::optional<Lora>& lora = draft.job.training.lora;
  if (stored && (!lora || !is_low_bit(lora->base_dtype))) {
    draft.warn(
        "the checkpoint is quantized with {}, and is estimated as dequantized before training; convert it, "
        "or "
        "load it with dequantize=True",
        stored->method);
  }
  return true;
}

}  // namespace rankcast
