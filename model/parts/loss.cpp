// The cross-entropy, in each of the forms that frameworks give it.
#include "model/parts/parts.h"

namespace rankcast {
namespace {

/// The traffic of a loss is counted from its kernels: each pass reads or writes a tensor as large as its
/// logits.
struct LossPasses {
  double forward = 1;
  double backward = 1;
  double launches = 1;
  bool in_place = false;
  bool is_plain = false;  // PyTorch's elementwise kernels, one for each pass, and no kernel over rows
};

/// Of log probabilities one entry in a row is read, and their gradient is written whole.
constexpr LossPasses kPickLabels{0.01, 0.5};

TensorId token_losses(Builder& b, TensorId logits, TensorId labels, const LossPasses& passes) {
  Op& op =
      b.add("cross_entropy", "loss", {logits, labels}, {"bsv,bs->bs", {{b.shape_of(labels), DType::Fp32}}});
  op.passes = passes.forward;
  op.backward_passes = passes.backward;
  op.launches = passes.launches * loss_chunks(b);
  op.backward_in_place = passes.in_place;
  if (passes.is_plain) op.kernel = KernelClass::Elementwise;
  return op.output();
}

/// The Trainer takes the labels away from the model to smooth them, so no fused or chunked loss runs.
bool smooths_eagerly(const Builder& b) {
  return b.options.label_smoothing &&
         (b.framework.transformers_modules || b.options.fused_loss == FusedLoss::Off);
}

/// LabelSmoother in Transformers' trainer_pt_utils.py holds four tensors like the logits at once. Accelerate
/// has widened those under autocast.
TensorId smoothed_losses(Builder& b, TensorId logits, TensorId labels) {
  if (b.options.autocast || !b.framework.transformers_modules)
    logits = b.cast(logits, b.options.loss_dtype.value_or(DType::Fp32));
  const TensorId shifted = b.map("clone", "shifted logits", {logits}).output();
  const TensorId logarithms = b.map("log_softmax", "log probabilities", {shifted}).output();
  const TensorId losses =
      token_losses(b, b.map("neg", "log probabilities", {logarithms}).output(), labels, {1, 2});
  b.hold(logits);
  b.hold(shifted);
  return losses;
}

/// A kernel that overwrites its input with the gradient, behind a model that widens its logits and then
/// copies all but the last row of each sequence.
TensorId losses_on_fp32_logits(Builder& b, TensorId logits, TensorId labels) {
  const TensorId wide = b.cast(logits, DType::Fp32);
  const TensorId losses =
      token_losses(b, b.map("scale", "shifted logits", {wide}).output(), labels, {1, 1, 1, true});
  b.hold(wide);
  return losses;
}

/// The compiler fuses the loss into kernels on the 16-bit logits. But the model also returns those, widened
/// by Accelerate, and autograd hands the compiled backward as many zeros for their gradient.
TensorId compiled_losses(Builder& b, TensorId logits, TensorId labels) {
  b.hold_through_backward(b.cast(logits, DType::Fp32));
  return token_losses(b, logits, labels, {2, 3, 2, true});
}

TensorId kernel_losses(Builder& b, LossKernel kernel, TensorId logits, TensorId labels) {
  const auto widened = [&] { return b.cast(logits, b.options.loss_dtype.value_or(DType::Fp32)); };
  switch (kernel) {
    case LossKernel::Fp32InPlace:
      return token_losses(b, widened(), labels, {8, 1, 12, true, true});  // max, sub, exp, sum, div
    case LossKernel::Fp32Fused:
      return token_losses(b, widened(), labels, {4, 1, 4, true, true});
    case LossKernel::Fp32Copy:
      return token_losses(b, b.map("clone", "probabilities", {widened()}).output(), labels,
                          {6, 1, 12, true, true});
    case LossKernel::LogSoftmax:
      return token_losses(b, b.map("log_softmax", "log probabilities", {widened()}).output(), labels,
                          kPickLabels);
    case LossKernel::Half:
      return token_losses(b, logits, labels, {2, 1});
    case LossKernel::HalfInPlace:
      return token_losses(b, logits, labels, {3, 1, 2, true});
    case LossKernel::Compiled:
      return compiled_losses(b, logits, labels);
  }
  return kNone;
}

}  // namespace

int loss_chunks(const Builder& b) { return smooths_eagerly(b) ? 1 : b.options.loss_chunks; }

TensorId cross_entropy(Builder& b, TensorId logits, TensorId labels) {
  const FusedLoss fused = b.options.fused_loss;
  if (b.framework.keeps_logits) logits = b.saved(logits);
  if (smooths_eagerly(b)) return smoothed_losses(b, logits, labels);
  if (fused == FusedLoss::OnFp32Logits) return losses_on_fp32_logits(b, logits, labels);
  const LossKernel unfused = fused == FusedLoss::Native ? LossKernel::Fp32Fused : b.framework.loss;
  const TensorId losses =
      kernel_losses(b, fused == FusedLoss::On ? b.framework.fused_loss : unfused, logits, labels);
  if (b.framework.holds_logits && b.options.pass.scoring == Scoring::NextToken) b.hold(logits);
  return losses;
}

}  // namespace rankcast
