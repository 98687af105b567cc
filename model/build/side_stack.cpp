// Builds a stack other than the decoder from the decoder's parts. A pipeline deals only the decoder's layers,
// so such a stack's patterns are not marked as layers, though its blocks are: ZeRO 3 gathers them one by one.
#include <algorithm>

#include "model/parts/towers.h"

namespace rankcast {
namespace {

void unmark_layers(Pattern& pattern) {
  pattern.is_layer = false;
  for (Pattern& inner : pattern.body) unmark_layers(inner);
}

}  // namespace

BuildOptions side_options(const BuildOptions& stated, std::int64_t sequences, std::int64_t rows) {
  BuildOptions options = stated;
  options.micro_batch = sequences;
  options.span = {rows, 0, false};
  options.split.cp = 1;
  options.split.sequence_parallel = stated.split.sequence_parallel && rows % stated.split.tp == 0;
  options.mask_loaders = 0;
  // A quantized checkpoint may leave its towers in 16 bits, so they count as that. bitsandbytes converts them
  // as it loads.
  if (options.lora && is_low_bit(options.lora->base_dtype) && options.lora->base_dtype != DType::Nf4)
    options.lora->base_dtype = DType::Bf16;
  return options;
}

TensorId build_side(Builder& outer, const Transformer& shape, BuildOptions options, bool frozen,
                    const BuildPart& build) {
  const bool is_whole =
      !frozen && options.lora && options.lora->modules_to_save.contains(SavedModule::Towers);
  if (options.lora && (frozen || is_whole)) options.lora->targets = {};
  if (frozen) options.framework.placeholder_gradients = false;
  const std::size_t first = outer.program.tensors.size();
  Builder b(outer, shape, options);
  const TensorId result = build(b);
  outer.program = std::move(b.program);
  for (Tensor& tensor : std::span(outer.program.tensors).subspan(first)) {
    if (tensor.role != Role::Parameter || !(frozen || is_whole)) continue;
    tensor.frozen = frozen;
    tensor.is_adapter = is_whole;  // it trains in the type in which it was loaded
  }
  return result;
}

void keep_only_weights(Builder& b, const std::function<void()>& build) {
  Program& program = b.program;
  const std::size_t ops = program.ops.size();
  const std::size_t blocks = program.blocks.size();
  const auto tensors = std::ssize(program.tensors);
  build();
  program.ops.resize(ops);
  program.order.resize(ops);
  for (Block& block : std::span(program.blocks).subspan(blocks)) block.inputs.clear();
  const auto is_no_weight = [](const Tensor& tensor) {
    return tensor.role != Role::Parameter && tensor.role != Role::Buffer;
  };
  program.tensors.erase(
      std::remove_if(program.tensors.begin() + tensors, program.tensors.end(), is_no_weight),
      program.tensors.end());
  for (auto id = static_cast<TensorId>(tensors); id < std::ssize(program.tensors); ++id) {
    if (program.tensors[id].role == Role::Parameter) program.tensors[id].parameter = id;
  }
}

TensorId hand_on(Builder& b, TensorId x) { return b.map("border", b.program.tensors[x].name, {x}).output(); }

BlockId SideStack::open_block(Builder& b, std::string_view name, TensorId x) const {
  const BlockId block = b.open_block(name_ + " " + std::string(name));
  if (x == kNone) return block;
  Tensor& tensor = b.program.tensors[x];
  tensor.boundary = true;
  tensor.frozen = frozen_;
  tensor.name = "hidden";
  b.program.blocks[block].inputs = {x};
  return block;
}

void SideStack::open(Builder& b, std::string_view name, TensorId x) {
  pattern_.body.push_back({.block = open_block(b, name, x)});
}

BlockId SideStack::build_layer(Builder& b, std::string_view name, TensorId& x,
                               const std::function<TensorId(TensorId)>& build) {
  const BlockId block = open_block(b, name, x);
  b.program.blocks[block].is_layer = true;
  // A layer that has a twin keeps its activations, and nothing puts a twin in the place of these layers.
  if (!recomputed_) b.program.blocks[block].recomputed = block;
  x = build(x);
  return block;
}

void SideStack::run(std::span<const BlockId> layers) {
  Pattern folded = fold_layers(layers);
  unmark_layers(folded);
  pattern_.body.insert(pattern_.body.end(), folded.body.begin(), folded.body.end());
}

TensorId SideStack::add_layers(Builder& b, TensorId x, int first, int end) {
  std::vector<BlockId> layers;
  for (int index = first; index < end; ++index) {
    const LayerKind kind = layer_kind(b.model, index);
    auto known = std::ranges::find(built_, kind, &std::pair<LayerKind, BlockId>::first);
    if (known == built_.end()) {
      const auto build = [&](TensorId input) { return layer(b, input, kind); };
      known = built_.insert(known, {kind, build_layer(b, layer_name(kind), x, build)});
    }
    layers.push_back(known->second);
  }
  run(layers);
  return x;
}

}  // namespace rankcast
