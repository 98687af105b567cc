// Ops and annotations.
#include "model/build/builder.h"

#include <algorithm>

#include "graph/signatures.h"

namespace rankcast {

static_assert(1U << static_cast<unsigned>(Module::Attention) == kAttentionCore);

Builder::Builder(const Transformer& the_model, const BuildOptions& the_options)
    : model(the_model),
      options(the_options),
      split(options.split),
      framework(options.framework),
      axes(stage_mesh(model, split)) {
  // With the passes' own: growing the lists would cost more than filling them.
  constexpr std::size_t kUsualOps = 384;
  program.meshes.push_back(axes.mesh);
  program.stage_stride = axes.stage_stride;
  program.ops.reserve(kUsualOps);
  program.tensors.reserve(kUsualOps * 3 / 2);
}

Builder::Builder(Builder& outer, const Transformer& the_model, const BuildOptions& the_options)
    : model(the_model),
      options(the_options),
      split(options.split),
      framework(options.framework),
      axes([&] {
        StageMesh own = outer.axes;
        own.cp = {};
        if (the_options.split.tp == 1) own.tp = {};
        return own;
      }()),
      program(std::move(outer.program)) {}

BlockId Builder::open_block(std::string name) {
  program.blocks.push_back({std::move(name)});
  layers_in_block_ = 0;
  return block();
}

Op& Builder::add(std::string_view kind, std::string_view name, std::initializer_list<TensorId> inputs,
                 const Signature& signature) {
  Op& op = program.add(op_kind(kind), name, inputs, signature);
  op.placement.mesh = 0;
  op.leader = 0;
  op.layer = layer_;
  op.regions = regions_;
  return op;
}

Op& Builder::map(std::string_view kind, std::string_view name, std::initializer_list<TensorId> inputs) {
  TensorTypes types;
  for (const TensorId input : inputs) types.push_back(program.type_of(input));
  return add(kind, name, inputs, broadcast(types));
}

TensorId Builder::view(TensorId x, const char* rule, const Shape& shape) {
  return add("reshape", program.tensors[x].name, {x}, {rule, {{shape, dtype_of(x)}}}).output();
}

TensorId Builder::cast(TensorId x, DType dtype) {
  const auto stored = [](DType type) {
    return type == DType::Tf32 ? DType::Fp32 : type;
  };  // tf32 only picks kernels
  if (stored(dtype_of(x)) == stored(dtype)) return x;
  const TensorId result = map("cast", program.tensors[x].name, {x}).output();
  program.tensors[result].dtype = dtype;
  program.tensors[result].parameter = program.tensors[x].parameter;
  return result;
}

TensorId Builder::place_latest(const DimsMapping& dims) {
  Op& op = program.ops.back();
  op.layout_from = op.output();
  program.tensors[op.layout_from].layout = {0, dims};
  program.tensors[op.layout_from].annotated = true;
  return op.layout_from;
}

TensorId Builder::annotate(TensorId x, const DimsMapping& dims) {
  map("identity", program.tensors[x].name, {x});
  return place_latest(dims);
}

void Builder::hold(TensorId x) { add("hold", program.tensors[x].name, {x}, {"->"}); }

void Builder::hold_through_backward(TensorId x) {
  hold(x);
  program.ops.back().layer = 0;
  if (options.mode == Mode::Train) program.ops.back().phase = Phase::EndBackward;
}

TensorId Builder::saved(TensorId x) {
  Op& op = map("keep", program.tensors[x].name, {x});
  op.saves = saves_input(0);
  return op.output();
}

TensorId Builder::keep_copies(TensorId x, double copies) {
  if (copies == 0) return x;
  const std::string dims = letters(shape_of(x).size());
  Op& op = add("keep", "other saved tensors", {x},
               {dims + "->" + dims + "," + dims, {program.type_of(x), program.type_of(x)}});
  op.kernel = KernelClass::Elementwise;
  op.in_place = op.fused = true;
  program.tensors[op.output(1)].size_factor = copies;
  return op.output();
}

TensorType Builder::with_width(TensorId x, std::int64_t width) const {
  TensorType type = program.type_of(x);
  type.shape.back() = width;
  return type;
}

DimsMapping Builder::residual_dims() const {
  return {axes.dp, split.sequence_parallel ? axes.cp + axes.tp : axes.cp};
}

TensorId Builder::to_residual(TensorId x) {
  if (axes.tp.empty()) return x;
  const TensorId summed = annotate(x, residual_dims());
  program.ops.back().saved_by_op_recompute = true;
  return summed;
}

TensorId Builder::column_input(TensorId x, bool quantizable) {
  const bool is_split = split.sequence_parallel && !axes.tp.empty();
  if (!is_split || !framework.keeps_gathered_input) return x;
  const bool travels_in_fp8 = options.precision.matmul == DType::Fp8 && options.precision.fp8.fp8_gathers;
  return annotate(quantizable && travels_in_fp8 ? matmul_input(x, DType::Fp8) : x, {axes.dp, axes.cp});
}

void Builder::note_statistics(TensorId statistics) {
  program.tensors[statistics].size_factor = framework.saves_statistics ? 1 : 0;
}

TensorId Builder::dropout(TensorId x, std::string_view name, bool fused) {
  return model.dropout && options.mode == Mode::Train ? drop(x, name, fused) : x;
}

TensorId Builder::drop(TensorId x, std::string_view name, bool fused) {
  const std::string dims = letters(shape_of(x).size());
  Op& op = add("dropout", name, {x},
               {dims + "->" + dims + "," + dims, {program.type_of(x), {shape_of(x), DType::Bool}}});
  op.in_place = op.fused = fused;
  return op.output();
}

Tensor& Builder::add_workspace(std::string_view name, Bytes size) {
  return program.tensors[program.add({name, {size.value}, DType::Uint8, Role::Workspace, block(), {0}})];
}

}  // namespace rankcast
