// Parameters and linear layers: how weights are stored and quantized.
#include <algorithm>

#include "model/build/builder.h"

namespace rankcast {
namespace {

constexpr std::string_view kPlaceholder = "placeholder gradient";

/// The share of the layers in which a low-bit base leaves this matrix in 16 bits. In Transformers'
/// integrations/, bitsandbytes converts linear modules only, and mxfp4 experts only.
double unquantized_share(const Transformer& model, const Lora& lora, const Linear& linear) {
  const bool needs_modules = lora.base_dtype == DType::Nf4 || lora.base_dtype == DType::Int8;
  if (linear.experts && needs_modules && !lora.quantize_experts) return 1;
  if (!linear.experts && model.moe && lora.base_dtype == DType::Mxfp4) return 1;
  if (!model.quantization || model.quantization->dtype() != lora.base_dtype) return 0;
  if (linear.experts) return model.quantization->skipped_experts;
  const bool in_mlp = linear.target == LoraTarget::Gate || linear.target == LoraTarget::Up ||
                      linear.target == LoraTarget::Down;
  return in_mlp ? model.quantization->skipped_mlp : model.quantization->skipped_attention;
}

/// Whether the base is in the 8 bits of bitsandbytes, and not in those of GPTQ.
bool uses_llm_int8(const Transformer& model, const Lora& lora) {
  return lora.base_dtype == DType::Int8 && (!model.quantization || model.quantization->method != "gptq");
}

bool runs_llm_int8(const Builder& b, const Linear& linear) {
  return b.has_low_bit_base(linear) && uses_llm_int8(b.model, *b.options.lora) &&
         !is_scaled(b.options.precision.matmul);
}

/// LLM.int8() casts its input to fp16, quantizes it, and waits to learn which columns hold outliers. It keeps
/// the input and a copy of those columns, although its matrix is frozen. They are plain attributes, which no
/// checkpoint drops once autograd has seen them (MatMul8bitLt in bitsandbytes/autograd/_functions.py).
///
/// How many columns hold outliers depends on the weights. Few do behind a norm, but of an MLP's activation
/// all may, as in bench/gpu/h200-runs.jsonl.
TensorId split_outliers(Builder& b, TensorId x, const Linear& linear) {
  const auto keep = [&](TensorId y) {
    if (b.options.non_reentrant) b.hold_through_backward(y);
  };
  keep(x);
  x = b.saved(x);
  if (linear.target == LoraTarget::Down) {
    x = b.keep_copies(x, 1);
    const TensorId columns = b.program.ops.back().output(1);
    b.program.tensors[columns].name = "int8 outliers";
    keep(columns);
  }
  Op& op = b.map("scale", "int8 outliers", {x});
  op.in_place = op.syncs_host = true;
  op.passes = 3;
  op.backward_passes = 0;
  op.launches = 12;
  return op.output();
}

/// Its forward multiplies integers and scales their 32-bit sums. Its backward multiplies in the type of the
/// input, even in fp32, as autocast does not reach it. That product is the latest op, which is left only its
/// backward.
TensorId int8_forward(Builder& b, TensorId stored, Signature signature) {
  b.program.ops.back().fused = true;
  const Op plain = b.program.ops.back();  // a copy: the list grows
  signature.outputs[0].dtype = DType::Fp32;
  const TensorId input = b.map("detach", plain.name, {plain.input()}).output();
  Op& integers = b.add("matmul", plain.name, {input, stored}, signature);
  integers.leader = plain.leader;
  integers.grouped = plain.grouped;
  integers.launches = plain.launches;
  integers.useful_share = 0;
  Op& scale = b.map("add", plain.name, {plain.output(), integers.output()});
  scale.in_place = true;
  scale.launches = 2;
  b.program.tensors[scale.output()].dtype = b.dtype_of(plain.output());
  return scale.output();
}

/// Autocast does not know PyTorch's grouped matmul (_grouped_mm in Transformers' integrations/moe.py).
bool groups_in_fp32(const Builder& b, TensorId stored, const Linear& linear) {
  return linear.experts && b.framework.transformers_modules && b.options.fused.grouped_mlp.value_or(false) &&
         b.dtype_of(stored) == DType::Fp32;
}

/// Bytes of scale for each weight of a low-bit matrix, whose shape ends in its inputs and outputs.
double scale_bytes(const Transformer& model, const Lora& lora, const Shape& shape) {
  if (lora.base_dtype == DType::Nf4) return nf4_scale_bytes(lora.double_quant);
  if (lora.base_dtype == DType::Mxfp4) return 1.0 / 32;         // an exponent for each block
  if (lora.base_dtype == DType::Fp8) return 4.0 / (128 * 128);  // an fp32 scale for each tile
  const double row = real(shape[shape.size() - 2]);
  const std::optional<Quantization>& stored = model.quantization;
  if (uses_llm_int8(model, lora)) return 4 / row;
  // AWQ and GPTQ keep a 16-bit scale and a zero point for each group.
  const std::int64_t group = stored.value_or(Quantization{}).group_size;
  return (2 + bytes_of(lora.base_dtype, 2).real() / 2) / (group > 0 ? real(group) : row);
}

}  // namespace

TensorId Builder::weight(std::string_view name, const Shape& shape, const DimsMapping& dims) {
  return add_parameter({name, shape, dims});
}

/// The type of a weight, unless it is its own fp32 master copy.
DType Builder::loaded_dtype(const Parameter& parameter, bool frozen) const {
  if (parameter.quantizable && options.fp8_weights) return DType::Fp8;
  if (!parameter.quantizable && options.fp32_embeddings) return DType::Fp32;
  if (!frozen || !options.lora) return options.precision.compute;
  const Lora& lora = *options.lora;
  if (is_low_bit(lora.base_dtype) && parameter.quantizable && parameter.unquantized < 1)
    return lora.base_dtype;
  return lora.upcast || lora.base_dtype == DType::Fp32 ? DType::Fp32 : options.precision.compute;
}

/// Accelerate gives FSDP a policy of mixed precision only together with autocast.
DType Builder::gathered_dtype(DType stored, DType loaded) const {
  if (options.lora && framework.transformers_modules && !options.autocast) return stored;
  return loaded == DType::Fp32 ? options.precision.compute : loaded;
}

DType Builder::product_dtype(TensorId weight) const {
  const DType compute = options.precision.compute;
  const bool is_wider = dtype_of(weight) == DType::Fp32 && bytes_of(compute) < bytes_of(DType::Fp32);
  const bool is_narrowed = options.autocast || !options.lora || options.fused.lora.value_or(false);
  return is_wider && !is_narrowed ? DType::Fp32 : compute;
}

bool Builder::has_low_bit_base(const Linear& linear) const {
  return options.lora && is_low_bit(options.lora->base_dtype) && linear.quantizable &&
         unquantized_share(model, *options.lora, linear) < 1;
}

/// PEFT's ModulesToSaveWrapper keeps the original too, and leaves the copy in its type. Only FSDP's mixed
/// precision widens it.
TensorId Builder::trained_copy(TensorId weight, SavedModule module) {
  if (!options.lora || !options.lora->modules_to_save.contains(module)) return weight;
  Tensor copy = program.tensors[weight];
  copy.block = block();
  copy.parameter = static_cast<TensorId>(program.tensors.size());
  copy.frozen = false;
  copy.is_adapter = true;
  if (options.precision.gathered && options.precision.fp32_masters) copy.stored_dtype = DType::Fp32;
  return program.add(copy);
}

TensorId Builder::add_parameter(const Parameter& parameter) {
  const Precision& precision = options.precision;
  const bool frozen = freezes || (options.lora && !parameter.adapter);
  const DType loaded = loaded_dtype(parameter, frozen);
  const DType stored = !frozen && precision.fp32_masters ? DType::Fp32 : loaded;

  Tensor tensor{parameter.name, parameter.shape, stored, Role::Parameter, block(), {0, parameter.dims}};
  tensor.annotated = true;
  tensor.parameter = static_cast<TensorId>(program.tensors.size());
  tensor.frozen = frozen;
  tensor.is_adapter = parameter.adapter;
  tensor.replicas = parameter.experts ? axes.expert_shards : axes.shards;
  if (parameter.padding > 0)
    tensor.padding = elements_of(tensor.shape) / tensor.shape.back() * parameter.padding;
  if (parameter.experts) tensor.active_share = real(model.moe->top_k) / real(model.moe->experts);
  if (precision.gathered) {
    const bool travels_in_fp8 =
        parameter.quantizable && precision.matmul == DType::Fp8 && precision.fp8.fp8_gathers;
    tensor.stored_dtype = stored;
    tensor.dtype = gathered_dtype(stored, loaded);
    if (travels_in_fp8) tensor.dtype = DType::Fp8;
  } else if (stored == DType::Fp8 && (!frozen || options.fp8_weights)) {
    tensor.size_factor = std::max(1.0, precision.fp8.fp8_weight_cache);  // with its transpose
  }
  const TensorId id = program.add(tensor);
  if (options.lora && frozen && is_low_bit(stored)) {
    const double kept_wide =
        parameter.unquantized * ((options.lora->upcast ? 4 : 2) - bytes_of(stored, 2).real() / 2);
    program.add({"weight scales", tensor.shape, DType::Uint8, Role::Buffer, tensor.block, tensor.layout});
    program.tensors.back().size_factor =
        kept_wide + (1 - parameter.unquantized) * scale_bytes(model, *options.lora, tensor.shape);
    if (precision.gathered && framework.shards_scales)
      program.tensors.back().size_factor /= real(split.shard_group);
  }
  return id;
}

TensorId Builder::matmul_weight(TensorId weight, DType dtype) {
  const TensorId converted = cast(weight, dtype);
  if (converted != weight) settle_weight_cast(program, options.precision.fp8);
  return converted;
}

TensorId Builder::matmul_input(TensorId x, DType dtype) {
  const TensorId converted = cast(x, dtype);
  if (converted != x) settle_input_cast(program, options.precision.fp8);
  return converted;
}

/// Transformer Engine returns one dummy gradient for each shape of weight, so that autograd's hooks still
/// fire.
void Builder::add_placeholder_gradient(TensorId weight) {
  if (!framework.placeholder_gradients || options.mode != Mode::Train || options.lora || freezes) return;
  const Tensor source = program.tensors[weight];
  // All layers of a stage share theirs; the head's is on its own stage only.
  const BlockId owner = source.is_table ? block() : kRuntimeBlock;
  const auto is_same = [&](const Tensor& other) {
    return other.name == kPlaceholder && other.shape == source.shape &&
           other.layout.dims == source.layout.dims;
  };
  if (std::ranges::any_of(program.tensors, is_same)) return;
  program.add({kPlaceholder,
               source.shape,
               options.precision.compute,
               Role::Workspace,
               owner,
               {0, source.layout.dims}});
  if (source.shape.size() > 2) program.tensors.back().size_factor = 1 / static_cast<double>(source.shape[1]);
}

TensorId Builder::matmul(TensorId x, const Linear& linear, bool adapter) {
  Parameter parameter{linear.name,   {}, {}, linear.experts, linear.quantizable && !adapter, adapter,
                      linear.padding};
  const std::int64_t experts = linear.experts ? model.moe->experts / split.ep : 1;
  if (linear.experts) {
    parameter.shape = {split.ep, experts};
    parameter.dims[0] = axes.ep;
  }
  const AxisList tp = linear.experts ? axes.etp : axes.tp;
  if (linear.split != Split::None)
    parameter.dims[parameter.shape.size() + (linear.split == Split::Rows ? 0 : 1)] = tp;
  parameter.shape.insert(parameter.shape.end(), {shape_of(x).back(), linear.features});

  if (options.lora) parameter.unquantized = unquantized_share(model, *options.lora, linear);
  const TensorId stored = add_parameter(parameter);
  if (parameter.quantizable) add_placeholder_gradient(stored);
  const bool is_int8 = !adapter && runs_llm_int8(*this, linear);
  const bool is_wide =
      is_int8 ? dtype_of(x) == DType::Fp32 : !adapter && groups_in_fp32(*this, stored, linear);
  const DType product = is_wide ? DType::Fp32 : product_dtype(stored);
  const DType dtype =
      parameter.quantizable && is_scaled(options.precision.matmul) ? options.precision.matmul : product;
  // torchao replaces linear modules, which experts are not; torchtune under LoRA only those with adapters.
  const bool is_rounded = options.fake_quant.weights && parameter.quantizable && !linear.experts &&
                          (!options.lora || framework.transformers_modules || is_adapted(linear));
  const TensorId input = matmul_input(is_rounded ? fake_quantized_input(x) : x, dtype);
  const TensorId matrix =
      is_rounded ? fake_quantized_weight(cast(stored, dtype), 1) : matmul_weight(stored, dtype);
  const TensorType result{with_width(x, linear.features).shape, product};
  const Signature signature{linear.experts ? "opqeck,e.kn->opqecn" : "bsk,kn->bsn", {result}, experts};
  Op& op = add("matmul", linear.name, {input, matrix}, signature);
  op.leader = 1;
  op.grouped = linear.experts;
  op.backward_passes = options.precision.fp8.fp8_cast_passes;  // of the cast of its output's gradient
  if (linear.experts) op.launches += framework.expert_launches * static_cast<double>(experts);
  op.useful_share = adapter ? 0 : real(linear.features - linear.padding) / real(linear.features);
  if (linear.experts) {
    // The rows beyond the routed tokens are padding, or the busiest rank's load that every rank is given.
    const std::int64_t routed = options.micro_batch * split.dp * options.span.seq_len * model.moe->top_k;
    op.useful_share *= real(routed) / real(elements_of(result.shape) / linear.features);
  }
  if (is_int8) return int8_forward(*this, stored, signature);
  return is_rounded ? unrounding(op.output(), stored, 1) : op.output();
}

TensorId Builder::linear(TensorId x, const Linear& linear) {
  const auto clipped = [&](TensorId y) {
    return model.clipped_linears && linear.target ? map("clamp", linear.name, {y}).output() : y;
  };
  x = clipped(x);
  TensorId base = matmul(runs_llm_int8(*this, linear) ? split_outliers(*this, x, linear) : x, linear, false);
  // A quantized layer answers in the type of its input.
  if (has_low_bit_base(linear) && dtype_of(x) == DType::Fp32) base = cast(base, dtype_of(x));
  return clipped(adapt(x, base, linear));
}

/// The forward is the epilogue of a neighbouring kernel; the gradient is a reduction of its own.
TensorId Builder::add_bias(TensorId x, const Linear& linear) {
  AxisList tp;
  if (linear.split == Split::Columns) tp = linear.experts ? axes.etp : axes.tp;
  const TensorId bias =
      linear.experts
          ? add_parameter({linear.name,
                           {split.ep, model.moe->experts / split.ep, linear.features},
                           {axes.ep, {}, tp},
                           true})
          : add_parameter(
                {.name = linear.name, .shape = {linear.features}, .dims = {tp}, .padding = linear.padding});
  Op& op = add("add", linear.name, {x, bias},
               {linear.experts ? "opqecn,e.n->opqecn" : "bsn,n->bsn", {program.type_of(x)}});
  op.in_place = op.fused = true;
  return op.output();
}

}  // namespace rankcast
