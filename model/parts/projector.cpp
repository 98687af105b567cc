// The projector, which turns a tower's hidden states into tokens of the language model, and the options that
// all towers share.
#include "model/parts/mixers.h"
#include "model/parts/towers.h"

namespace rankcast {
namespace {

using StepKind = ProjectorStep::Kind;

TensorId projector_linear(Builder& b, TensorId x, std::int64_t width, bool biased) {
  const Linear linear{"projector", width, Split::None, LoraTarget::Up};
  const TensorId y = b.linear(x, linear);
  return biased ? b.add_bias(y, linear) : y;
}

/// `b.model` has the language model's width, and the step's kind of norm.
TensorId projector_step(Builder& b, const Tower& tower, const ProjectorStep& step, TensorId x,
                        std::int64_t tokens) {
  const Shape shape = b.shape_of(x);
  std::int64_t width = step.width == ProjectorStep::kSameWidth ? shape[2] : step.width;
  if (step.width == ProjectorStep::kLanguageWidth) width = b.model.hidden;
  const auto reduce = [&](std::string_view kind, std::int64_t reduced) {
    return b.add(kind, "projector.merge", {x}, {"b..->b..", {{{shape[0], tokens, reduced}, b.dtype_of(x)}}})
        .output();
  };
  switch (step.kind) {
    case StepKind::Linear:
      return projector_linear(b, x, width, tower.projector_bias);
    case StepKind::BiasedLinear:
    case StepKind::UnbiasedLinear:
      return projector_linear(b, x, width, step.kind == StepKind::BiasedLinear);
    case StepKind::Resize:
      return width == shape[2] ? x : first_channels(b, x, width);
    case StepKind::Swiglu: {
      const TensorId gate =
          b.map("silu", "projector", {projector_linear(b, x, width, tower.projector_bias)}).output();
      return b.map("mul", "projector", {gate, projector_linear(b, x, width, tower.projector_bias)}).output();
    }
    case StepKind::Gelu:
      return b.map("gelu", "projector.activation", {x}).output();
    case StepKind::Merge:
      return reduce("scatter", shape[2] * tower.merge * tower.merge);
    case StepKind::Pool:
      return reduce("avg_pool2d", shape[2]);
    default:
      return b.norm(x, "projector.norm", step.kind != StepKind::WeightlessRmsNorm);
  }
}

}  // namespace

BuildOptions tower_options(const BuildOptions& stated, const Tower& tower, std::int64_t sequences,
                           std::int64_t rows) {
  BuildOptions options = side_options(stated, sequences, rows);
  options.split.sequence_parallel = false;
  if (!tower.tensor_parallel) options.split.tp = 1;
  options.precision.matmul = options.precision.compute;
  options.fp8_weights = false;
  options.framework.placeholder_gradients = false;
  if (options.lora && options.lora->base_dtype != DType::Nf4 && options.lora->base_dtype != DType::Fp32)
    options.lora->base_dtype = DType::Bf16;
  return options;
}

bool recomputes_tower(const BuildOptions& stated, const Tower& tower) {
  return tower.recomputable && !stated.twin_layers &&
         (tower.tensor_parallel || !stated.framework.borrows_towers);
}

TensorId project_features(Builder& b, const BuildOptions& stated, const Tower& tower, const Projector& steps,
                          TensorId x, std::int64_t tokens) {
  const BuildOptions options =
      tower_options(stated, tower, b.shape_of(x)[0] / stated.split.dp, b.shape_of(x)[1]);
  Transformer shape;
  shape.hidden = b.model.hidden;
  shape.fp32_norm_scale = tower.stack.fp32_norm_scale;
  for (const ProjectorStep& step : steps) {
    shape.bias.norm = step.kind == StepKind::LayerNorm;
    shape.norm = shape.bias.norm ? Norm::LayerNorm : Norm::RmsNorm;
    x = build_side(b, shape, options, stated.frozen.contains(ModelPart::Projector),
                   [&](Builder& side) { return projector_step(side, tower, step, x, tokens); });
  }
  const Shape made = b.shape_of(x);
  const std::int64_t samples = stated.micro_batch * stated.split.dp;
  return b.view(x, "b..->b..", {samples, ceil_div(made[0] * made[1], samples), made[2]});
}

}  // namespace rankcast
