// LoRA: a frozen layer's result plus x A B, where A narrows to the rank and B widens again. The casts and
// copies are those of PEFT (tuners/lora/layer.py, and bnb.py for a quantized base).
#include <array>

#include "model/parts/parts.h"

namespace rankcast {
namespace {

struct AdapterNames {
  std::string_view input;
  std::string_view narrow;
  std::string_view widen;
};

/// In the order of `LoraTarget`.
constexpr auto kAdapterNames = std::to_array<AdapterNames>({
    {"q_proj.lora_input", "q_proj.lora_A", "q_proj.lora_B"},
    {"k_proj.lora_input", "k_proj.lora_A", "k_proj.lora_B"},
    {"v_proj.lora_input", "v_proj.lora_A", "v_proj.lora_B"},
    {"o_proj.lora_input", "o_proj.lora_A", "o_proj.lora_B"},
    {"gate_proj.lora_input", "gate_proj.lora_A", "gate_proj.lora_B"},
    {"up_proj.lora_input", "up_proj.lora_A", "up_proj.lora_B"},
    {"down_proj.lora_input", "down_proj.lora_A", "down_proj.lora_B"},
    {"lm_head.lora_input", "lm_head.lora_A", "lm_head.lora_B"},
});

const AdapterNames& adapter_names(const Linear& linear) {
  return kAdapterNames[static_cast<std::size_t>(*linear.target)];
}

}  // namespace

/// Each adapter casts the input to the type of its own weights, so the three of attention keep three copies,
/// and autocast then narrows each again. Under autocast a quantized layer skips that cast.
TensorId Builder::adapter_input(TensorId x, const Linear& linear) {
  const Precision& precision = options.precision;
  const bool reads_fp32 = precision.fp32_masters &&
                          (!precision.gathered || gathered_dtype(DType::Fp32, DType::Fp32) == DType::Fp32);
  const bool skips_cast = options.autocast && has_low_bit_base(linear);
  if (!framework.transformers_modules || !reads_fp32 || skips_cast) return x;
  const TensorId wide = cast(x, DType::Fp32);
  if (wide != x) program.tensors[wide].name = adapter_names(linear).input;
  return wide;
}

bool Builder::is_adapted(const Linear& linear) const {
  return options.lora && linear.target && options.lora->targets.contains(*linear.target);
}

/// DoRA (tuners/lora/dora.py in PEFT, modules/peft/dora.py in torchtune) sends an identity matrix through the
/// adapter, adds the result to a copy of the frozen matrix, and takes the norms of that. Both the frozen
/// product and the update are then scaled, so both are saved. Behind dropout PEFT multiplies by the copy
/// anew.
TensorId Builder::rescaled(TensorId x, TensorId base, TensorId update, const Linear& linear) {
  const bool is_wide = options.precision.fp32_masters;
  const std::int64_t inputs = shape_of(x).back();
  const AxisList columns = linear.split == Split::Columns ? axes.tp : AxisList{};
  const auto filled = [&](std::string_view name, std::int64_t width, DType dtype) {
    add("fill", name, {}, {"->kn", {{{inputs, width}, dtype}}});
    return place_latest({linear.split == Split::Rows ? axes.tp : AxisList{}, columns});
  };
  const DType dtype = is_wide ? DType::Fp32 : options.precision.compute;
  const TensorId identity = filled("DoRA's identity", inputs, dtype);
  if (is_wide && options.autocast) program.tensors[identity].size_factor = 1.5;  // with its 16-bit cast
  // The adapter's matrix, that times its scale, the frozen one widened and their sum take three copies. A
  // fourth stands for the identities of the layer's other matrices, which a checkpoint's replay keeps.
  const TensorId copies = filled("DoRA's copies of the matrix", linear.features, dtype);
  program.tensors[copies].size_factor = 4;
  program.ops.back().passes = 8;
  program.ops.back().launches = 8;
  if (options.lora->dropout && options.mode == Mode::Train && framework.transformers_modules) {
    const TensorId copy = filled("DoRA's copies of the matrix", linear.features, dtype_of(update));
    Op& op = add("matmul", linear.name, {cast(x, dtype_of(update)), copy},
                 {"bsk,kn->bsn", {program.type_of(update)}});
    op.leader = 1;
    op.useful_share = 0;
    base = op.output();
  }
  const TensorId lengths =
      add_parameter({.name = "magnitude", .shape = {linear.features}, .dims = {columns}, .adapter = true});
  const auto scaled_by_lengths = [&](TensorId y) {
    return add("mul", "magnitude", {y, lengths}, {"bsn,n->bsn", {{shape_of(y), dtype_of(lengths)}}}).output();
  };
  const TensorId sum = map("add", linear.name, {scaled_by_lengths(base), scaled_by_lengths(update)}).output();
  hold(identity);
  hold(copies);
  return sum;
}

TensorId Builder::adapt(TensorId x, TensorId base, const Linear& linear) {
  if (!is_adapted(linear)) return base;
  const AdapterNames& names = adapter_names(linear);
  const bool fused = options.fused.lora.value_or(false);
  Linear narrow = linear;
  narrow.name = names.narrow;
  narrow.features = options.lora->rank;
  narrow.padding = 0;
  if (linear.split == Split::Columns) narrow.split = Split::None;
  Linear widen = linear;
  widen.name = names.widen;
  if (linear.split == Split::Rows) widen.split = Split::None;

  if (linear.experts && merges_expert_adapters(*this)) {
    // It is a part of the matrix, whose gradient needs x. These ops stand for its work, and make no tensors
    // of their own.
    const std::size_t first = program.tensors.size();
    const TensorId update =
        matmul(matmul(map("detach", names.input, {x}).output(), narrow, true), widen, true);
    for (Tensor& tensor : std::span(program.tensors).subspan(first)) {
      if (tensor.parameter == kNone) tensor.size_factor = 0;
    }
    Op& sum = map("add", linear.name, {base, update});
    sum.in_place = true;
    program.tensors[sum.output()].dtype = dtype_of(base);
    return sum.output();
  }
  if (fused) x = saved(x);
  const TensorId input = fused ? x : adapter_input(x, linear);
  TensorId dropped = input;
  if (options.lora->dropout && options.mode == Mode::Train) {
    dropped = drop(input, names.input, false);
    // The fused kernel finds its mask again in the zeros of what it kept.
    if (fused) program.tensors[program.ops.back().output(1)].size_factor = 0;
  }
  const TensorId narrowed = matmul(dropped, narrow, true);
  if (input != x) {  // Python's variables keep them until here
    for (const TensorId each : {x, input, dropped}) hold(each);
  }
  TensorId update = matmul(narrowed, widen, true);
  if (!fused) update = map("scale", names.widen, {update}).output();
  if (options.lora->dora) update = rescaled(dropped, base, update, linear);
  if (has_low_bit_base(linear)) update = cast(update, dtype_of(base));
  Op& sum = map("add", linear.name, {base, update});
  sum.in_place = fused;
  return cast(sum.output(), dtype_of(base));
}

}  // namespace rankcast
