// The forms follow TRL 1.10: trainer/dpo_trainer.py, trainer/utils.py and experimental/gkd/gkd_trainer.py.
#include "model/parts/objectives.h"

#include "model/parts/parts.h"

namespace rankcast {
namespace {

/// Accelerate's wrapper for autocast returns fp32 logits. An engine that runs in 16 bits has no such wrapper.
TensorId as_returned(Builder& b, TensorId logits) {
  return b.options.pass.wide_logits || b.options.loss_dtype == DType::Fp32 ? b.cast(logits, DType::Fp32)
                                                                           : logits;
}

/// Another model's forward runs here. Its time is that of a phase of its own, and its logits are returned.
TensorId inner_pass(Builder& b, TensorId logits) {
  if (const Bytes peak = b.options.pass.inner_pass; peak > Bytes{}) {
    b.add("fill", "the other model's pass", {}, {"->.", {{{peak.value}, DType::Uint8}}}).fused = true;
    b.hold(b.place_latest({}));
  }
  b.add("fill", "the other model's logits", {}, {"->bsv", {b.program.type_of(logits)}}).fused = true;
  return b.place_latest({b.axes.dp, b.axes.cp, b.axes.tp});
}

/// selective_log_softmax. On fp32 logits it subtracts each row's logsumexp and saves only the logits; the
/// rows' gradients are then stacked into a second tensor. On 16-bit logits it saves a log-softmax.
TensorId selected(Builder& b, TensorId logits, TensorId labels) {
  const bool is_wide = b.dtype_of(logits) == DType::Fp32;
  Op& rows = b.map(is_wide ? "scale" : "log_softmax", is_wide ? "logits" : "log probabilities", {logits});
  rows.in_place = rows.fused = is_wide;
  Op& op = b.add("cross_entropy", "log probabilities", {rows.output(), labels},
                 {"bsv,bs->bs", {{b.shape_of(labels), DType::Fp32}}});
  op.kernel = KernelClass::Elementwise;
  op.passes = op.backward_passes = is_wide ? 5 : 1;  // max, subtract, exp and sum, each a kernel
  op.launches = real(b.options.micro_batch);
  return op.output();
}

/// get_batch_logps in LLaMA-Factory's train/trainer_utils.py takes a log-softmax of all but the last
/// position, which copies them first.
TensorId gathered(Builder& b, TensorId logits, TensorId labels) {
  const TensorId shifted = b.map("clone", "shifted logits", {logits}).output();
  const TensorId logarithms = b.map("log_softmax", "log probabilities", {shifted}).output();
  b.hold(logits);
  Op& op = b.add("cross_entropy", "log probabilities", {logarithms, labels},
                 {"bsv,bs->bs", {{b.shape_of(labels), DType::Fp32}}});
  op.passes = 0.01;  // one entry of each row
  return op.output();
}

TensorId log_probs(Builder& b, TensorId logits, TensorId labels) {
  if (b.framework.log_probs == LogProbs::Loss) return cross_entropy(b, logits, labels);
  return (b.framework.log_probs == LogProbs::Selective ? selected : gathered)(b, logits, labels);
}

/// entropy_from_logits in verl/utils/torch_functional.py, uncompiled: a softmax, which autocast runs in fp32,
/// and its product with the logits.
TensorId entropy_terms(Builder& b, TensorId logits) {
  Op& softmax = b.add("softmax", "entropy", {logits}, {"bsv->bsv", {{b.shape_of(logits), DType::Fp32}}});
  return b.map("mul", "entropy", {softmax.output(), logits}).output();
}

/// With an entropy term the logits get two gradients, so neither can overwrite them
/// (workers/actor/dp_actor.py in verl).
TensorId with_entropy_bonus(Builder& b, TensorId logits, TensorId labels) {
  const auto of_rows = [&](std::string_view name, TensorId rows) {
    return b.add("cross_entropy", name, {rows, labels}, {"bsv,bs->bs", {{b.shape_of(labels), DType::Fp32}}})
        .output();
  };
  const TensorId chosen = of_rows("log probabilities", logits);
  const bool is_eager = b.options.pass.scoring == Scoring::EagerEntropyBonus;
  return b.map("add", "loss", {chosen, of_rows("entropy", is_eager ? entropy_terms(b, logits) : logits)})
      .output();
}

/// The entropy that the trainer logs flattens the shifted logits, which copies them.
TensorId preference(Builder& b, TensorId logits, TensorId labels) {
  const TensorId losses = log_probs(b, logits, labels);
  const TensorId reference = inner_pass(b, logits);
  const TensorId flat =
      b.map("clone", "logits for the entropy", {b.map("detach", "logits", {logits}).output()}).output();
  // It takes 128 positions at a time, and holds their log probabilities, their probabilities and the product.
  constexpr std::int64_t kEntropyRows = std::int64_t{3} * 128;
  b.add("fill", "entropy", {}, {"->.v", {{{kEntropyRows, b.shape_of(logits).back()}, b.dtype_of(logits)}}})
      .fused = true;
  b.place_latest({AxisList{}, b.axes.tp});
  b.hold(flat);
  b.hold(reference);
  b.hold(logits);
  return losses;
}

/// From 0.29 to 1.5 the trainer holds a contiguous copy of each model's shifted logits instead, and then
/// copies those of the chosen completions to log their mean.
TensorId preference_with_copies(Builder& b, TensorId logits, TensorId labels) {
  const auto shifted = [&](TensorId all) { return b.map("clone", "shifted logits", {all}).output(); };
  const TensorId own = shifted(logits);
  const TensorId losses = log_probs(b, own, labels);
  const TensorId reference = inner_pass(b, logits);
  const TensorId other = shifted(reference);
  TensorType half = b.program.type_of(logits);
  half.shape[1] = ceil_div(half.shape[1], 2);
  b.add("fill", "the chosen logits", {}, {"->bsv", {half}}).fused = true;
  b.place_latest({b.axes.dp, b.axes.cp, b.axes.tp});
  for (const TensorId each : {logits, own, reference, other}) b.hold(each);
  return losses;
}

/// LLaMA-Factory keeps the policy's logits for their mean while the reference runs (train/dpo/ and
/// train/kto/).
TensorId preference_on_wide_logits(Builder& b, TensorId logits, TensorId labels) {
  const TensorId losses = log_probs(b, logits, labels);
  b.hold(inner_pass(b, logits));
  b.hold(logits);
  return losses;
}

/// The reference and the reward model run while the policy's graph waits for its backward (training_step in
/// experimental/online_dpo/ and xpo/).
TensorId online_preference(Builder& b, TensorId logits, TensorId labels) {
  const TensorId losses = log_probs(b, logits, labels);
  b.hold(inner_pass(b, logits));
  return losses;
}

/// generalized_jsd_loss keeps each of these in a variable until it returns.
TensorId divergence(Builder& b, TensorId student, TensorId labels) {
  std::vector<TensorId> variables{student, inner_pass(b, student)};
  const auto variable = [&](std::string_view kind, std::string_view name,
                            std::initializer_list<TensorId> inputs) {
    return variables.emplace_back(b.map(kind, name, inputs).output());
  };
  const auto tempered = [&](TensorId logits) {
    return variable("log_softmax", "log probabilities", {variable("scale", "tempered logits", {logits})});
  };
  const std::array sides{tempered(student), tempered(variables[1])};
  const TensorId mixture = variable("maximum", "mixture",  // the logsumexp of a stack of the two
                                    {variable("scale", "stacked log probabilities", {sides[0]}),
                                     variable("scale", "stacked log probabilities", {sides[1]})});
  const auto kl = [&](TensorId side) {
    return variable("mul", "divergence",
                    {b.map("exp", "probabilities", {side}).output(),
                     b.map("sub", "log ratio", {side, mixture}).output()});
  };
  const auto weighted = [&](TensorId term) { return b.map("scale", "weighted divergence", {term}).output(); };
  const std::array terms{kl(sides[0]), kl(sides[1])};
  const TensorId both = b.map("add", "divergence", {weighted(terms[0]), weighted(terms[1])}).output();
  const TensorId losses =
      b.add("cross_entropy", "loss", {both, labels}, {"bsv,bs->bs", {{b.shape_of(labels), DType::Fp32}}})
          .output();
  for (const TensorId each : variables) b.hold(each);
  return losses;
}

}  // namespace

TensorId objective(Builder& b, TensorId logits, TensorId labels) {
  switch (b.options.pass.scoring) {
    case Scoring::Entropy:
      b.hold(entropy_terms(b, logits));
      [[fallthrough]];
    case Scoring::LogProbs:
      return log_probs(b, as_returned(b, logits), labels);
    case Scoring::EntropyBonus:
    case Scoring::EagerEntropyBonus:
      return with_entropy_bonus(b, as_returned(b, logits), labels);
    case Scoring::Preference:
      if (b.framework.log_probs == LogProbs::LogSoftmax)
        return preference_on_wide_logits(b, as_returned(b, logits), labels);
      return (b.framework.copies_shifted_logits ? preference_with_copies : preference)(
          b, as_returned(b, logits), labels);
    case Scoring::OnlinePreference:
      return online_preference(b, as_returned(b, logits), labels);
    case Scoring::Divergence:
      return divergence(b, as_returned(b, logits), labels);
    default:
      return cross_entropy(b, logits, labels);
  }
}

TensorId scalar_head(Builder& b, TensorId x) {
  if (b.model.final_norm) x = b.norm(x, "final_norm");
  const TensorId scores = b.linear(x, {.name = "score", .features = 1, .quantizable = false});
  return b.add("mean", "loss", {scores}, {"bsv->", {{{}, DType::Fp32}}}).output();
}

void add_resting(Builder& b) {
  const Resting& resting = b.options.pass.resting;
  if (resting.weights > Bytes{})
    b.add_workspace("the other models' weights", resting.weights).role = Role::Buffer;
  if (resting.optimizer > Bytes{})
    b.add_workspace("idle optimizer state", resting.optimizer).role = Role::OptimizerState;
  if (resting.engine > Bytes{})
    b.add_workspace("the inference engine", resting.engine).outside_allocator = true;
}

}  // namespace rankcast
